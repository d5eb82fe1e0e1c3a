local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.Timer: tidewire.Registration
---@field package seconds number
---@field package handle integer
---@field package deadline number
---@field package repeats? true
---@field package scope any
---@field package method? function
---@field package thread? thread
local Handle = {}
Handle.__index = Handle

---@type table<integer, tidewire.Timer>
local running = {}
local lastHandle = 0

local timers = {
  Timer = {},
  ---@type fun(thread: thread)?
  onWait = nil,
}

---@type tidewire.RegistrationKind
local TIMER = {
  start = function(timer)
    lastHandle = lastHandle + 1
    timer.handle, timer.deadline = lastHandle, port.now() + timer.seconds * 1000
    running[lastHandle] = timer
    port.startTimer(lastHandle, timer.deadline)
  end,
  stop = function(timer)
    if not running[timer.handle] then
      return false
    end
    running[timer.handle] = nil
    port.stopTimer(timer.handle)
    return true
  end,
}

function Handle:Cancel()
  if effects.dryRun then
    self.withdrawn = true
  else
    TIMER.stop(self)
  end
end

---@param seconds number
---@param timer table
---@return tidewire.Timer
local function start(seconds, timer)
  if type(seconds) ~= "number" or seconds ~= seconds or seconds < 0 then
    errors.raise("expected a number of seconds, 0 or more, got " .. tostring(seconds))
  end
  timer.kind, timer.seconds = TIMER, seconds
  effects.setUp(setmetatable(timer, Handle))
  return timer
end

---@param scope any
---@param method? function
---@return table
local function calling(scope, method)
  if method == nil and type(scope) == "function" then
    return { method = scope }
  end
  errors.expect(method, "function", "the timer's method")
  return { scope = scope, method = method }
end

---Calls `method(scope)` once. A plain function may stand in place of both.
---@param seconds number
---@param scope any
---@param method? function
---@return tidewire.Timer
function timers.Timer.After(seconds, scope, method)
  return start(seconds, calling(scope, method))
end

---Calls `method(scope)` until the timer is cancelled. A plain function may stand in place of both.
---@param seconds number
---@param scope any
---@param method? function
---@return tidewire.Timer
function timers.Timer.Every(seconds, scope, method)
  local timer = calling(scope, method)
  timer.repeats = true
  return start(seconds, timer)
end

---Suspends the running handler or `Async` function.
---@param seconds number
function timers.Wait(seconds)
  local thread = tasks.current("Wait")
  start(seconds, { thread = thread })
  if timers.onWait then
    timers.onWait(thread)
  end
  coroutine.yield()
end

---@param handle integer
function timers.onTimer(handle)
  local timer = running[handle]
  if timer.repeats then
    -- Counting from the deadline keeps the rate; after a stall the missed calls are not made up.
    local now, period = port.now(), timer.seconds * 1000
    local due = timer.deadline + period
    timer.deadline = due > now and due or now + period
    port.startTimer(handle, timer.deadline)
  else
    running[handle] = nil
  end
  if timer.thread then
    tasks.wake(timer.thread)
  else
    tasks.start(timer.method, timer.scope)
  end
end

return timers
