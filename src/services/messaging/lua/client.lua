-- `Client.Network`.

local Listeners = require("tidewire.services.messaging.lua.listeners")
local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local handles = require("tidewire.runtime.handles")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

local checkOutcome, held = errors.checkOutcome, handles.held

---@param host table<string, function> The internal and the hand-written calls of declaration.ts.
---@return table
return function(host)
  local listeners, hostSend = Listeners.new(), host.send

  ---While the client changes rooms, the group is the code that follows from `Client:Join`. Any other is still playing in the old room.
  local function send(id, message, handle)
    if tasks.group == nil or tasks.currentGroup() then
      return hostSend(id, message, handle)
    end
    host.refuseSends(true)
    local outcome = hostSend(id, message, handle)
    host.refuseSends(false)
    return outcome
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

  local messaging = { REGISTRATION = LISTENER }

  ---@param id any
  ---@return integer
  function messaging.checkId(id)
    checkOutcome(host.checkId(math.type(id) and id or nil) or 0)
    return id
  end

  ---@param id integer
  ---@param message? table|string
  ---@param receiver? function
  ---@return boolean sent
  ---@return integer? errorCode
  function messaging.sendMessage(id, message, receiver)
    if receiver == nil then
      return checkOutcome(send(id, message, nil))
    end
    local handle = handles.next()
    local sent, errorCode = checkOutcome(send(id, message, handle))
    held[handle] = receiver
    return sent, errorCode
  end

  ---@param id integer
  ---@param message? table|string
  ---@return boolean sent
  ---@return integer? errorCode
  function messaging.sendUnreliable(id, message)
    return checkOutcome(host.sendUnreliable(id, message))
  end

  ---@param thread thread
  ---@param id integer
  ---@param message? table|string
  ---@return integer errorCode
  ---@return table|string|nil reply
  function messaging.request(thread, id, message)
    local handle = handles.next()
    checkOutcome(send(id, message, handle))
    return handles.wait(handle, thread)
  end

  ---@param id integer
  ---@param scope any
  ---@param method function
  ---@return tidewire.Registration
  function messaging.registerMessage(id, scope, method)
    local place = errors.caller() or errors.definition(method)
    return { kind = LISTENER, place = place, id = id, scope = scope, method = method }
  end

  ---@param id integer
  ---@param scope any
  function messaging.unRegisterMessage(id, scope)
    listeners:remove(id, scope)
  end

  ---@param scope any
  function messaging.unRegisterWithScope(scope)
    listeners:removeScope(scope)
  end

  ---@param id integer
  ---@param message table|string
  function messaging.onPush(id, message)
    listeners:call(id, message)
  end

  return messaging
end
