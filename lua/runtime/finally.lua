-- Runs a clean-up when a function ends, in whichever way. Before Lua 5.4 there is no `<close>` to do it.

local version = require("tidewire.runtime.lua_version")

local getinfo, traceback = debug.getinfo, debug.traceback
local close, running = coroutine.close, coroutine.running

-- Older Luas cannot parse this, so it is compiled from text.
local WITH_CLOSE = [[local setmetatable = ...
return function(cleanUp, fn, ...)
  local _ <close> = setmetatable({}, { __close = cleanUp })
  return fn(...)
end]]

---The error that was last raised again after a clean-up, and the traceback of its first raising.
local lastProblem, lastTraceback
---@type table<thread, fun()>
local pendingCleanUps = setmetatable({}, { __mode = "k" })

local finally = {}

---@param problem any
---@return any problem
local function keepTraceback(problem)
  if not (lastTraceback and rawequal(problem, lastProblem)) then
    lastProblem, lastTraceback = problem, traceback("", 2):sub(2)
  end
  return problem
end

---@param cleanUp fun()
---@param ok boolean
---@return any ...
local function finish(cleanUp, ok, ...)
  cleanUp()
  if not ok then
    error((...), 0)
  end
  return ...
end

---Calls `fn`, which must not yield, and then `cleanUp`.
---@param cleanUp fun()
---@param fn function
---@return any ...
function finally.call(cleanUp, fn, ...)
  lastProblem, lastTraceback = nil, nil
  return finish(cleanUp, xpcall(fn, keepTraceback, ...))
end

---As `call`, for the whole work of a task, which may yield. After an error, `finally.close` does the clean-up.
---@param cleanUp fun()
---@param fn function
function finally.callInTask(cleanUp, fn, ...)
  local thread = running()
  pendingCleanUps[thread] = cleanUp
  fn(...)
  pendingCleanUps[thread] = nil
  cleanUp()
end

if version.number >= 504 and load then
  finally.call = assert(load(WITH_CLOSE, getinfo(1, "S").source))(setmetatable)
  finally.callInTask = finally.call
end

---Does the clean-ups of a coroutine that has failed.
---@param thread thread
---@return boolean ok
---@return any problem As from `coroutine.close`.
function finally.close(thread)
  local cleanUp = pendingCleanUps[thread]
  if cleanUp then
    pendingCleanUps[thread] = nil
    cleanUp()
  end
  if close then
    return close(thread)
  end
  return true
end

---The traceback of a coroutine's error, from where it was first raised.
---@param thread thread
---@param problem any
---@return string
function finally.traceback(thread, problem)
  if lastTraceback and rawequal(problem, lastProblem) then
    return lastTraceback
  end
  return thread == running() and traceback() or traceback(thread)
end

return finally
