-- luacheck: read globals Bank Sky

local Room = Class("Room")
Room.limit = 3

local Game = Room:New()
local asked = 0
Game.events = {}

function Room:Twice(n)
  return n * 2
end

local ACTIONS = {
  bank = function(n)
    return Bank.Add(n)
  end,
  sky = function()
    return #Sky:Color()
  end,
  tell = function(n)
    DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = n })
  end,
  fail = function()
    error("the room is broken")
  end,
  spin = function()
    repeat
    until false
  end,
}

DS.Network:RegisterMessage(MessageEnum.E_ASK, Game, function(self, _, message, reply)
  asked = asked + 1
  local action = ACTIONS[message.text]
  reply(
    0,
    MessageEnum.E_ANSWER,
    { n = action and action(message.n) or self:Twice(message.n), text = DS.Room }
  )
end)

for _, event in ipairs({ "Join", "Away", "Back", "Leave" }) do
  _G["OnPlayer" .. event] = function()
    table.insert(Game.events, event)
  end
end

function OnStop(reason)
  Bank.Close(reason)
end
