-- `tidewire.Numbers` for Lua 5.3 and later, which have 64-bit integers and `string.pack`.

local version = require("tidewire.runtime.lua_version")

local pack, unpack, tointeger, type = string.pack, string.unpack, math.tointeger, type

local TWO_32 = 0x100000000

local numbers = {}

function numbers.split(long)
  local low, high = unpack("<I4I4", pack("<i8", long))
  return low, high
end

function numbers.join(low, high)
  return high * TWO_32 + low
end

function numbers.asLong(value)
  return type(value) == "number" and tointeger(value) or nil
end

-- `tonumber` would give a float past 2^63, where the sum wraps to the integer with the same bits.
function numbers.fromDecimal(digits)
  local value = 0
  for digit in digits:gmatch("%d") do
    value = value * 10 + tonumber(digit)
  end
  return digits:find("^-") and -value or value
end

function numbers.packFloat(value)
  return pack("<f", value)
end

function numbers.packDouble(value)
  return pack("<d", value)
end

function numbers.unpackFloat(bytes, position)
  return (unpack("<f", bytes, position))
end

function numbers.unpackDouble(bytes, position)
  return (unpack("<d", bytes, position))
end

function numbers.hashOf(key)
  return key
end

-- Lua 5.3 takes a key's low bits. Later ones take it modulo one less than the number of buckets.
local UNUSED_BUCKETS = version.number == 503 and 0 or 1

function numbers.bucketOf(hash, buckets)
  return hash % (buckets - UNUSED_BUCKETS)
end

return numbers
