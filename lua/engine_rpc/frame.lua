-- The engine's time, and all that happens once a frame. With nothing due it allocates nothing.

local core = require("tidewire.core.native")
local tryIndex = require("tidewire.native.try_index")

---@class tidewire.Side
---@field queue tidewire.CallQueue
---@field onFrame? fun()

---@type tidewire.Side[]
local sides = {}

---Counts from the first tick, since what is started before it cannot know the engine's time.
local now, firstTick = 0, nil

local frame = {}

frame.scheduler = core.createScheduler(function()
  return now
end)

---@return number milliseconds 0 in an engine that has removed `os`.
local function systemTime()
  local time = tryIndex(tryIndex(_G, "os"), "time")
  return time and time() * 1000 or 0
end

local wallClock = systemTime

---Sets the Unix time of the scheduler's origin. The first tick sets it again, since the time stands still until then.
---@param unixTime? fun(): number In milliseconds.
function frame.setDate(unixTime)
  wallClock = unixTime or wallClock
  frame.scheduler.origin = wallClock() - now
  frame.scheduler.date = wallClock
end

frame.setDate()

---@param side tidewire.Side
function frame.add(side)
  table.insert(sides, side)
end

---A deadline may belong to either manager, so every queue is marked busy while the scheduler runs.
---@param index integer
local function runWithQueuesBusy(index)
  if sides[index] then
    sides[index].queue:run(runWithQueuesBusy, index + 1)
  else
    frame.scheduler:run()
  end
end

---@param milliseconds number
function frame.tick(milliseconds)
  if not firstTick then
    firstTick = milliseconds
    frame.setDate()
  end
  now = math.max(now, milliseconds - firstTick)
  for _, side in ipairs(sides) do
    -- An engine that pumps its loop from inside a handler, as for a blocking load, gets here again.
    if side.queue.isBusy then
      return
    end
  end
  -- Arrivals come before deadlines, so that a slow frame times out no request that has its answer.
  for _, side in ipairs(sides) do
    side.queue:flush()
    if side.onFrame then
      side.queue:run(side.onFrame)
    end
  end
  if frame.scheduler:nextDeadline() <= now then
    runWithQueuesBusy(1)
  end
end

return frame
