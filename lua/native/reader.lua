-- The codec's `Reader` over Lua strings; src/core/codec/adapter.ts describes each function.

local numbers = require("tidewire.native.numbers")

local byte, floor, join, sub = string.byte, math.floor, numbers.join, string.sub

local END_OF_INPUT, MALFORMED = -1, -2
local TWO_31, TWO_32 = 0x80000000, 0x100000000

---The value of each zigzag varint of one byte. Most differences between poses are so small.
---@type table<integer, integer>
local ZIGZAG = {}
for value = 0, 63 do
  ZIGZAG[2 * value], ZIGZAG[2 * value + 1] = value, -value - 1
end

---@return table
return function()
  ---`at` counts the bytes that have been read.
  local input, size, at = "", 0, 0

  local reader = {}

  ---@return integer low
  ---@return integer high
  local function varint()
    local a, b = byte(input, at + 1, at + 2)
    if a and a < 128 then
      at = at + 1
      return a, 0
    elseif b and b < 128 then
      at = at + 2
      return a - 128 + b * 0x80, 0
    end
    local c, d, e = byte(input, at + 3, at + 5)
    if c and c < 128 then
      at = at + 3
      return a - 128 + (b - 128) * 0x80 + c * 0x4000, 0
    elseif d then
      local low = a - 128 + (b - 128) * 0x80 + (c - 128) * 0x4000 + d % 128 * 0x200000
      if d < 128 then
        at = at + 4
        return low, 0
      elseif e then
        -- The fifth byte has four bits of the low half, and three of the high half.
        local high, weight, part, stop = floor(e % 128 / 16), 8, e, at + 5
        while part and part >= 128 and stop < at + 10 do
          stop = stop + 1
          part = byte(input, stop)
          high, weight = high + (part or 0) % 128 * weight, weight * 128
        end
        if part and part < 128 then
          at = stop
          return low + e % 16 * 0x10000000, high % TWO_32
        end
      end
    end
    at = size + 1
    return 0, 0
  end

  ---@param unsigned boolean
  ---@return tidewire.Long
  function reader.varint64(unsigned)
    local low, high = varint()
    return high == 0 and low or join(low, high, unsigned)
  end

  ---@param bytes string
  ---@return integer
  function reader.open(bytes)
    input, size, at = bytes, #bytes, 0
    return size
  end

  ---@return integer
  function reader.position()
    return at
  end

  ---@param limit integer
  ---@return integer
  local function readTag(limit)
    if at >= limit then
      return at == limit and END_OF_INPUT or MALFORMED
    end
    local first = byte(input, at + 1)
    if first and first < 128 then
      at = at + 1
      return first
    end
    local tag, high = varint()
    return high == 0 and at <= limit and tag or MALFORMED
  end
  reader.tag = readTag

  ---@param tag integer
  ---@param limit integer
  ---@return boolean
  function reader.takeTag(tag, limit)
    local before = at
    if readTag(limit) == tag then
      return true
    end
    at = before
    return false
  end

  ---@param unsigned boolean
  ---@return integer
  function reader.varint(unsigned)
    local low = varint()
    return (unsigned or low < TWO_31) and low or low - TWO_32
  end

  ---@return integer
  function reader.zigzag()
    local low = varint()
    return ZIGZAG[low] or floor((low % 2 == 0 and low or -low) / 2)
  end

  ---@return tidewire.Long
  function reader.zigzag64()
    local low, high = varint()
    local isNegative = low % 2 == 1
    low, high = floor(low / 2) + high % 2 * TWO_31, floor(high / 2)
    return isNegative and join(TWO_32 - 1 - low, TWO_32 - 1 - high) or join(low, high)
  end

  ---@return boolean
  function reader.bool()
    local low, high = varint()
    return low ~= 0 or high ~= 0
  end

  ---@param unpack fun(bytes: string, position: integer): number
  ---@param width integer
  ---@return fun(): number
  local function unpacking(unpack, width)
    return function()
      at = at + width
      return at <= size and unpack(input, at - width + 1) or 0
    end
  end
  reader.float, reader.double = unpacking(numbers.unpackFloat, 4), unpacking(numbers.unpackDouble, 8)

  ---@param unsigned boolean
  ---@return integer
  local function fixed32(unsigned)
    local a, b, c, d = byte(input, at + 1, at + 4)
    local value = d and ((d * 256 + c) * 256 + b) * 256 + a or 0
    at = at + 4
    return (unsigned or value < TWO_31) and value or value - TWO_32
  end
  reader.fixed32 = fixed32

  ---@param unsigned boolean
  ---@return tidewire.Long
  function reader.fixed64(unsigned)
    local low = fixed32(true)
    return join(low, fixed32(true), unsigned)
  end

  ---@return integer
  function reader.length()
    local length, high = varint()
    if high ~= 0 or length > size - at then
      at = size + 1
      return at
    end
    return at + length
  end

  ---@param position integer
  function reader.skipTo(position)
    at = position
  end

  ---@param limit integer
  ---@return string
  function reader.slice(limit)
    local from = at
    if from >= limit then
      return ""
    end
    at = limit
    return sub(input, from + 1, limit)
  end

  return reader
end
