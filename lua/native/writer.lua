-- The codec's `Writer` over Lua strings; src/core/codec/adapter.ts describes each function.

local char, pack, concat = string.char, string.pack, table.concat

---A longer result is not worth keeping alive for the sake of reusing the list of its pieces.
local MOST_KEPT_BYTES = 4096

---@type table<integer, string>
local ONE_BYTE = {}
for value = 0, 127 do
  ONE_BYTE[value] = char(value)
end

---@param value integer
---@return string
local function encodeVarint(value)
  if value >> 7 == 0 then
    return ONE_BYTE[value]
  elseif value >> 14 == 0 then
    return char(value & 127 | 128, value >> 7)
  elseif value >> 21 == 0 then
    return char(value & 127 | 128, value >> 7 & 127 | 128, value >> 14)
  elseif value >> 28 == 0 then
    return char(value & 127 | 128, value >> 7 & 127 | 128, value >> 14 & 127 | 128, value >> 21)
  end
  return char(value & 127 | 128, value >> 7 & 127 | 128, value >> 14 & 127 | 128, value >> 21 & 127 | 128)
    .. encodeVarint(value >> 28)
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
  ---@param value integer
  local function varint(tag, value)
    local bytes = TAGS[tag] .. (ONE_BYTE[value] or encodeVarint(value))
    count, size = count + 1, size + #bytes
    pieces[count] = bytes
  end
  writer.varint, writer.varint64 = varint, varint

  ---@param tag integer
  ---@param value integer
  function writer.zigzag(tag, value)
    varint(tag, value < 0 and ~(value << 1) or value << 1)
  end
  writer.zigzag64 = writer.zigzag

  ---@param format string
  ---@return fun(tag: integer, value: number)
  local function packing(format)
    local withTag = "B" .. format
    return function(tag, value)
      local bytes = tag > 0 and tag < 128 and pack(withTag, tag, value) or TAGS[tag] .. pack(format, value)
      count, size = count + 1, size + #bytes
      pieces[count] = bytes
    end
  end
  writer.fixed64, writer.float, writer.double = packing("<i8"), packing("<f"), packing("<d")

  local unsigned32 = packing("<I4")

  ---@param tag integer
  ---@param value integer
  function writer.fixed32(tag, value)
    unsigned32(tag, value & 0xffffffff)
  end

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
