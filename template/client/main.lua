-- Runs once in each client. `View` comes from host.ts.

local Rules = require("rules")

local Game = {}

---@param x number
---@param z number
function Game.Move(x, z)
  Client.Network:SendMessage(MessageEnum.E_MOVE, { x = x, z = z }, function(errorCode)
    View.Ripple(x, z, errorCode == MessageError.E_SUCCESS and "#8f9bd6" or "#ff5566")
  end)
end

---@param caught Caught
function Game:OnCaught(caught)
  View.Ripple(caught.x, caught.z, "#ffd866")
end

-- Under `tidewire bot` there is no page, and this takes the place of a person.
function Game.ChaseAnyStar()
  local entities = Client.World:GetEntities()
  local target = entities[math.random(math.max(#entities, 1))]
  if target and target.Kind == "star" then
    Game.Move(target.Position.X, target.Position.Z)
  end
end

Client.Network:RegisterMessage(MessageEnum.E_CAUGHT, Game, Game.OnCaught)
View.OnClick(Game.Move)
if Client.Headless then
  Timer.Every(1.5, Game.ChaseAnyStar)
end

function Update()
  View.Clear(Rules.WIDTH, Rules.DEPTH)
  local scores = {}
  for _, entity in ipairs(Client.World:GetEntities()) do
    local at, state = entity.Position, entity.State
    if entity.Kind == "star" then
      View.DrawStar(at.X, at.Z)
    else
      local name = entity.Owner == Client.UID and "You" or state.name
      View.DrawPlayer(at.X, at.Z, state.color, name)
      table.insert(scores, { name = name, color = state.color, score = state.score })
      if entity.Owner == Client.UID then
        View.ShowBest(state.best)
      end
    end
  end
  View.ShowScores(scores)
end
