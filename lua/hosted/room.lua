-- The entry of a room's Lua.

local blame = require("tidewire.blame")
local createNetwork = require("tidewire.ds_network")
local effects = require("tidewire.effects")
local game = require("tidewire.hosted.game")

---@class tidewire.RoomPort: tidewire.DsPort
---@field name fun(): string
---@field players fun(): integer[]
---@field has fun(uid: integer): boolean
---@field close fun(reason: string)
---@field kick fun(uid: integer, reason: string): boolean

---@param commonPort tidewire.Port
---@param host tidewire.Host
---@param room tidewire.RoomPort
---@return table script
return function(commonPort, host, room)
  local script = game.create(commonPort, host)
  local DS = { Room = room.name() }
  local requests
  DS.Network, requests = createNetwork(room)
  script.handleRequest, script.adoptRequest = requests.handle, requests.adopt
  _G.DS = DS

  ---@return integer[] uids In order of joining.
  function DS:GetPlayers()
    return room.players()
  end

  ---@param uid integer
  ---@param reason? string What the player's `OnDisconnect` gets.
  ---@return boolean wasInRoom
  function DS:Kick(uid, reason)
    blame.expect(uid, "number", "the UID")
    return room.kick(uid, tostring(reason or "kicked"))
  end

  ---@param uid integer
  ---@return { UID: integer }? player Nil for one who is not in the room.
  function DS:GetPlayer(uid)
    blame.expect(uid, "number", "the UID")
    return room.has(uid) and { UID = uid } or nil
  end

  ---Ends every player's session, and then the room.
  ---@param reason? string What the players and `OnStop` get.
  function DS:CloseRoom(reason)
    room.close(tostring(reason or "the room has closed"))
  end

  DS.Kick, DS.CloseRoom = effects.acting("DS:Kick", DS.Kick), effects.acting("DS:CloseRoom", DS.CloseRoom)

  return script
end
