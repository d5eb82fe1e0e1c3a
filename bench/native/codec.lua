-- Times the codec in plain Lua against handwritten.lua, and prints the result as JSON.
--
--   tidewire build bench/native --target lua --out <library>
--   lua5.4 bench/native/codec.lua <library> [rounds]

local library, rounds = assert(arg[1], "name the folder that holds Tidewire.lua"), tonumber(arg[2]) or 101
local MESSAGES_A_ROUND = 2000

---The codec is no part of the library's public face, so it is reached through the bundle's own `require`.
---@return fun(name: string): any
local function bundledRequire()
  local start = dofile(library .. "/Tidewire.lua").StartDS
  for index = 1, debug.getinfo(start, "u").nups do
    local name, value = debug.getupvalue(start, index)
    if name == "require" then
      return value
    end
  end
  error("the bundle's require was not found")
end

local require = bundledRequire()
local core = require("tidewire.core.native")
local codec = core.createCodec(require("tidewire.native.adapter"), "error", print)
local castType = core.createProtocol(dofile(library .. "/TidewireProtocol.lua").schema):route(1).type
-- The peer needs the integers of Lua 5.3.
local handwritten = math.type and dofile((arg[0]:gsub("codec%.lua$", "handwritten.lua")))
local limits = { bytes = 256 * 1024, nested = 20000, depth = 100 }

---They differ, since Lua makes a short string that it already holds at less cost.
local casts = {}
for index = 1, MESSAGES_A_ROUND do
  casts[index] = {
    skill = 1000 + index,
    target = 9000000000 + index,
    label = "fireball " .. index,
    charged = true,
    stance = "RUNNING",
    position = { x = index + 0.5, y = -2.25, z = 100.0 },
  }
end

---@param a any
---@param b any
---@return boolean
local function contains(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then
    return a == b and (not math.type or math.type(a) == math.type(b))
  end
  for key, value in pairs(b) do
    if not contains(a[key], value) then
      return false
    end
  end
  return true
end

for _, cast in ipairs(casts) do
  local bytes = codec.encode(castType, cast, limits)
  assert(not handwritten or handwritten.encode(cast) == bytes, "the bytes differ")
  for _, decoded in ipairs({
    codec.decode(castType, bytes, limits),
    handwritten and handwritten.decode(bytes) or nil,
  }) do
    assert(contains(decoded, cast) and contains(cast, decoded), "a decoded message differs")
  end
end

local function runOurs()
  local encode, decode = codec.encode, codec.decode
  for index = 1, MESSAGES_A_ROUND do
    decode(castType, encode(castType, casts[index], limits), limits)
  end
end

local function runPeer()
  local encode, decode = handwritten.encode, handwritten.decode
  for index = 1, MESSAGES_A_ROUND do
    decode(encode(casts[index]))
  end
end

---@param run fun()
---@return number rate Messages a second of CPU time.
local function measure(run)
  local start = os.clock()
  run()
  return MESSAGES_A_ROUND / (os.clock() - start)
end

---@param values number[]
---@return number
local function median(values)
  table.sort(values)
  return values[math.floor((#values + 1) / 2)]
end

-- The two take turns, so that a busy machine slows both alike.
local ourRates, peerRates = {}, {}
for round = 1, rounds do
  ourRates[round], peerRates[round] = measure(runOurs), handwritten and measure(runPeer) or 0
end
local ours, peer = median(ourRates), median(peerRates)

local ROW = '[{"name":"native-codec","ours":%.0f,"peer":%.0f,"peerName":"hand-written Lua",'
  .. '"unit":"messages encoded and decoded per CPU second"}]'
print(ROW:format(ours, peer))
