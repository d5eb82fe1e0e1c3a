-- Loads and saves as the manual says to. A player's gold and a room's takings only ever rise.

local Database, ProcessId = rawget(_G, "Database"), rawget(_G, "ProcessId")

local BLOB = { data = ("x"):rep(500):rep(1000) }

local Room = { gold = {}, takings = 0 }

---@param event string
---@param takings? integer
local function report(event, takings)
  print(Json.Encode({ event = event, room = DS.Room, epoch = DS.Epoch, takings = takings }))
end

function OnStart(_, saved)
  report("started", saved)
  Room.takings = Database.Load("room " .. DS.Room, DS.Epoch)
end

function OnPlayerJoin(uid)
  Room.gold[uid] = Database.Load("player " .. uid, DS:GetPlayer(uid).Epoch)
end

function OnPlayerLeave(uid)
  Database.Save("player " .. uid, DS:GetPlayer(uid).Epoch, Room.gold[uid])
  Room.gold[uid] = nil
end

function OnPlayerDropped(uid)
  Room.gold[uid] = nil
end

function OnStop(reason)
  Database.Save("room " .. DS.Room, DS.Epoch, Room.takings)
  if reason == "moving" then
    report("moved", Room.takings)
  end
  return Room.takings
end

DS.Network:RegisterMessage(MessageEnum.E_EARN, Room, function(_, uid, _, reply)
  Room.gold[uid], Room.takings = Room.gold[uid] + 1, Room.takings + 1
  reply(0, MessageEnum.E_EARNED, { gold = Room.gold[uid], pid = ProcessId() })
end)

DS.Network:RegisterMessage(MessageEnum.E_DOWNLOAD, Room, function(_, _, _, reply)
  reply(0, MessageEnum.E_BLOB, BLOB)
end)

DS.Network:RegisterMessage(MessageEnum.E_LOOP, Room, function()
  while true do
    pcall(math.random)
  end
end)

DS.Network:RegisterMessage(MessageEnum.E_PING, Room, function() end)
