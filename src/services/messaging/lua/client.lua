local Listeners = require("tidewire.services.messaging.lua.listeners")
local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

local checkOutcome = errors.checkOutcome

---@class tidewire.ClientPort
---@field send fun(id: any, message: any, handle?: integer): tidewire.Outcome

---@param client tidewire.ClientPort
---@return table Network
---@return function onReply
---@return function onPush
return function(client)
  local listeners = Listeners.new()
  ---@type table<integer, function|thread>
  local waiting = {}
  local lastHandle = 0

  ---@param id integer
  ---@param message? table|string
  ---@param receiver function|thread
  ---@return boolean sent
  ---@return integer? errorCode
  local function request(id, message, receiver)
    local handle = lastHandle + 1
    lastHandle = handle
    local sent, errorCode = checkOutcome(client.send(id, message, handle))
    waiting[handle] = receiver
    return sent, errorCode
  end

  ---@type tidewire.RegistrationKind
  local LISTENER = {}

  function LISTENER.start(listener)
    local first = listeners:add(listener)
    if first then
      local text = "%s: this scope already listens to message %d, registered at %s, which is kept"
      port.log("warn", text:format(listener.place, listener.id, first.place))
    end
    return not first
  end

  function LISTENER.stop(listener)
    return rawequal(listeners:find(listener.id, listener.scope), listener)
      and listeners:remove(listener.id, listener.scope)
  end

  effects.followIds(LISTENER, function()
    return listeners:all()
  end)

  local Network = {}

  ---@param id integer
  ---@param message? table|string
  ---@param callback? fun(errorCode: integer, reply: table|string|nil) Runs exactly once, and later.
  ---@return boolean sent
  ---@return integer? errorCode
  function Network:SendMessage(id, message, callback)
    if callback == nil then
      return checkOutcome(client.send(id, message, nil))
    end
    errors.expect(callback, "function", "the callback")
    return request(id, message, callback)
  end

  ---Sends a request, and suspends the running handler or `Async` function until it ends.
  ---@param id integer
  ---@param message? table|string
  ---@return integer errorCode
  ---@return table|string|nil reply
  function Network:Request(id, message)
    request(id, message, tasks.current("Request"))
    return coroutine.yield()
  end

  ---Calls `method(scope, message)` for each push with this id.
  ---@param id integer
  ---@param scope any
  ---@param method function
  ---@return boolean registered False if the scope listens to this id already; the first listener is kept.
  function Network:RegisterMessage(id, scope, method)
    checkOutcome(port.checkId(id) or 0)
    errors.expect(method, "function", "the listener")
    local place = errors.caller() or errors.definition(method)
    return effects.setUp({ kind = LISTENER, place = place, id = id, scope = scope, method = method })
  end

  ---@param id integer
  ---@param scope any
  function Network:UnRegisterMessage(id, scope)
    checkOutcome(port.checkId(id) or 0)
    local isDryRun = effects.withdraw(LISTENER, function(listener)
      return listener.id == id and rawequal(listener.scope, scope)
    end)
    if not isDryRun then
      listeners:remove(id, scope)
    end
  end

  ---@param scope any
  function Network:UnRegisterWithScope(scope)
    local isDryRun = effects.withdraw(LISTENER, function(listener)
      return rawequal(listener.scope, scope)
    end)
    if not isDryRun then
      listeners:removeScope(scope)
    end
  end

  Network.SendMessage = effects.acting("Client.Network:SendMessage", Network.SendMessage)

  ---@param handle integer
  ---@param errorCode integer
  ---@param message? table|string
  local function onReply(handle, errorCode, message)
    local receiver = waiting[handle]
    waiting[handle] = nil
    if type(receiver) == "thread" then
      tasks.wake(receiver, errorCode, message)
    else
      tasks.start(receiver, errorCode, message)
    end
  end

  ---@param id integer
  ---@param message table|string
  local function onPush(id, message)
    listeners:call(id, message)
  end

  return Network, onReply, onPush
end
