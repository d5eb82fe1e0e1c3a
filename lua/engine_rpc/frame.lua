-- The engine's time, and all that happens once a frame. With nothing due it allocates nothing.

local core = require("tidewire.core.native")
local member = require("tidewire.engine_rpc.member")

---@class tidewire.Side
---@field gate tidewire.Gate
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
  local time = member(member(_G, "os"), "time")
  return time and time() * 1000 or 0
end

local wallClock = systemTime

---Gives the time its date. The first tick does so again, since the time stands still until then.
---@param unixTime? fun(): number In milliseconds.
function frame.setDate(unixTime)
  wallClock = unixTime or wallClock
  frame.scheduler.origin = wallClock() - now
end

frame.setDate()

---@param side tidewire.Side
function frame.add(side)
  table.insert(sides, side)
end

---A deadline may belong to either manager, so nothing may reach one while they run.
---@param index integer
local function runBehindGates(index)
  if sides[index] then
    sides[index].gate:hold(runBehindGates, index + 1)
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
    if side.gate.isBusy then
      return
    end
  end
  -- Arrivals come before deadlines, so that a slow frame times out no request that has its answer.
  for _, side in ipairs(sides) do
    side.gate:flush()
    if side.onFrame then
      side.gate:hold(side.onFrame)
    end
  end
  if frame.scheduler:nextDeadline() <= now then
    runBehindGates(1)
  end
end

return frame
