-- Lua's half of the host objects: their metatables, the callbacks that the host holds, and waiting for promises.
-- The host knows functions and coroutines only by handle, so that a reload can exchange them here.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local logError = require("tidewire.runtime.error_log")
local onClose = require("tidewire.runtime.on_close")
local tasks = require("tidewire.runtime.tasks")

local create, resume, status = coroutine.create, coroutine.resume, coroutine.status
local yield = coroutine.yield

---@class tidewire.HostNative
---@field perform fun(id: integer, ...): any Makes a call, whether or not a file is loading.
---@field check fun(id: integer, ...) Only checks its arguments.
---@field finish fun(ticket: integer, ok: boolean, result: any) An asynchronous callback has ended.
---@field collect fun(object: userdata)
---@field isValid fun(object: any): boolean

---A call at a file's top level that gave callbacks. Its list part holds the arguments.
---@class tidewire.HostCall: tidewire.Registration
---@field id integer
---@field n integer
---@field looks string So that an edit inside a table counts as one.

---@type tidewire.HostNative
local native

local host = {
  ---Each object's userdata, by its address.
  objects = setmetatable({}, { __mode = "v" }),
  raise = errors.raise,
  logError = logError,
}

---@param name string
---@param methods table<string, function>
---@param getters table<string, function>
---@param setters table<string, function>
---@param lineage table<string, true> The names of its class and that one's ancestors, for `Typed`.
---@return table
function host.metatable(name, methods, getters, setters, lineage)
  methods.IsValid = methods.IsValid or not getters.IsValid and native.isValid or nil
  local function index(object, key)
    local get = getters[key]
    if get then
      return get(object)
    end
    return methods[key]
  end
  return {
    __name = name,
    __lineage = lineage,
    __metatable = name,
    __gc = native.collect,
    __index = next(getters) and index or methods,
    __newindex = function(object, key, value)
      local set = setters[key]
      if not set then
        errors.raise((getters[key] and "%s.%s is read-only" or "%s has no field %s"):format(name, key))
      end
      set(object, value)
    end,
  }
end

---@type table<integer, { fn: function, signature: integer }>
local callbacks = {}
---By signature and function.
---@type table<integer, table<function, integer>>
local handles = {}
local lastHandle = 0
---The handles that the registration which is starting has given so far.
---@type table<integer, true>?
local giving

---@param fn function
---@param signature integer
---@return integer handle
function host.handleOf(fn, signature)
  handles[signature] = handles[signature] or {}
  local handle = handles[signature][fn]
  if not handle then
    lastHandle = lastHandle + 1
    handle = lastHandle
    handles[signature][fn], callbacks[handle] = handle, { fn = fn, signature = signature }
  end
  if giving then
    giving[handle] = true
  end
  return handle
end

---@param handle integer
---@return function?
function host.functionOf(handle)
  return callbacks[handle] and callbacks[handle].fn
end

---@param handle integer
function host.release(handle)
  local callback = callbacks[handle]
  callbacks[handle] = nil
  if callback and handles[callback.signature][callback.fn] == handle then
    handles[callback.signature][callback.fn] = nil
  end
end

---Runs a callback until it ends or waits. The outcomes are those of `Outcome` in callbacks.ts.
---@param handle integer
---@return integer outcome
---@return any resultOrReport
function host.call(handle, ...)
  local callback = callbacks[handle]
  if not callback then
    return 0
  end
  local thread = create(callback.fn)
  local ok, result = resume(thread, ...)
  if not ok then
    local report = errors.report(thread, result)
    local later = errors.close(thread, result)
    return 1, later and report .. "\n" .. later or report
  elseif status(thread) ~= "dead" then
    tasks.adopt(thread, nil, callback.fn)
    return 2
  end
  return 3, result
end

---@param handle integer
---@param ticket integer
function host.start(handle, ticket, ...)
  local callback = callbacks[handle]
  if not callback then
    return native.finish(ticket, false, "a reload has removed this callback")
  end
  tasks.start(function(...)
    native.finish(ticket, xpcall(callback.fn, errors.reportHere, ...))
  end, ...)
end

---@type table<integer, thread>
local waiting = {}

host.expectToWait = tasks.current

---@param name string
---@param ticket integer
---@return any
function host.wait(name, ticket)
  waiting[ticket] = tasks.current(name)
  local ok, result = yield()
  if waiting[ticket] then
    waiting[ticket] = nil
    errors.raise(name .. " was still waiting when the script resumed its coroutine")
  elseif not ok then
    errors.raise(result)
  end
  return result
end

---@param ticket integer
---@param ok boolean
---@param result any
function host.settle(ticket, ok, result)
  local thread = waiting[ticket]
  waiting[ticket] = nil
  if thread and status(thread) == "suspended" then
    tasks.wake(thread, ok, result)
  elseif not ok then
    logError(result)
  end
end

---A text that is the same for equal arguments, whatever their functions are.
---@param value any
---@param seen table<any, true> Gets each table, and under `"function"` whether there is a function.
---@return string
local function looksOf(value, seen)
  local kind = type(value)
  if kind == "function" or kind == "table" and seen[value] then
    seen[kind] = true
    return kind
  elseif kind ~= "table" then
    return ((kind == "userdata" or kind == "thread") and "%p" or "%q"):format(value)
  end
  seen[value] = true
  local parts = {}
  for key, item in next, value do
    parts[#parts + 1] = looksOf(key, seen) .. "=" .. looksOf(item, seen)
  end
  seen[value] = nil
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

---@type table<tidewire.HostCall, { handles: table<integer, true>, order: integer }>
local inForce = setmetatable({}, { __mode = "k" })
local lastOrder = 0
---Calls that an edit has left alone, but whose callbacks were silenced with another call's.
---@type table<tidewire.HostCall, integer>
local bereft = {}

---@param call tidewire.HostCall
local function silence(call)
  local given = inForce[call].handles
  bereft[call], inForce[call] = inForce[call].order, nil
  for handle in next, given do
    host.release(handle)
    for other, started in next, inForce do
      if started.handles[handle] then
        silence(other)
      end
    end
  end
end

---@type tidewire.RegistrationKind
local HOST_CALL = {
  start = function(call)
    local outer = giving
    local _ <close> = onClose(function()
      giving = outer
    end)
    giving, lastOrder = {}, lastOrder + 1
    inForce[call] = { handles = giving, order = lastOrder }
    return native.perform(call.id, table.unpack(call, 1, call.n))
  end,
  stop = function(call)
    if inForce[call] then
      silence(call)
    end
    bereft[call] = nil
    return true
  end,
}

local function restartBereft()
  local orders, calls = bereft, {}
  bereft = {}
  for call in next, orders do
    calls[#calls + 1] = call
  end
  table.sort(calls, function(first, second)
    return orders[first] < orders[second]
  end)
  for _, call in ipairs(calls) do
    local ok, problem = pcall(HOST_CALL.start, call)
    if not ok then
      logError(tostring(problem))
    end
  end
end

---The objects that pure calls made at top levels. A dry run that got others would take them for edits.
---@type table<string, userdata>
local made = setmetatable({}, { __mode = "v" })

---@class tidewire.TopLevel
---@field pureCalls? table<string, integer> How often it has made each.

---@param key string
---@param id integer
---@return any
local function performPure(key, id, ...)
  local topLevel = effects.loading --[[@as tidewire.TopLevel]]
  local counts = topLevel.pureCalls or {}
  topLevel.pureCalls, counts[key] = counts, (counts[key] or 0) + 1
  key = ("%s\0%d\0%s"):format(topLevel.path, counts[key], key)
  local result = effects.dryRun and made[key] or native.perform(id, ...)
  made[key] = type(result) == "userdata" and result or nil
  return result
end

---Makes a call while a file is loading, in the way that a reload can follow.
---@param id integer
---@param name string
---@param isPure boolean
---@return any
function host.atTopLevel(id, name, isPure, ...)
  local seen = {}
  local looks = looksOf({ ... }, seen)
  if seen["function"] then
    native.check(id, ...)
    local call = { kind = HOST_CALL, id = id, looks = looks, n = select("#", ...), ... }
    return effects.setUpWithResults(name, call)
  elseif isPure then
    return performPure(name .. looks, id, ...)
  end
  return effects.act(name, native.perform, id, ...)
end

---@param functions tidewire.HostNative
---@return table host
return function(functions)
  native = functions
  table.insert(effects.afterReload, restartBereft)
  return host
end
