local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

local checkOutcome = errors.checkOutcome

---@class tidewire.DsPort
---@field register fun(id: integer, place: string, concurrent: boolean, warnAfter?: number, timeout?: number): boolean
---@field unregister fun(id: integer)
---@field reply fun(uid: any, replyId: any, ticket: number, errorCode: any, id: any, message: any): tidewire.Outcome
---@field fail fun(uid: integer, replyId: integer, ticket: number)
---@field send fun(uid: any, id: any, message: any, unreliable: boolean): tidewire.Outcome
---@field multicast fun(uids: integer[], id: any, message: any, unreliable: boolean): tidewire.Outcome
---@field broadcast fun(id: any, message: any, unreliable: boolean): tidewire.Outcome

---@class tidewire.HandlerOptions
---@field Concurrent? boolean Its requests hold up no later ones.
---@field WarnAfter? number Seconds until an unanswered request is logged.
---@field Timeout? number Seconds until it is answered with `NetError.E_TIMEOUT`.

local OPTION_TYPES = { Concurrent = "boolean", WarnAfter = "number", Timeout = "number" }

---@param options tidewire.HandlerOptions
local function checkOptions(options)
  errors.expectOptions(options, OPTION_TYPES, "a handler")
  for name, value in pairs(options) do
    if type(value) == "number" and (value <= 0 or value ~= value) then
      errors.raise(name .. " must be more than 0 seconds")
    end
  end
end

---A game may register all its handlers from one line, so the method's own place is given too.
---@param method function
---@return string
local function placeOf(method)
  local caller, definition = errors.caller(), errors.definition(method)
  return (not caller or caller == definition) and definition
    or ("%s (defined at %s)"):format(caller, definition)
end

---@return true
local function replyToNobody()
  return true
end

---@param ds tidewire.DsPort
---@return table Network
---@return tidewire.Requests
return function(ds)
  ---@type table<integer, { id: integer, scope: any, method: function }>
  local handlers = {}
  local sendReply = ds.reply

  ---@type tidewire.RegistrationKind
  local HANDLER = {}

  function HANDLER.start(handler)
    local id = handler.id
    local isFirst = ds.register(id, handler.place, handler.concurrent, handler.warnAfter, handler.timeout)
    handlers[id] = handlers[id] or handler
    return isFirst
  end

  function HANDLER.stop(handler)
    local isRegistered = rawequal(handlers[handler.id], handler)
    if isRegistered then
      handlers[handler.id] = nil
      ds.unregister(handler.id)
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

  ---@param matches fun(handler: table): boolean
  local function unregisterAll(matches)
    for _, handler in pairs(effects.withdraw(HANDLER, matches) and {} or handlers) do
      if matches(handler) then
        HANDLER.stop(handler)
      end
    end
  end

  local Network = {}

  ---Calls `method(scope, uid, message, reply, replyId)` for each message with this id.
  ---@param id integer
  ---@param scope any
  ---@param method function
  ---@param options? tidewire.HandlerOptions
  ---@return boolean registered False if the id has a handler already, which is kept.
  function Network:RegisterMessage(id, scope, method, options)
    checkOutcome(port.checkId(id) or 0)
    errors.expect(method, "function", "the handler")
    options = options or {}
    checkOptions(options)
    return effects.setUp({
      kind = HANDLER,
      place = placeOf(method),
      id = id,
      scope = scope,
      method = method,
      concurrent = options.Concurrent == true,
      warnAfter = options.WarnAfter,
      timeout = options.Timeout,
    })
  end

  ---@param id integer
  function Network:UnRegisterMessage(id)
    checkOutcome(port.checkId(id) or 0)
    local isDryRun = effects.withdraw(HANDLER, function(handler)
      return handler.id == id
    end)
    if handlers[id] and not isDryRun then
      HANDLER.stop(handlers[id])
    end
  end

  ---@param scope any
  function Network:UnRegisterWithScope(scope)
    unregisterAll(function(handler)
      return rawequal(handler.scope, scope)
    end)
  end

  ---@param uid integer
  ---@param replyId integer
  ---@param errorCode integer
  ---@param id? integer
  ---@param message? table|string
  ---@return boolean sent
  ---@return integer? errorCode
  function Network:ReplyMessage(uid, replyId, errorCode, id, message)
    return checkOutcome(sendReply(uid, replyId, 0, errorCode, id, message))
  end

  ---@param uid integer
  ---@param id integer
  ---@param message? table|string
  ---@param unreliable? boolean
  ---@return boolean sent
  ---@return integer? errorCode
  function Network:SendMessage(uid, id, message, unreliable)
    return checkOutcome(ds.send(uid, id, message, not not unreliable))
  end

  ---@param id integer
  ---@param message? table|string
  ---@param unreliable? boolean
  ---@return boolean sent
  ---@return integer? errorCode
  function Network:BroadcastMessage(id, message, unreliable)
    return checkOutcome(ds.broadcast(id, message, not not unreliable))
  end

  ---Pushes to the chosen players, and encodes once. Those who have left are passed over.
  ---@param uids integer[]
  ---@param id integer
  ---@param message? table|string
  ---@param unreliable? boolean
  ---@return boolean sent
  ---@return integer? errorCode
  function Network:MulticastMessage(uids, id, message, unreliable)
    errors.expect(uids, "table", "the list of UIDs")
    local chosen = {}
    for index, uid in pairs(uids) do
      if type(index) ~= "number" or type(uid) ~= "number" then
        errors.raise("expected a list of UIDs, such as { 7, 12 }")
      end
      chosen[#chosen + 1] = uid
    end
    return checkOutcome(ds.multicast(chosen, id, message, not not unreliable))
  end

  for _, name in ipairs({ "ReplyMessage", "SendMessage", "BroadcastMessage", "MulticastMessage" }) do
    Network[name] = effects.acting("DS.Network:" .. name, Network[name])
  end

  ---@class tidewire.Requests
  local requests = {}

  ---The method of the request that has just begun, which may have unregistered itself since.
  ---@type function?
  local lastMethod

  ---The body of a request's coroutine.
  ---@param id integer
  ---@param uid integer
  ---@param replyId integer
  ---@param ticket number
  ---@param message table|string
  function requests.handle(id, uid, replyId, ticket, message)
    local handler, reply = handlers[id], replyToNobody
    if replyId ~= 0 then
      function reply(errorCode, replyMessageId, body)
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
  function requests.adopt(thread, problem, uid, replyId, ticket)
    local method = lastMethod
    lastMethod = nil
    tasks.adopt(thread, problem, method, function()
      ds.fail(uid, replyId, ticket)
    end)
  end

  ---Runs a request, for a host that has no quicker way to start a coroutine.
  ---@param id integer
  ---@param uid integer
  ---@param replyId integer
  ---@param ticket number
  ---@param message table|string
  function requests.onRequest(id, uid, replyId, ticket, message)
    local thread = coroutine.create(requests.handle)
    local ok, problem = coroutine.resume(thread, id, uid, replyId, ticket, message)
    if not ok or coroutine.status(thread) ~= "dead" then
      requests.adopt(thread, problem, uid, replyId, ticket)
    end
  end

  return Network, requests
end
