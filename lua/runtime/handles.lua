-- The functions and coroutines that wait for the host. The host knows each only by a number, so that Lua's values
-- stay in Lua, where a reload can replace them.

local tasks = require("tidewire.runtime.tasks")

---@type table<integer, any>
local held = {}
local last = 0

local handles = { held = held }

---@return integer handle One that has never been used. The caller puts its value into `held`.
function handles.next()
  last = last + 1
  return last
end

---@param receiver function
---@return integer handle A negative one, which gets any number of results until the caller removes it from `held`.
function handles.keep(receiver)
  local handle = -handles.next()
  held[handle] = receiver
  return handle
end

---What the running receiver has passed to `finishWith`.
---@type function?, fun()?
local lastFunction, lastOnError

---The body of the coroutine in which the host gives a result to a handle from `keep`.
---@param handle integer
function handles.receive(handle, ...)
  lastFunction, lastOnError = nil, nil
  held[handle](...)
end

---Calls a function of the game's in the receiver's own coroutine, since a new one costs more than a small function.
---The function may wait, so this must be the last thing that the receiver does.
---@param onError? fun() Is called if the function fails, now or after a wait.
---@param fn function
function handles.finishWith(onError, fn, ...)
  lastFunction, lastOnError = fn, onError
  fn(...)
end

---For a receiver's coroutine that has failed or is waiting.
---@param thread thread
---@param problem any
function handles.adopt(thread, problem)
  tasks.adopt(thread, problem, lastFunction, lastOnError)
end

local function ignore() end

---@param handle integer
---@return any ...
local function expectResult(handle, ...)
  if held[handle] then
    held[handle] = ignore
    tasks.raiseResumedEarly("a call")
  end
  return ...
end

---@param handle integer
---@param thread thread The running one.
---@return any ... What `resume` is given.
function handles.wait(handle, thread)
  held[handle] = thread
  return expectResult(handle, coroutine.yield())
end

---Gives a call's result to the function or the coroutine that waits for it.
---@param handle integer
function handles.resume(handle, ...)
  local receiver = held[handle]
  held[handle] = nil
  if type(receiver) == "thread" then
    tasks.wake(receiver, ...)
  else
    tasks.start(receiver, ...)
  end
end

return handles
