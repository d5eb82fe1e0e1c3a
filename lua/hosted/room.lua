-- The entry of a room's Lua.

local blame = require("tidewire.blame")
local createNetwork = require("tidewire.ds_network")
local game = require("tidewire.hosted.game")

---@class tidewire.RoomPort: tidewire.DsPort
---@field name fun(): string
---@field players fun(): integer[]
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
  function script.join(uid)
    game.call("OnPlayerJoin", uid)
  end

  ---@param uid integer
  ---@param reason string
  function script.leave(uid, reason)
    game.call("OnPlayerLeave", uid, reason)
  end

  return script
end
