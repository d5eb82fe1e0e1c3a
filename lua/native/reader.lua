-- The codec's `Reader` over Lua strings; src/core/codec/adapter.ts describes each function.

local byte, sub, unpack = string.byte, string.sub, string.unpack

local END_OF_INPUT, MALFORMED = -1, -2

---@return table
return function()
  ---`at` counts the bytes that have been read.
  local input, size, at = "", 0, 0

  local reader = {}

  ---@return integer
  local function varint()
    local first, second = byte(input, at + 1, at + 2)
    if first and first < 128 then
      at = at + 1
      return first
    elseif second and second < 128 then
      at = at + 2
      return first - 128 | second << 7
    elseif second then
      local value = first - 128 | second - 128 << 7
      for index = 2, 9 do
        local part = byte(input, at + index + 1)
        if not part then
          break
        elseif part < 128 then
          at = at + index + 1
          return value | part << 7 * index
        end
        value = value | part - 128 << 7 * index
      end
    end
    at = size + 1
    return 0
  end
  reader.varint64 = varint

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
    local tag = varint()
    return tag >> 32 == 0 and at <= limit and tag or MALFORMED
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
    local low = varint() & 0xffffffff
    return (unsigned or low < 0x80000000) and low or low - 0x100000000
  end

  ---@return integer
  function reader.zigzag()
    local low = varint() & 0xffffffff
    return low >> 1 ~ -(low & 1)
  end

  ---@return integer
  function reader.zigzag64()
    local value = varint()
    return value >> 1 ~ -(value & 1)
  end

  ---@return boolean
  function reader.bool()
    return varint() ~= 0
  end

  ---@param format string
  ---@param width integer
  ---@return fun(): number
  local function unpacking(format, width)
    return function()
      at = at + width
      return at <= size and unpack(format, input, at - width + 1) or 0
    end
  end
  reader.fixed64, reader.float, reader.double = unpacking("<i8", 8), unpacking("<f", 4), unpacking("<d", 8)

  local unsigned32, signed32 = unpacking("<I4", 4), unpacking("<i4", 4)

  ---@param unsigned boolean
  ---@return number
  function reader.fixed32(unsigned)
    return unsigned and unsigned32() or signed32()
  end

  ---@return integer
  function reader.length()
    local length = varint()
    if length < 0 or length > size - at then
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
