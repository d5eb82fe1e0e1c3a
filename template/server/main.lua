-- Runs once in each room. Clients only ask: what happens is decided here.

local Rules = require("rules")

local LOOKS = {
  { name = "Coral", color = "#ff7a85" },
  { name = "Mint", color = "#4fe3b0" },
  { name = "Sky", color = "#62b8ff" },
  { name = "Lilac", color = "#c39bff" },
  { name = "Peach", color = "#ffab70" },
  { name = "Lime", color = "#bfe85a" },
}

-- With "accounts" in tidewire.json a player's UID lasts, so the store can keep its best score.
local BestScores = DS.Store:Leaderboard("best", { Keep = "Best" })

local Game = { players = {}, stars = {}, joins = 0 }

local function randomPoint()
  return Vector((math.random() - 0.5) * (Rules.WIDTH - 2), 0, (math.random() - 0.5) * (Rules.DEPTH - 2))
end

---@param uid integer
---@param move Move
function Game:OnMove(uid, move, reply)
  if not Rules.IsOnField(move.x, move.z) then
    return reply(MessageError.E_OFF_THE_FIELD)
  end
  local player = self.players[uid]
  player.Speed = Rules.SPEED
  player:MoveTo(Vector(move.x, 0, move.z))
  reply(MessageError.E_SUCCESS)
end

function Game:Catch(player, star)
  local uid, score = player.Owner, player.State.score + 1
  player.State.score = score
  if score > player.State.best then
    player.State.best = score
    -- Saving waits, and the game must go on meanwhile.
    Async(function()
      BestScores:Submit(uid, score)
    end)
  end
  local caught = { uid = uid, x = star.Position.X, z = star.Position.Z }
  DS.Network:BroadcastMessage(MessageEnum.E_CAUGHT, caught)
  star:Teleport(randomPoint())
end

-- A saved edit runs the top level again, and never `OnStart`: a handler that is added here works at once.
DS.Network:RegisterMessage(MessageEnum.E_MOVE, Game, Game.OnMove)

function OnPlayerJoin(uid)
  local _, best = BestScores:Rank(uid)
  local look = LOOKS[Game.joins % #LOOKS + 1]
  Game.joins = Game.joins + 1
  Game.players[uid] = DS.World:Spawn({
    Kind = "player",
    Owner = uid,
    Position = randomPoint(),
    Speed = Rules.SPEED,
    StateType = "Player",
    State = { name = look.name, color = look.color, best = best },
  })
end

function OnPlayerLeave(uid)
  Game.players[uid]:Destroy()
  Game.players[uid] = nil
end

function Update()
  while #Game.stars < Rules.STARS do
    table.insert(Game.stars, DS.World:Spawn({ Kind = "star", Position = randomPoint() }))
  end
  while #Game.stars > Rules.STARS do
    table.remove(Game.stars):Destroy()
  end
  for _, player in pairs(Game.players) do
    for _, star in ipairs(Game.stars) do
      if player.Position:Distance(star.Position) < Rules.REACH then
        Game:Catch(player, star)
      end
    end
  end
end
