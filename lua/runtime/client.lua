-- The entry of a client's Lua, in a page or in a bot.

local addUpdates = require("tidewire.services.updates.lua.client")
local errors = require("tidewire.runtime.errors")
local createNetwork = require("tidewire.services.messaging.lua.client")
local createWorld = require("tidewire.services.world.lua.client")
local effects = require("tidewire.runtime.effects")
local game = require("tidewire.runtime.game")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.SessionPort: tidewire.ClientPort, tidewire.UpdatesPort
---@field isHeadless fun(): boolean
---@field join fun(handle: integer, room?: string, token?: string, kind?: string)
---@field leave fun()
---@field poseOf fun(id: integer): number, number, number, number

---@class tidewire.JoinOptions
---@field Room? string
---@field Kind? string
---@field Token? string

local JOIN_OPTIONS = { Room = "string", Kind = "string", Token = "string" }

---@param commonPort tidewire.Port
---@param host tidewire.Host
---@param session tidewire.SessionPort
---@return table script
return function(commonPort, host, session)
  local script = game.create(commonPort, host)
  local Client = { Headless = session.isHeadless() }
  Client.Network, script.onReply, script.onPush = createNetwork(session)
  Client.World = createWorld(session.poseOf, game.call, script)
  _G.Client = Client
  addUpdates(Client, script, session)

  ---@type table<integer, function>
  local joinCallbacks = {}
  local lastJoin = 0

  ---Joins a room, leaving the present one.
  ---@param options? tidewire.JoinOptions
  ---@param callback? fun(errorCode: integer, reason?: string)
  function Client:Join(options, callback)
    options = options or {}
    errors.expectOptions(options, JOIN_OPTIONS, "Join")
    errors.optional(callback, "function", "the callback")
    lastJoin = lastJoin + 1
    joinCallbacks[lastJoin] = callback
    Client.UID, Client.Room = nil, nil
    session.join(lastJoin, options.Room, options.Token, options.Kind)
  end

  function Client:Leave()
    Client.UID, Client.Room = nil, nil
    session.leave()
  end

  Client.Join, Client.Leave =
    effects.acting("Client:Join", Client.Join), effects.acting("Client:Leave", Client.Leave)

  ---@param handle integer
  ---@return boolean hadCallback
  local function answerJoin(handle, ...)
    local callback = joinCallbacks[handle]
    joinCallbacks[handle] = nil
    if callback then
      tasks.start(callback, ...)
    end
    return callback ~= nil
  end

  ---@param handle integer
  ---@param uid integer
  ---@param room string
  function script.joined(handle, uid, room)
    Client.UID, Client.Room = uid, room
    game.call("OnJoin", room)
    answerJoin(handle, 0)
  end

  ---@param handle integer
  ---@param errorCode integer
  ---@param reason string
  function script.ended(handle, errorCode, reason)
    if handle == lastJoin then
      Client.UID, Client.Room = nil, nil
    end
    -- A game that joins again when it is disconnected would otherwise end its own join, for ever.
    if not answerJoin(handle, errorCode, reason) and handle == lastJoin then
      game.call("OnDisconnect", reason)
    end
  end

  return script
end
