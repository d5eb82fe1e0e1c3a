-- Runs the game's `Update` in the same coroutine frame after frame, since a new one is about 1 KB of garbage.

local tasks = require("tidewire.runtime.tasks")

local resume, running, yield = coroutine.resume, coroutine.running, coroutine.yield

---The coroutine for the next frame.
---@type thread?
local reused
local hasReturned = false

local updateTask = {}

---@param Update? fun(seconds: number)
---@param seconds number
local function runFrames(Update, seconds)
  while true do
    Update(seconds)
    if running() ~= reused then
      return
    end
    -- A reload must not find the old function on this stack.
    hasReturned, Update = true, nil -- luacheck: ignore 311
    Update, seconds = yield()
  end
end

---Starts the game's `Update`, if it defines one. A call that waits or fails keeps its coroutine, as any task does.
---@param seconds number
function updateTask.start(seconds)
  local update = rawget(_G, "Update")
  if type(update) ~= "function" then
    return
  end
  local thread = reused or tasks.create(runFrames)
  reused, hasReturned = thread, false
  local ok, problem = resume(thread, update, seconds)
  if not hasReturned then
    reused = nil
    if not ok or coroutine.status(thread) ~= "dead" then
      tasks.adopt(thread, problem, update)
    end
  end
end

---Lets the running coroutine end with its call. A script that has seen the coroutine could tell that it goes on.
function updateTask.retire()
  if running() == reused then
    reused = nil
  end
end

return updateTask
