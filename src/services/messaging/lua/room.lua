-- `DS.Network`.

local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local newRunningCount = require("tidewire.services.messaging.lua.running_count")
local tasks = require("tidewire.runtime.tasks")

local checkOutcome = errors.checkOutcome

local NO_OPTIONS = {}

---A game may register all its handlers from one line, so the method's own place is given too.
---@param method function
---@return string
local function placeOf(method)
  local caller, definition = errors.caller(2), errors.definition(method)
  return (not caller or caller == definition) and definition
    or ("%s (defined at %s)"):format(caller, definition)
end

---@param seconds? number
---@param name string
---@return number? seconds
local function checkSeconds(seconds, name)
  if seconds and (seconds <= 0 or seconds ~= seconds) then
    errors.raise(name .. " must be more than 0 seconds")
  end
  return seconds
end

---@return true
local function replyToNobody()
  return true
end

---@param host table<string, function> The internal and the hand-written calls of declaration.ts.
---@return table
return function(host)
  ---@type table<integer, { id: integer, scope: any, method: function }>
  local handlers = {}
  local sendReply = host.reply

  ---@type tidewire.RegistrationKind
  local HANDLER = {}

  function HANDLER.start(handler)
    local id = handler.id
    local isFirst = host.register(id, handler.place, handler.concurrent, handler.warnAfter, handler.timeout)
    handlers[id] = handlers[id] or handler
    return isFirst
  end

  function HANDLER.stop(handler)
    local isRegistered = rawequal(handlers[handler.id], handler)
    if isRegistered then
      handlers[handler.id] = nil
      host.unregister(handler.id)
    end
    return isRegistered
  end

  function HANDLER.moved(handler)
    return HANDLER.stop(handler) and HANDLER.start(handler)
  end

  effects.followIds(HANDLER, function()
    local all = {}
    for _, handler in pairs(handlers) do
      all[#all + 1] = handler
    end
    return all
  end)

  local messaging = { REGISTRATION = HANDLER }

  ---@param id any
  ---@return integer
  function messaging.checkId(id)
    checkOutcome(host.checkId(math.type(id) and id or nil) or 0)
    return id
  end

  ---@param id integer
  ---@param scope any
  ---@param method function
  ---@param options? { concurrent?: boolean, warnAfter?: number, timeout?: number }
  ---@return tidewire.Registration
  function messaging.registerMessage(id, scope, method, options)
    options = options or NO_OPTIONS
    return {
      kind = HANDLER,
      id = id,
      scope = scope,
      method = method,
      place = placeOf(method),
      concurrent = options.concurrent == true,
      warnAfter = checkSeconds(options.warnAfter, "WarnAfter"),
      timeout = checkSeconds(options.timeout, "Timeout"),
    }
  end

  ---@param id integer
  function messaging.unRegisterMessage(id)
    if handlers[id] then
      HANDLER.stop(handlers[id])
    end
  end

  ---@param scope any
  function messaging.unRegisterWithScope(scope)
    for _, handler in pairs(handlers) do
      if rawequal(handler.scope, scope) then
        HANDLER.stop(handler)
      end
    end
  end

  function messaging.replyMessage(uid, replyId, errorCode, id, message)
    return checkOutcome(sendReply(uid, replyId, 0, errorCode, id, message))
  end

  function messaging.sendMessage(uid, id, message, unreliable)
    return checkOutcome(host.send(uid, id, message, not not unreliable))
  end

  function messaging.broadcastMessage(id, message, unreliable)
    return checkOutcome(host.broadcast(id, message, not not unreliable))
  end

  function messaging.multicastMessage(uids, id, message, unreliable)
    return checkOutcome(host.multicast(uids, id, message, not not unreliable))
  end

  ---An engine's own code decides what its players may cost, so it has no `reportRunning`.
  local countRunning = host.reportRunning and newRunningCount(host.reportRunning)

  ---The method of the request that has just begun, which may have unregistered itself since.
  ---@type function?
  local lastMethod

  ---The body of a request's coroutine.
  ---@param id integer
  ---@param uid integer
  ---@param replyId integer
  ---@param ticket number
  ---@param message table|string
  function messaging.handleRequest(id, uid, replyId, ticket, message)
    local handler, reply = handlers[id], replyToNobody
    if replyId ~= 0 then
      function reply(errorCode, replyMessageId, body)
        if effects.transaction then
          effects.refuseInTransaction("reply")
        end
        local outcome = sendReply(uid, replyId, ticket, errorCode, replyMessageId, body)
        if outcome == 0 then
          return true
        end
        return checkOutcome(outcome)
      end
    end
    local method = handler.method
    lastMethod = method
    method(handler.scope, uid, message, reply, replyId)
    if lastMethod == method then
      lastMethod = nil
    end
  end

  ---For a request's coroutine that has failed or is waiting.
  ---@param thread thread
  ---@param problem any
  ---@param uid integer
  ---@param replyId integer
  ---@param ticket number
  ---@param id integer
  function messaging.adoptRequest(thread, problem, uid, replyId, ticket, id)
    local method = lastMethod
    lastMethod = nil
    tasks.setOrigin(thread, uid, id)
    tasks.adopt(thread, problem, method, function()
      host.fail(uid, replyId, ticket)
    end)
    if replyId == 0 and countRunning then
      countRunning(thread, uid)
    end
  end

  ---Runs a request, for a host that has no quicker way to start a coroutine.
  ---@param id integer
  ---@param uid integer
  ---@param replyId integer
  ---@param ticket number
  ---@param message table|string
  function messaging.onRequest(id, uid, replyId, ticket, message)
    local thread = coroutine.create(messaging.handleRequest)
    local ok, problem = coroutine.resume(thread, id, uid, replyId, ticket, message)
    if not ok or coroutine.status(thread) ~= "dead" then
      messaging.adoptRequest(thread, problem, uid, replyId, ticket, id)
    end
  end

  return messaging
end
