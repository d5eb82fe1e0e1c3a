-- Takes one measurement through the library's public face, in CPU time, and prints the number.
--
--   lua5.4 bench/native/measure.lua <library> <measurement> [seconds]

local library, measurement, seconds = arg[1], arg[2], tonumber(arg[3]) or 1
package.path = library .. "/?.lua"

local ID, UID = 1, 1

local CAST = {
  skill = 1001,
  target = 9000000001,
  label = "fireball",
  charged = true,
  stance = "RUNNING",
  position = { x = 1.5, y = -2.25, z = 100.0 },
}

---Both sides in this state, joined by RPCs that deliver inside the call, as on a listen server.
---@param options? table For the DS.
---@return table Tidewire
local function listenServer(options)
  local Tidewire = require("Tidewire")
  Tidewire.StartDS(options)
  Tidewire.StartClient()
  local component = setmetatable({ UID = UID }, { __index = require("RPCComponent") })
  component.C2S_ReqMessageWithBytes = component.C2S_ReqMessageWithBytes_Lua
  component.S2C_RspMessageWithBytes = component.S2C_RspMessageWithBytes_Lua
  function component:S2C_NtfMessageWithBytes(id, _, bytes)
    self:S2C_NtfMessageWithBytes_Lua(id, bytes)
  end
  component:ReceiveBeginPlay()
  return Tidewire
end

local arrived = 0

---@param step fun() Must make one message arrive.
---@param batch integer Steps between two looks at the clock.
---@return number rate
local function rateOf(step, batch)
  local start, steps = os.clock(), 0
  repeat
    for _ = 1, batch do
      step()
    end
    steps = steps + batch
  until os.clock() - start >= seconds
  assert(arrived == steps, "messages were lost")
  return steps / (os.clock() - start)
end

---@param message table
---@param batch integer
---@return number rate
local function pushRate(message, batch)
  -- Nothing ticks here, so a window that had filled would never open again.
  listenServer({ SendWindow = math.huge })
  Client.Network:RegisterMessage(ID, nil, function()
    arrived = arrived + 1
  end)
  return rateOf(function()
    DS.Network:SendMessage(UID, ID, message)
  end, batch)
end

local measurements = {}

function measurements.requests()
  local tick = listenServer().Tick
  DS.Network:RegisterMessage(ID, nil, function(_, _, message, reply)
    reply(0, ID, message)
  end)
  local function onReply(_, reply)
    arrived = arrived + (reply and 1 or 0)
  end
  return rateOf(function()
    Client.Network:SendMessage(ID, CAST, onReply)
    tick(0)
  end, 500)
end

function measurements.pushes()
  return pushRate(CAST, 500)
end

---Beside a thousand sub-messages the managers' share is too small to see.
function measurements.large()
  local items = {}
  for index = 1, 1000 do
    items[index] = {
      kind = index,
      serial = 9000000000 + index,
      name = "item " .. index,
      wear = 0.5,
      gems = { 1, 20, 300 },
    }
  end
  return pushRate({ items = items }, 2)
end

function measurements.idle()
  local tick, frames = listenServer().Tick, 2000
  DS.Network:RegisterMessage(ID, nil, function() end)
  Client.Network:SendMessage(ID, CAST, print)
  collectgarbage("stop")
  -- The clock's first probes come quickly, and then one a second.
  local settled = 900
  for frame = 0, settled do
    tick(frame)
  end
  local before = collectgarbage("count")
  for frame = settled + 1, settled + frames do
    tick(frame)
  end
  return (collectgarbage("count") - before) * 1024 / frames
end

function measurements.load()
  local start = os.clock()
  require("Tidewire").StartClient()
  return (os.clock() - start) * 1000
end

function measurements.memory()
  collectgarbage()
  local before = collectgarbage("count")
  require("Tidewire").StartClient()
  collectgarbage()
  return collectgarbage("count") - before
end

print(measurements[measurement]())
