-- The entry of a room's Lua.

local addLifecycle = require("tidewire.runtime.lifecycle")
local addLobby = require("tidewire.runtime.lobby")
local errors = require("tidewire.runtime.errors")
local createNetwork = require("tidewire.services.messaging.lua.room")
local createWorld = require("tidewire.services.world.lua.ds")
local effects = require("tidewire.runtime.effects")
local game = require("tidewire.runtime.game")
local newRunningCount = require("tidewire.services.messaging.lua.running_count")

---@class tidewire.Player
---@field UID integer
---@field Account any
---@field Away boolean

---@class tidewire.RoomPort: tidewire.DsPort, tidewire.LobbyPort
---@field identity fun(): { Room: string, Kind: string, Epoch: integer }
---@field players fun(): integer[]
---@field reportRunning fun(uid: integer, count: integer)
---@field close fun(reason: string)
---@field kick fun(uid: integer, reason: string): boolean

---@param commonPort tidewire.Port
---@param host tidewire.Host
---@param room tidewire.RoomPort
---@return table script
return function(commonPort, host, room)
  local script = game.create(commonPort, host)
  local DS = room.identity()
  DS.World = createWorld(script)
  addLifecycle(script)
  addLobby(DS, script, room)
  local requests
  DS.Network, requests = createNetwork(room)
  local countRunning = newRunningCount(room.reportRunning)
  script.handleRequest = requests.handle

  ---@param thread thread
  ---@param problem any
  ---@param uid integer
  ---@param replyId integer
  ---@param ticket number
  function script.adoptRequest(thread, problem, uid, replyId, ticket)
    requests.adopt(thread, problem, uid, replyId, ticket)
    if replyId == 0 then
      countRunning(thread, uid)
    end
  end

  ---From before `OnPlayerJoin` until `OnPlayerLeave` has ended.
  ---@type table<integer, tidewire.Player>
  local players = {}

  ---@param handle integer
  ---@param uid integer
  ---@param account any
  function script.addPlayer(handle, uid, account)
    players[uid] = { UID = uid, Account = account, Away = false }
    script.join(handle, uid)
  end

  ---@param uid integer
  ---@param isAway boolean
  function script.setAway(uid, isAway)
    players[uid].Away = isAway
    game.call(isAway and "OnPlayerAway" or "OnPlayerBack", uid)
  end

  ---@param uid integer
  function script.removePlayer(uid)
    players[uid] = nil
  end

  _G.DS = DS

  ---@return integer[] uids In order of joining.
  function DS:GetPlayers()
    return room.players()
  end

  ---@param uid integer
  ---@param reason? string What the player's `OnDisconnect` gets.
  ---@return boolean wasInRoom
  function DS:Kick(uid, reason)
    errors.expect(uid, "number", "the UID")
    return room.kick(uid, tostring(reason or "kicked"))
  end

  ---@param uid integer
  ---@return tidewire.Player? player Nil for one who is not in the room.
  function DS:GetPlayer(uid)
    errors.expect(uid, "number", "the UID")
    return not effects.dryRun and players[uid] or nil
  end

  ---Ends every player's session, and then the room.
  ---@param reason? string What the players and `OnStop` get.
  function DS:CloseRoom(reason)
    room.close(tostring(reason or "the room has closed"))
  end

  DS.Kick, DS.CloseRoom = effects.acting("DS:Kick", DS.Kick), effects.acting("DS:CloseRoom", DS.CloseRoom)

  return script
end
