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
---@return integer handle One that the host may give any number of results, until the caller removes it from `held`.
function handles.keep(receiver)
  local handle = handles.next()
  local function receive(...)
    held[handle] = receive
    receiver(...)
  end
  held[handle] = receive
  return handle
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
