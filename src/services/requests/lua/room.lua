-- `DS.Rooms`.

local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local handles = require("tidewire.runtime.handles")
local port = require("tidewire.runtime.port")

local E_NO_HANDLER, E_BAD_MESSAGE, E_HANDLER_ERROR, E_TOO_LARGE = -1003, -1004, -1005, -1006
local E_BAD_REPLY = -1009

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type table<integer, { id: integer, scope: any, method: function, place: string }>
  local handlers = {}
  local isListening = false
  local requests = {}

  ---@param id any
  ---@return integer
  function requests.checkId(id)
    errors.checkOutcome(host.checkId(math.type(id) and id or nil) or 0)
    return id
  end

  ---@param ticket integer
  ---@param from string
  ---@return fun(errorCode: integer, id?: integer, body?: table|string): boolean, integer?
  local function newReply(ticket, from)
    return function(errorCode, id, body)
      if effects.transaction then
        effects.refuseInTransaction("reply")
      end
      local code = math.type(errorCode) and math.tointeger(errorCode)
      if not code or code < -0x80000000 or code > 0x7fffffff then
        errors.raise("expected an int32 error code; check the spelling of its name in MessageError")
      end
      if body ~= nil or (id ~= nil and id ~= 0) then
        requests.checkId(id)
      end
      local bytes = body ~= nil and host.encode(id, body) or nil
      local isTooLarge = body ~= nil and not bytes
      if not host.reply(ticket, isTooLarge and E_TOO_LARGE or code, bytes and id, bytes) then
        port.log("warn", ("A reply to the room %s was dropped: it is late, or a second reply"):format(from))
        return false, E_BAD_REPLY
      end
      return errors.checkOutcome(isTooLarge and E_TOO_LARGE or 0)
    end
  end

  ---@param ticket integer
  ---@param from string
  ---@param id integer
  ---@param bytes string
  local function onRequest(ticket, from, id, bytes)
    local handler = handlers[id]
    local message = handler and host.decode(id, bytes)
    if not message then
      host.reply(ticket, handler and E_BAD_MESSAGE or E_NO_HANDLER)
      return
    end
    local function onError()
      host.reply(ticket, E_HANDLER_ERROR)
    end
    handles.finishWith(onError, handler.method, handler.scope, from, message, newReply(ticket, from))
  end

  ---@type tidewire.RegistrationKind
  local HANDLER = {
    start = function(handler)
      local first = handlers[handler.id]
      if first then
        local text = "%s: this id already has a handler for rooms, registered at %s, which is kept"
        port.log("warn", text:format(handler.place, first.place))
        return false
      end
      handlers[handler.id] = handler
      if not isListening then
        isListening = true
        host.listen(handles.keep(onRequest))
      end
      return true
    end,
    stop = function(handler)
      local isRegistered = rawequal(handlers[handler.id], handler)
      if isRegistered then
        handlers[handler.id] = nil
      end
      return isRegistered
    end,
  }
  requests.REGISTRATION = HANDLER

  effects.followIds(HANDLER, function()
    local all = {}
    for _, handler in pairs(handlers) do
      all[#all + 1] = handler
    end
    return all
  end)

  ---@param id integer
  ---@param scope any
  ---@param method function
  ---@return tidewire.Registration
  function requests.registerMessage(id, scope, method)
    local place = errors.caller() or errors.definition(method)
    return { kind = HANDLER, place = place, id = id, scope = scope, method = method }
  end

  ---@param id integer
  function requests.unRegisterMessage(id)
    handlers[id] = nil
  end

  ---@param room string
  ---@param id integer
  ---@param message? table|string
  ---@param options? { timeout?: number }
  ---@return integer errorCode
  ---@return table|string|nil reply
  function requests.request(_, room, id, message, options)
    local bytes = host.encode(id, message)
    if not bytes then
      return E_TOO_LARGE, nil
    end
    local reply = host.send(room, id, bytes, options and options.timeout)
    local body = reply.id and host.decode(reply.id, reply.bytes)
    return reply.id and not body and E_BAD_REPLY or reply.code, body
  end

  return requests
end
