-- Feeds the pushes on standard input to the compiled replica, and prints what it shows and sends.

-- The library's last statement gives way to one that hands out its modules.
local source = assert(io.open((...), "rb")):read("*a")
local module =
  assert((rawget(_G, "loadstring") or load)(source:match("^(.*)\nreturn ") .. "\nreturn require"))()
local Replica = module("tidewire.core.replica.replica").Replica
local new, tools = module("tidewire.lualib_bundle").__TS__New, module("tidewire.native.adapter").tools

local function hex(bytes)
  return (bytes:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end))
end

local now
local clock, peer = {}, {}

function clock.now()
  return now
end

function clock.isReady()
  return true
end

function clock.oneWayDelay()
  return 0
end

function peer:request(_, _, bytes)
  print("ack " .. hex(bytes))
end

local replica = new(Replica, tools, clock, peer)

for line in io.lines() do
  local command, argument = line:match("(%S+) (%S+)")
  if command == "time" then
    now = tonumber(argument) + 0.0
  elseif command == "-3" then
    replica:readChanges(tools.fromHex(argument))
  elseif command == "-4" then
    replica:readPoses(tools.fromHex(argument))
  else
    for _, entity in ipairs(replica:all()) do
      local words, pose = { entity.id, entity.kind, tostring(entity.owner), hex(entity.state) }, entity:pose()
      for _, name in ipairs({ "x", "y", "z", "heading" }) do
        words[#words + 1] = math.floor(pose[name] * 1e6)
      end
      print(table.concat(words, " "))
    end
  end
end
