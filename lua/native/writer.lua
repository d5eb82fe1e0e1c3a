-- The codec's `Writer` over Lua strings; src/core/codec/adapter.ts describes each function.

local numbers = require("tidewire.native.numbers")

local char, concat, floor, split, type = string.char, table.concat, math.floor, numbers.split, type

---Below this, a quotient is exact on every Lua.
local TWO_53 = 0x20000000000000

---A longer result is not worth keeping alive for the sake of reusing the list of its pieces.
local MOST_KEPT_BYTES = 4096

---@type table<integer, string>
local ONE_BYTE = {}
for value = 0, 127 do
  ONE_BYTE[value] = char(value)
end

---The four bytes of a varint that has more to come.
---@param value integer Only its low 28 bits are used.
---@return string
local function encodeContinued(value)
  local a, b, c = value % 0x80, value % 0x4000, value % 0x200000
  return char(
    a + 128,
    (b - a) / 0x80 + 128,
    (c - b) / 0x4000 + 128,
    (value % 0x10000000 - c) / 0x200000 + 128
  )
end

---@param value integer Not negative, and below 2^53.
---@return string
local function encodeVarint(value)
  if value < 0x80 then
    return ONE_BYTE[value]
  end
  local a = value % 0x80
  if value < 0x4000 then
    return char(a + 128, (value - a) / 0x80)
  end
  local b = value % 0x4000
  if value < 0x200000 then
    return char(a + 128, (b - a) / 0x80 + 128, (value - b) / 0x4000)
  elseif value < 0x10000000 then
    local c = value % 0x200000
    return char(a + 128, (b - a) / 0x80 + 128, (c - b) / 0x4000 + 128, (value - c) / 0x200000)
  end
  return encodeContinued(value) .. encodeVarint(floor(value / 0x10000000))
end

---A varint of any 64 bits, from their two halves.
---@param low integer
---@param high integer
---@return string
local function encodeHalves(low, high)
  if high == 0 then
    return encodeVarint(low)
  end
  return encodeContinued(low) .. encodeVarint(high * 16 + floor(low / 0x10000000))
end

---@param value integer Only its low 32 bits are used.
---@return string
local function encodeFixed32(value)
  local a, b, c = value % 0x100, value % 0x10000, value % 0x1000000
  return char(a, (b - a) / 0x100, (c - b) / 0x10000, (value % 0x100000000 - c) / 0x1000000)
end

---@param value tidewire.Long
---@return string
local function encodeFixed64(value)
  local low, high = split(value)
  return encodeFixed32(low) .. encodeFixed32(high)
end

---@param value tidewire.Long
---@return string
local function encodeVarint64(value)
  if type(value) == "number" and value >= 0 and value < TWO_53 then
    return encodeVarint(value)
  end
  return encodeHalves(split(value))
end

---@param value tidewire.Long
---@return string
local function encodeZigzag64(value)
  local low, high = split(value)
  local sign = high >= 0x80000000 and 1 or 0
  if sign == 1 then
    low, high = 0xffffffff - low, 0xffffffff - high
  end
  return encodeHalves(low % 0x80000000 * 2 + sign, high * 2 + floor(low / 0x80000000))
end

---@type table<integer, string>
local TAGS = setmetatable({ [0] = "" }, {
  __index = function(tags, tag)
    tags[tag] = encodeVarint(tag)
    return tags[tag]
  end,
})

---@return table
return function()
  local pieces, count, size = {}, 0, 0
  ---For each open mark, the size when it began.
  local starts = {}

  local writer = {}

  local function reset()
    if size > MOST_KEPT_BYTES then
      pieces, starts = {}, {}
    end
    count, size = 0, 0
  end
  writer.reset = reset

  ---@return integer
  function writer.size()
    return size
  end

  ---@param tag integer
  ---@param bytes string
  local function add(tag, bytes)
    local head, at = TAGS[tag], count + 2
    pieces[at - 1], pieces[at] = head, bytes
    count, size = at, size + #head + #bytes
  end

  ---@param tag integer
  ---@param value integer
  function writer.varint(tag, value)
    local head, at = TAGS[tag], count + 2
    local bytes = value >= 0 and (ONE_BYTE[value] or encodeVarint(value)) or encodeHalves(split(value))
    pieces[at - 1], pieces[at] = head, bytes
    count, size = at, size + #head + #bytes
  end

  ---@param tag integer
  ---@param value integer
  function writer.zigzag(tag, value)
    add(tag, encodeVarint(value < 0 and -2 * value - 1 or 2 * value))
  end

  ---@param encode fun(value: any): string
  ---@return fun(tag: integer, value: any)
  local function writing(encode)
    return function(tag, value)
      local head, bytes, at = TAGS[tag], encode(value), count + 2
      pieces[at - 1], pieces[at] = head, bytes
      count, size = at, size + #head + #bytes
    end
  end
  writer.varint64, writer.zigzag64 = writing(encodeVarint64), writing(encodeZigzag64)
  writer.fixed32, writer.fixed64 = writing(encodeFixed32), writing(encodeFixed64)
  writer.float, writer.double = writing(numbers.packFloat), writing(numbers.packDouble)

  ---@param bytes string
  function writer.raw(bytes)
    count, size = count + 1, size + #bytes
    pieces[count] = bytes
  end

  ---@param tag integer
  ---@param bytes string
  ---@return integer size
  function writer.delimited(tag, bytes)
    local length = #bytes
    local head, prefix = TAGS[tag], ONE_BYTE[length] or encodeVarint(length)
    local at = count + 3
    pieces[at - 2], pieces[at - 1], pieces[at] = head, prefix, bytes
    count, size = at, size + #head + #prefix + length
    return size
  end

  ---@param tag integer
  ---@return integer mark
  function writer.begin(tag)
    local head = TAGS[tag]
    local mark = count + 2
    count, size = mark, size + #head
    pieces[mark - 1], pieces[mark], starts[mark] = head, "", size
    return mark
  end

  ---@param mark integer
  ---@return integer size
  writer["end"] = function(mark)
    local length = size - (starts[mark] or 0)
    local prefix = ONE_BYTE[length] or encodeVarint(length)
    pieces[mark], size = prefix, size + #prefix
    return size
  end

  ---@return string
  function writer.finish()
    local bytes = concat(pieces, "", 1, count)
    reset()
    return bytes
  end

  return writer
end
