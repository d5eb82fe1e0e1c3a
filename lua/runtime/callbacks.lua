-- Calls the global functions that a game may define, such as `OnStart`.

local finally = require("tidewire.runtime.finally")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

---The awaited callbacks that have not ended, by the host's function that waits for each.
---@type table<any, thread>
local unfinished = {}

local running = coroutine.running

local callbacks = {}

local function ignore() end

---@param name string
---@return function?
local function find(name)
  local callback = rawget(_G, name)
  return type(callback) == "function" and callback or nil
end

---Starts a callback, if the game defines it.
---@param name string
function callbacks.start(name, ...)
  local callback = find(name)
  if callback then
    tasks.start(callback, ...)
  end
end

---@param name string
---@param handler? fun(callback: function, ...) A service's Lua, which calls the callback itself.
---@return fun(...) event
function callbacks.starting(name, handler)
  if not handler then
    return function(...)
      callbacks.start(name, ...)
    end
  end
  return function(...)
    tasks.start(handler, find(name) or ignore, ...)
  end
end

---@param name string
---@param onEnded any
---@param handler? function
---@param callback function
local function runAwaited(name, onEnded, handler, callback, ...)
  local hasFailed, result = true, nil
  local useBudget = port.useBudget or ignore
  unfinished[onEnded] = running()
  useBudget(name)
  local function onEnd()
    unfinished[onEnded] = nil
    useBudget(nil)
    port.invoke(onEnded, hasFailed, result)
  end
  finally.callInTask(onEnd, function(...)
    if handler then
      result = handler(callback, ...)
    else
      callback(...)
    end
    hasFailed = false
  end, ...)
end

---As `starting`, for an event whose first argument is the host's function that waits for the callback's end.
---@param name string
---@param handler? fun(callback: function, ...): string? What it returns goes to that function.
---@return fun(onEnded: any, ...) event
function callbacks.awaited(name, handler)
  return function(onEnded, ...)
    local callback = find(name)
    if callback then
      tasks.start(runAwaited, name, onEnded, handler, callback, ...)
    else
      port.invoke(onEnded, false, handler and handler(ignore, ...))
    end
  end
end

---Ends an awaited callback where it waits. It counts as failed.
---@param onEnded any
function callbacks.cancel(onEnded)
  if unfinished[onEnded] then
    coroutine.close(unfinished[onEnded])
  end
end

return callbacks
