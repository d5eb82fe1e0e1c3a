-- `Cast` from proto/bench.proto, written out by hand for speed. It makes the checks that tidewire makes:
-- types, ranges, UTF-8, unknown keys, the bounds of the input and the limit on size.

local byte, char, sub, pack, unpack = string.byte, string.char, string.sub, string.pack, string.unpack
local mathType, tointeger, huge, utf8Length = math.type, math.tointeger, math.huge, utf8.len
local error, next, type = error, next, type

local MOST_BYTES = 256 * 1024
local FLOAT_OVERFLOW = 3.4028235677973366e38
local MALFORMED = "the bytes are cut short, or are not protobuf"

local STANCE_NUMBERS = { STANDING = 0, RUNNING = 1, FLYING = 2 }
local STANCE_NAMES = { [0] = "STANDING", "RUNNING", "FLYING" }
local CAST_KEYS =
  { skill = true, target = true, label = true, charged = true, stance = true, position = true }
local POSITION_KEYS = { x = true, y = true, z = true }

---@param value integer
---@return string
local function varint(value)
  if value >> 7 == 0 then
    return char(value)
  elseif value >> 14 == 0 then
    return char(value & 127 | 128, value >> 7)
  elseif value >> 21 == 0 then
    return char(value & 127 | 128, value >> 7 & 127 | 128, value >> 14)
  end
  return char(value & 127 | 128, value >> 7 & 127 | 128, value >> 14 & 127 | 128) .. varint(value >> 21)
end

---@param message any
---@param keys table<string, true>
---@param path string
local function checkKeys(message, keys, path)
  if type(message) ~= "table" then
    error(path .. ": expected a table")
  end
  for key in next, message do
    if not keys[key] then
      error(path .. " has no field " .. tostring(key))
    end
  end
end

---@param value any
---@param min integer
---@param max integer
---@param path string
---@return integer
local function checkInteger(value, min, max, path)
  local kind = mathType(value)
  local integer = kind == "integer" and value or kind and tointeger(value)
  if not integer or integer < min or integer > max then
    error(path .. ": expected an integer in range")
  end
  return integer
end

---@param tag integer
---@param value any
---@param path string
---@return string
local function floatField(tag, value, path)
  if value == nil then
    return ""
  elseif type(value) ~= "number" then
    error(path .. ": expected a number")
  elseif (value >= FLOAT_OVERFLOW or value <= -FLOAT_OVERFLOW) and value ~= huge and value ~= -huge then
    error(path .. ": expected a number that fits a float")
  end
  return (value ~= 0 or 1 / value < 0) and pack("<Bf", tag, value) or ""
end

---@param position any
---@return string
local function encodePosition(position)
  checkKeys(position, POSITION_KEYS, "Cast.position")
  return floatField(13, position.x, "Cast.position.x")
    .. floatField(21, position.y, "Cast.position.y")
    .. floatField(29, position.z, "Cast.position.z")
end

---@param cast any
---@return string
local function encode(cast)
  checkKeys(cast, CAST_KEYS, "Cast")
  local skill, target, label, charged, stance, position = "", "", "", "", "", ""

  local value = cast.skill
  if value ~= nil and value ~= 0 then
    skill = "\8" .. varint(checkInteger(value, -0x80000000, 0x7fffffff, "Cast.skill"))
  end
  value = cast.target
  if value ~= nil and value ~= 0 then
    target = "\16" .. varint(checkInteger(value, 1 << 63, ~(1 << 63), "Cast.target"))
  end
  value = cast.label
  if value ~= nil and value ~= "" then
    if type(value) ~= "string" or not utf8Length(value) then
      error("Cast.label: expected UTF-8 text")
    end
    label = "\26" .. varint(#value) .. value
  end
  value = cast.charged
  if value == true then
    charged = "\32\1"
  elseif value then
    error("Cast.charged: expected true or false")
  end
  value = cast.stance
  if value ~= nil then
    value = STANCE_NUMBERS[value] or checkInteger(value, -0x80000000, 0x7fffffff, "Cast.stance")
    stance = value ~= 0 and "\40" .. varint(value) or ""
  end
  value = cast.position
  if value ~= nil then
    value = encodePosition(value)
    position = "\50" .. varint(#value) .. value
  end

  local bytes = skill .. target .. label .. charged .. stance .. position
  if #bytes > MOST_BYTES then
    error("Cast is too large")
  end
  return bytes
end

---@param bytes string
---@param at integer
---@param last integer
---@return integer value
---@return integer next
local function readVarint(bytes, at, last)
  local value, shift = 0, 0
  while at <= last and shift < 70 do
    local part = byte(bytes, at)
    if part < 128 then
      return value | part << shift, at + 1
    end
    value, shift, at = value | (part & 127) << shift, shift + 7, at + 1
  end
  error(MALFORMED)
end

---@param bytes string
---@param at integer
---@param last integer
---@return integer first
---@return integer last
local function readSpan(bytes, at, last)
  local length, first = readVarint(bytes, at, last)
  if length < 0 or length > last - first + 1 then
    error(MALFORMED)
  end
  return first, first + length - 1
end

---@param bytes string
---@param at integer
---@param last integer
---@param tag integer
---@return integer next
local function skip(bytes, at, last, tag)
  local wireType = tag >= 8 and tag >> 32 == 0 and tag & 7
  if wireType == 0 then
    return (select(2, readVarint(bytes, at, last)))
  elseif wireType == 2 then
    return select(2, readSpan(bytes, at, last)) + 1
  end
  local width = wireType == 1 and 8 or wireType == 5 and 4
  if not width or at + width - 1 > last then
    error(MALFORMED)
  end
  return at + width
end

---@param bytes string
---@param at integer
---@param last integer
---@param position table
---@return table
local function decodePosition(bytes, at, last, position)
  while at <= last do
    local tag = byte(bytes, at)
    if tag < 128 then
      at = at + 1
    else
      tag, at = readVarint(bytes, at, last)
    end
    local fits = at + 3 <= last
    if tag == 13 and fits then
      position.x, at = unpack("<f", bytes, at)
    elseif tag == 21 and fits then
      position.y, at = unpack("<f", bytes, at)
    elseif tag == 29 and fits then
      position.z, at = unpack("<f", bytes, at)
    else
      at = skip(bytes, at, last, tag)
    end
  end
  return position
end

---@param bytes string
---@return table
local function decode(bytes)
  local at, last = 1, #bytes
  if last > MOST_BYTES then
    error("Cast is too large")
  end
  local cast = { skill = 0, target = 0, label = "", charged = false, stance = "STANDING", position = nil }
  while at <= last do
    local tag = byte(bytes, at)
    local value
    if tag < 128 then
      at = at + 1
    else
      tag, at = readVarint(bytes, at, last)
    end
    if tag == 8 then
      value, at = readVarint(bytes, at, last)
      cast.skill = (value & 0xffffffff ~ 0x80000000) - 0x80000000
    elseif tag == 16 then
      cast.target, at = readVarint(bytes, at, last)
    elseif tag == 26 then
      local from, to = readSpan(bytes, at, last)
      value, at = sub(bytes, from, to), to + 1
      cast.label = utf8Length(value) and value or error("Cast.label: this string is not valid UTF-8")
    elseif tag == 32 then
      value, at = readVarint(bytes, at, last)
      cast.charged = value ~= 0
    elseif tag == 40 then
      value, at = readVarint(bytes, at, last)
      value = (value & 0xffffffff ~ 0x80000000) - 0x80000000
      cast.stance = STANCE_NAMES[value] or value
    elseif tag == 50 then
      local from, to = readSpan(bytes, at, last)
      cast.position, at =
        decodePosition(bytes, from, to, cast.position or { x = 0.0, y = 0.0, z = 0.0 }), to + 1
    else
      at = skip(bytes, at, last, tag)
    end
  end
  return cast
end

return { encode = encode, decode = decode }
