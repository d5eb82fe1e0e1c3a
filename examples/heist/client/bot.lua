-- Plays in place of a person: for the crown when the vault is open, and otherwise for gems or the switch.

local FULL_POCKETS = 3

local function ignore() end

---@class Bot: Seat
local Bot = { Start = ignore, Flash = ignore, Show = ignore, Hide = ignore }

---@param thief Client.Entity
---@param kind string
---@return Client.Entity?
local function nearest(thief, kind)
  local found, shortest = nil, math.huge
  for _, entity in ipairs(Client.World:GetEntities(kind)) do
    local distance = entity.Position:Distance(thief.Position)
    if distance < shortest then
      found, shortest = entity, distance
    end
  end
  return found
end

---@param game ClientGame
---@param thief Client.Entity
---@return Client.Entity?
local function chooseGoal(game, thief)
  if thief.State.loot >= math.random(FULL_POCKETS) then
    return nearest(thief, "camp")
  end
  local crown = game:IsVaultOpen() and nearest(thief, "crown")
  return crown or (math.random(5) > 1 and nearest(thief, "gem")) or nearest(thief, "switch")
end

---@param thief Client.Entity
local function waitUntilStill(thief)
  repeat
    local before = thief.Position
    Wait(0.6)
  until thief.Position:Distance(before) < 0.2
end

function Bot.Join(game)
  print("A bot has joined the room " .. Client.Room)
  local uid = Client.UID
  while Client.UID == uid do
    local thief = game:OwnThief()
    local goal = thief and chooseGoal(game, thief)
    if thief and goal then
      game:WalkTo(goal.Position)
      waitUntilStill(thief)
    else
      Wait(0.2)
    end
  end
end

return Bot
