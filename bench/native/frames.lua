-- Plays crowd/ as a guest in piped-host.lua, and prints what a frame costs, as JSON.
-- Arguments: the package, the number of entities, and the number of frames in each measurement.

local host, package, count, frames = ...
count, frames = tonumber(count), tonumber(frames)

local loadedAt = os.clock()
local client = dofile(package .. "/tidewire/client.lua")(
  host.primitives,
  { Package = package, Room = tostring(count), Guest = true }
)
local loadTime = (os.clock() - loadedAt) * 1000

---@param measure fun(): number
---@return number growth Of the measure, in the mean of the frames.
local function play(measure)
  local total = 0
  for _ = 1, frames do
    host.awaitFrame()
    local before = measure()
    client.Pump()
    client.Update()
    total = total + measure() - before
  end
  return total / frames
end

local function heapBytes()
  return collectgarbage("count") * 1024
end

repeat
  host.awaitFrame()
  client.Pump()
until client.HasStarted and client.Globals.Client and #client.Globals.Client.World:GetEntities() == count

-- In place of the game's own measurements, a frame reads every pose.
local entities, sum = client.Globals.Client.World:GetEntities(), 0
function client.Globals.Update()
  for index = 1, count do
    local x, _, _, heading = entities[index]:GetPose()
    sum = sum + x + heading
  end
end

-- The first frames fill the buffers, and let the JIT compile.
play(os.clock)
local time = play(os.clock) * 1000
collectgarbage("stop")
local garbage = play(heapBytes)
assert(sum ~= 0 and not client.Notices.Errors[1] and not client.Notices.Status, "the game did not play")
print(('{"load":%f,"time":%f,"garbage":%f}'):format(loadTime, time, garbage))
os.exit(0)
