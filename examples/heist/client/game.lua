-- What a player knows and can ask for, whatever draws it.

local Rules = require("rules")

local REASONS = {
  [MessageError.E_BAD_TEXT] = ("Write 1 to %d characters"):format(Rules.MAX_CHAT_LENGTH),
  [MessageError.E_TOO_FAST] = "Slow down a little",
  [NetError.E_DISCONNECTED] = "Not connected",
}

---@class ClientGame: Class.Object
local Game = Class("Game")
Game.shown = { navmesh = false, paths = false, timing = false }

---@param onRefusal fun(reason: string)
function Game:Init(onRefusal)
  self.onRefusal = onRefusal
end

---@param id integer
---@param message table
---@param undo? fun() Runs if the server refuses.
function Game:Ask(id, message, undo)
  Client.Network:SendMessage(id, message, function(errorCode)
    if errorCode ~= MessageError.E_SUCCESS then
      self.onRefusal(REASONS[errorCode] or ("That did not work (error %d)"):format(errorCode))
      if undo then
        undo()
      end
    end
  end)
end

---@param point Vector
function Game:WalkTo(point)
  self:Ask(MessageEnum.E_MOVE, point)
end

---@param text string
---@param undo? fun()
function Game:Say(text, undo)
  self:Ask(MessageEnum.E_SAY, { text = text }, undo)
end

---@param overlay "navmesh"|"paths"|"timing"
function Game:Toggle(overlay)
  self.shown[overlay] = not self.shown[overlay]
  self:Watch()
end

function Game:Watch()
  self:Ask(MessageEnum.E_WATCH, { navmesh = self.shown.navmesh, paths = self.shown.paths })
end

---@return Client.Entity?
function Game:OwnThief()
  for _, thief in ipairs(Client.World:GetEntities("thief")) do
    if thief.Owner == Client.UID then
      return thief
    end
  end
end

---@return boolean
function Game:IsVaultOpen()
  local door = Client.World:GetEntities("door")[1]
  return door ~= nil and door.State.is_open
end

---@return { name: string, color: string, score: integer, isOwn: boolean }[] ranking The leader first.
function Game:Ranking()
  local ranking = {}
  for _, thief in ipairs(Client.World:GetEntities("thief")) do
    local state, isOwn = thief.State, thief.Owner == Client.UID
    table.insert(ranking, { name = state.name, color = state.color, score = state.score, isOwn = isOwn })
  end
  table.sort(ranking, function(a, b)
    return a.score > b.score or (a.score == b.score and a.name < b.name)
  end)
  return ranking
end

---@return string advice What to do next.
function Game:Hint()
  local thief = self:OwnThief()
  if not thief then
    return "Joining…"
  elseif self:IsVaultOpen() and Client.World:GetEntities("crown")[1] then
    return ("The vault is open!\nThe crown is worth %d."):format(Rules.WORTH.crown)
  elseif thief.State.loot > 0 then
    return "Carry it to the green circle.\nMore loot, slower feet."
  elseif thief.State.score == 0 then
    return "Click or tap to move.\nGrab gems. Dodge guards."
  end
  return "The gold switch upstairs\nopens the vault."
end

---@return string
function Game:Timing()
  if not Clock:IsReady() then
    return "Setting the clock…"
  end
  return ("Delay %.1f ms · clock ±%.1f ms"):format(Clock:OneWayDelay() * 1000, Clock:ErrorBound() * 1000)
end

return Game
