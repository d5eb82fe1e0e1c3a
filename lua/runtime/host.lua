-- Lua's half of the host objects: their metatables, the callbacks that the host holds, and waiting for promises.
-- The host knows functions and coroutines only by handle, so that a reload can exchange them here.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local finally = require("tidewire.runtime.finally")
local logError = require("tidewire.runtime.error_log")
local tasks = require("tidewire.runtime.tasks")

local create, resume, status = tasks.create, coroutine.resume, coroutine.status
local yield = coroutine.yield

---@class tidewire.HostNative
---@field perform fun(id: integer, ...): any Makes a call, whether or not a file is loading.
---@field check fun(id: integer, ...) Only checks its arguments.
---@field finish fun(callId: integer, ok: boolean, result: any) An asynchronous callback has ended.
---@field collect fun(object: userdata)
---@field intercept fun(isOn: boolean) Sends every call through `atTopLevel`, as while a file is loading.
---@field isValid fun(object: any): boolean

---A call at a file's top level that passed callbacks to the host. Its list part holds the arguments.
---@class tidewire.HostCall: tidewire.Registration
---@field id integer
---@field n integer
---@field argumentsKey string The arguments as text, so that a reload notices an edit inside a table.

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
---@param ancestors table<string, true> The names of its class and that one's ancestors, for `Typed`.
---@return table
function host.metatable(name, methods, getters, setters, ancestors)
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
    __ancestors = ancestors,
    __metatable = name,
    __gc = native.collect,
    __index = next(getters) and index or methods,
    __newindex = function(object, key, value)
      local set = setters[key]
      if not set then
        errors.raise(
          (getters[key] and "%s.%s is read-only" or "%s has no field %s"):format(name, tostring(key))
        )
      end
      set(object, value)
    end,
  }
end

---@type table<integer, { fn: function, signature: integer }>
local callbacks = {}
---The handle of each callback, by its signature and then by its function.
---@type table<integer, table<function, integer>>
local handles = {}
local lastHandle = 0
---While a registration starts, this collects the handles of the callbacks that it passes to the host.
---@type table<integer, true>?
local startingHandles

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
  if startingHandles then
    startingHandles[handle] = true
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
---@param callId integer
function host.start(handle, callId, ...)
  local callback = callbacks[handle]
  if not callback then
    return native.finish(callId, false, "a reload has removed this callback")
  end
  tasks.start(function(...)
    native.finish(callId, xpcall(callback.fn, errors.reportHere, ...))
  end, ...)
end

---@type table<integer, thread>
local waiting = {}

host.expectToWait = tasks.current

---@param name string
---@param callId integer
---@return any
function host.wait(name, callId)
  waiting[callId] = tasks.current(name)
  local ok, result = yield()
  if waiting[callId] then
    waiting[callId] = nil
    tasks.raiseResumedEarly(name)
  elseif not ok then
    errors.raise(result)
  end
  return result
end

---@param callId integer
---@param ok boolean
---@param result any
function host.settle(callId, ok, result)
  local thread = waiting[callId]
  waiting[callId] = nil
  if thread and status(thread) == "suspended" then
    tasks.wake(thread, ok, result)
  elseif not ok then
    logError(result)
  end
end

---Returns a text that is the same for equal values. All functions count as equal.
---@param value any
---@param seen table<any, true> The tables that are being visited. The key `"function"` is set if the value holds one.
---@return string
local function keyOf(value, seen)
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
    parts[#parts + 1] = keyOf(key, seen) .. "=" .. keyOf(item, seen)
  end
  seen[value] = nil
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

---@type table<tidewire.HostCall, { handles: table<integer, true>, order: integer }>
local activeCalls = setmetatable({}, { __mode = "k" })
local lastOrder = 0
---Calls that an edit has not changed, but that shared a callback with a call that it stopped. They are made
---again, in order.
---@type table<tidewire.HostCall, integer>
local toRestart = {}

---@param call tidewire.HostCall
local function releaseCallbacks(call)
  local given = activeCalls[call].handles
  toRestart[call], activeCalls[call] = activeCalls[call].order, nil
  for handle in next, given do
    host.release(handle)
    for other, started in next, activeCalls do
      if started.handles[handle] then
        releaseCallbacks(other)
      end
    end
  end
end

---@type tidewire.RegistrationKind
local HOST_CALL = {
  start = function(call)
    local outer = startingHandles
    local function restore()
      startingHandles = outer
    end
    startingHandles, lastOrder = {}, lastOrder + 1
    activeCalls[call] = { handles = startingHandles, order = lastOrder }
    return finally.call(restore, native.perform, call.id, table.unpack(call, 1, call.n))
  end,
  stop = function(call)
    if activeCalls[call] then
      releaseCallbacks(call)
    end
    toRestart[call] = nil
    return true
  end,
}

local function restartCalls()
  local orders, calls = toRestart, {}
  toRestart = {}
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

---The objects that pure calls returned at top levels. A dry run gets the same objects, since new ones would look
---like edits.
---@type table<string, userdata>
local pureResults = setmetatable({}, { __mode = "v" })

---@class tidewire.TopLevel
---@field pureCalls? table<string, integer> How often the file has made each call.

---@param key string
---@param id integer
---@return any
local function performPure(key, id, ...)
  local topLevel = effects.loading --[[@as tidewire.TopLevel]]
  local counts = topLevel.pureCalls or {}
  topLevel.pureCalls, counts[key] = counts, (counts[key] or 0) + 1
  key = ("%s\0%d\0%s"):format(topLevel.path, counts[key], key)
  local result = effects.dryRun and pureResults[key] or native.perform(id, ...)
  pureResults[key] = type(result) == "userdata" and result or nil
  return result
end

---Makes a call while a file is loading, and records it so that a reload can repeat or undo it.
---@param id integer
---@param name string
---@param isPure boolean
---@return any
function host.atTopLevel(id, name, isPure, ...)
  if not isPure then
    effects.refuseInTransaction(name)
  end
  if not effects.loading then
    return native.perform(id, ...)
  end
  local seen = {}
  local argumentsKey = keyOf({ ... }, seen)
  if seen["function"] then
    native.check(id, ...)
    local call = { kind = HOST_CALL, id = id, argumentsKey = argumentsKey, n = select("#", ...), ... }
    return effects.setUpWithResults(name, call)
  elseif isPure then
    return performPure(name .. argumentsKey, id, ...)
  end
  return effects.act(name, native.perform, id, ...)
end

---@param functions tidewire.HostNative
---@return table host
return function(functions)
  native, effects.onTransaction = functions, functions.intercept
  table.insert(effects.afterReload, restartCalls)
  return host
end
