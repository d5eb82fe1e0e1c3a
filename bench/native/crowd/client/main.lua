-- Prints what a frame costs, as JSON: with every entity's position and heading read in it, by either way, and with none.

local FRAMES = 60

local entities, sum = {}, 0
local onFrame, readAll

local function readFields()
  for index = 1, #entities do
    local entity = entities[index]
    sum = sum + entity.Position.X + entity.Heading
  end
end

local function readPoses()
  for index = 1, #entities do
    local x, _, _, heading = entities[index]:GetPose()
    sum = sum + x + heading
  end
end

function OnEntityAdded(entity)
  table.insert(entities, entity)
end

---@return number milliseconds Of the whole process's CPU time, with the collector running.
---@return number bytes With it stopped.
local function measure()
  local before = os.clock()
  for _ = 1, FRAMES do
    coroutine.yield()
  end
  local milliseconds = (os.clock() - before) * 1000 / FRAMES
  collectgarbage("stop")
  before = collectgarbage("count")
  for _ = 1, FRAMES / 2 do
    coroutine.yield()
  end
  local bytes = (collectgarbage("count") - before) * 1024 / (FRAMES / 2)
  collectgarbage()
  collectgarbage("restart")
  return milliseconds, bytes
end

local function run()
  repeat
    coroutine.yield()
  until Clock:IsReady() and #entities == tonumber(Client.Room)
  -- Until each entity's trail of poses has its steady length.
  for _ = 1, FRAMES / 2 do
    coroutine.yield()
  end
  local figures = {}
  figures.unreadTime, figures.unreadGarbage = measure()
  readAll = readFields
  figures.time, figures.garbage = measure()
  readAll = readPoses
  figures.poseTime, figures.poseGarbage = measure()
  print(Json.Encode(figures))
  os.exit(0)
end

function Update()
  if readAll then
    readAll()
  end
  onFrame = onFrame or coroutine.wrap(run)
  onFrame()
end
