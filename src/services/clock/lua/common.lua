-- Timers, `Wait` and `Async`.

local errors = require("tidewire.runtime.errors")
local handles = require("tidewire.runtime.handles")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

local held = handles.held

---@class tidewire.Timer: tidewire.Registration
---@field package seconds number
---@field package handle integer
---@field package deadline number
---@field package repeats? true
---@field package scope any
---@field package method? function
---@field package thread? thread
---@field package group? table
local Handle = {}
Handle.__index = Handle

---A reload starts only the tasks that its edit has added: one that is under way cannot be exchanged.
---@type tidewire.RegistrationKind
local TASK = {
  start = function(task)
    tasks.start(task.fn, table.unpack(task, 1, task.n))
  end,
  stop = function()
    return false
  end,
}

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type tidewire.RegistrationKind
  local TIMER = {
    start = function(timer)
      timer.handle, timer.deadline = handles.next(), port.now() + timer.seconds * 1000
      held[timer.handle] = timer
      host.startTimer(timer.handle, timer.deadline)
    end,
    stop = function(timer)
      if not held[timer.handle] then
        return false
      end
      held[timer.handle] = nil
      host.stopTimer(timer.handle)
      return true
    end,
  }

  local clock = { REGISTRATION = TIMER, classes = { ["Timer.Handle"] = { methods = Handle } } }

  ---@param seconds number
  ---@param timer table
  ---@return tidewire.Timer
  local function newTimer(seconds, timer)
    if seconds ~= seconds or seconds < 0 then
      errors.raise("expected a number of seconds, 0 or more, got " .. tostring(seconds))
    end
    timer.kind, timer.seconds = TIMER, seconds
    return setmetatable(timer, Handle)
  end

  ---@param seconds number
  ---@param scope any
  ---@param method? function
  ---@return tidewire.Timer registration, tidewire.Timer result
  function clock.after(seconds, scope, method)
    if method == nil and type(scope) == "function" then
      scope, method = nil, scope
    end
    errors.expect(method, "function", "the timer's method")
    local timer = newTimer(seconds, { scope = scope, method = method })
    if tasks.group then
      timer.group = tasks.currentGroup()
    end
    return timer, timer
  end

  ---@return tidewire.Timer registration, tidewire.Timer result
  function clock.every(...)
    local timer = clock.after(...)
    timer.repeats = true
    return timer, timer
  end

  ---@param timer tidewire.Timer
  function clock.cancel(timer)
    TIMER.stop(timer)
  end

  ---@param thread thread
  ---@param seconds number
  function clock.wait(thread, seconds)
    local timer = newTimer(seconds, { thread = thread })
    TIMER.start(timer)
    if tasks.onWait then
      tasks.onWait(thread)
    end
    coroutine.yield()
    if TIMER.stop(timer) then
      tasks.raiseResumedEarly("Wait")
    end
  end

  ---@param fn function
  ---@return tidewire.Registration
  function clock.async(fn, ...)
    return { kind = TASK, fn = fn, n = select("#", ...), ... }
  end

  ---@param handle integer
  function clock.timer(handle)
    local timer = held[handle]
    if timer.repeats then
      -- Counting from the deadline keeps the rate; after a stall the missed calls are not made up.
      local now, period = port.now(), timer.seconds * 1000
      local due = timer.deadline + period
      timer.deadline = due > now and due or now + period
      host.startTimer(handle, timer.deadline)
    else
      held[handle] = nil
    end
    if timer.thread then
      tasks.wake(timer.thread)
    elseif timer.group then
      tasks.startIn(timer.group, timer.method, timer.scope)
    else
      tasks.start(timer.method, timer.scope)
    end
  end

  return clock
end
