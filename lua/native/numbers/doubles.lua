-- `tidewire.Numbers` for Lua 5.1 and LuaJIT, where every number is a double. It uses arithmetic alone, which
-- LuaJIT compiles.

local version = require("tidewire.runtime.lua_version")

local byte, char, format = string.byte, string.char, string.format
local floor, huge, log, type = math.floor, math.huge, math.log, type

local TWO_31, TWO_32, TWO_53 = 2 ^ 31, 2 ^ 32, 2 ^ 53
local LOG_2 = log(2)
local NAN = huge - huge
-- Lua 5.1 would merge a constant -0 with 0.
local NEGATIVE_ZERO = -1 / huge

---Every power of two that a double holds, by its exponent plus `ONE`.
local POWERS, ONE = { 2 ^ -1022 / 2 ^ 52 }, 1075
for index = 2, ONE + 1024 do
  POWERS[index] = POWERS[index - 1] * 2
end

local numbers = {}

---@param low integer
---@param high integer
---@return integer low
---@return integer high
local function negate(low, high)
  return (TWO_32 - low) % TWO_32, (TWO_32 - high - (low > 0 and 1 or 0)) % TWO_32
end

---@param digits string
---@return integer low
---@return integer high Of the size, without its sign. It is 2^32 or more if that does not fit in 64 bits.
local function parse(digits)
  local low, high = 0, 0
  for digit in digits:gmatch("%d") do
    low = low * 10 + tonumber(digit)
    low, high = low % TWO_32, high * 10 + floor(low / TWO_32)
  end
  return low, high
end

function numbers.split(long)
  if type(long) == "number" then
    return long % TWO_32, floor(long / TWO_32) % TWO_32
  elseif long:find("^%-") then
    return negate(parse(long))
  end
  return parse(long)
end

---@param low integer
---@param high integer
---@return string digits Of a number with more than six.
local function toDecimal(low, high)
  local rest = high % 1e6 * TWO_32 + low
  return format("%.0f%06.0f", floor(high / 1e6) * TWO_32 + floor(rest / 1e6), rest % 1e6)
end

function numbers.join(low, high, unsigned)
  local isNegative = high >= TWO_31 and not unsigned
  local value = (isNegative and high - TWO_32 or high) * TWO_32 + low
  if value < TWO_53 and value > -TWO_53 then
    return value
  end
  return isNegative and "-" .. toDecimal(negate(low, high)) or toDecimal(low, high)
end

function numbers.fromDecimal(digits)
  local low, high = numbers.split(digits)
  return numbers.join(low, high, not digits:find("^%-"))
end

-- Each integer has one form. A number of 2^53 or more is refused, since it may have been rounded.
function numbers.asLong(value, unsigned)
  if type(value) == "number" then
    return value == floor(value) and value < TWO_53 and value > -TWO_53 and value or nil
  elseif type(value) ~= "string" or #value > 20 or not value:find("^%-?%d+$") then
    return nil
  end
  local low, high = numbers.split(value)
  return numbers.join(low, high % TWO_32, unsigned and not value:find("^%-")) == value and value or nil
end

---The fields of an IEEE 754 number, with its fraction not yet rounded.
---@param value number
---@param fractionBits integer
---@param bias integer
---@return integer sign 0 or 1.
---@return integer exponent With the bias.
---@return number fraction
local function fieldsOf(value, fractionBits, bias)
  local sign, unit = 0, POWERS[ONE + fractionBits]
  if value < 0 or value == 0 and 1 / value < 0 then
    sign, value = 1, -value
  end
  if value ~= value or value == huge then
    return sign, 2 * bias + 1, value == huge and 0 or unit / 2
  elseif value < POWERS[ONE + 1 - bias] then
    return sign, 0, value / POWERS[ONE + 1 - bias] * unit
  end
  -- The logarithm may be off by one beside a power of two.
  local exponent = floor(log(value) / LOG_2)
  if value < POWERS[ONE + exponent] then
    exponent = exponent - 1
  elseif value >= POWERS[ONE + exponent + 1] then
    exponent = exponent + 1
  end
  return sign, exponent + bias, (value / POWERS[ONE + exponent] - 1) * unit
end

---@param sign integer
---@param exponent integer
---@param fraction integer
---@param fractionBits integer
---@param bias integer
---@return number
local function fromFields(sign, exponent, fraction, fractionBits, bias)
  local value
  if exponent > 2 * bias then
    value = fraction == 0 and huge or NAN
  elseif exponent > 0 then
    value = (1 + fraction / POWERS[ONE + fractionBits]) * POWERS[ONE + exponent - bias]
  elseif fraction > 0 then
    value = fraction * POWERS[ONE + 1 - bias - fractionBits]
  else
    return sign == 0 and 0 or NEGATIVE_ZERO
  end
  return sign == 0 and value or -value
end

---@param word integer
---@return string
local function packWord(word)
  return char(word % 256, floor(word / 2 ^ 8) % 256, floor(word / 2 ^ 16) % 256, floor(word / 2 ^ 24))
end

function numbers.packFloat(value)
  local sign, exponent, fraction = fieldsOf(value, 23, 127)
  local rounded = floor(fraction + 0.5)
  -- A tie goes to the even neighbour. A fraction that rounds up to 1 carries into the exponent.
  if rounded - fraction == 0.5 then
    rounded = rounded - rounded % 2
  end
  return packWord(sign * 2 ^ 31 + exponent * 2 ^ 23 + rounded)
end

---@param value number
---@return integer low
---@return integer high
local function wordsOf(value)
  local sign, exponent, fraction = fieldsOf(value, 52, 1023)
  return fraction % TWO_32, sign * 2 ^ 31 + exponent * 2 ^ 20 + floor(fraction / TWO_32)
end

function numbers.packDouble(value)
  local low, high = wordsOf(value)
  return packWord(low) .. packWord(high)
end

function numbers.unpackFloat(bytes, position)
  local a, b, c, d = byte(bytes, position, position + 3)
  return fromFields(floor(d / 128), d % 128 * 2 + floor(c / 128), (c % 128 * 256 + b) * 256 + a, 23, 127)
end

function numbers.unpackDouble(bytes, position)
  local a, b, c, d, e, f, g, h = byte(bytes, position, position + 7)
  local fraction = (((((g % 16 * 256 + f) * 256 + e) * 256 + d) * 256 + c) * 256 + b) * 256 + a
  return fromFields(floor(h / 128), h % 128 * 16 + floor(g / 16), fraction, 52, 1023)
end

-- A key that is a string has the hash of a string, for which its low bits stand in.
function numbers.hashOf(key)
  return type(key) == "number" and key or (numbers.split(key))
end

-- Lua 5.1 adds the two words of the double. LuaJIT mixes them, as it does on x64.
function numbers.bucketOf(hash, buckets)
  local low, high = wordsOf(hash)
  if not version.jit then
    return (low + high) % TWO_32 % (buckets - 1)
  end
  local bxor, rol = bit.bxor, bit.rol
  low, high = bxor(low, high * 2), rol(high * 2, 14)
  low = low - high
  return (bxor(rol(high, 5), low) - rol(low, 13)) % buckets
end

return numbers
