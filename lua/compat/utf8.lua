-- The calls of `utf8` that the library makes, for Lua 5.1 and LuaJIT.

local byte, char, floor = string.byte, string.char, math.floor

-- A pattern cannot hold a zero byte here, so the first set names what a character does not start with.
local utf8 = { charpattern = "[^\128-\193\254\255][\128-\191]*" }

---@param value? integer
---@return boolean
local function isContinuation(value)
  return value ~= nil and value >= 0x80 and value <= 0xBF
end

---The size of a character of several bytes, by table 3-7 of the Unicode standard.
---@param text string
---@param at integer
---@return integer? size Nil if the bytes are no character.
local function sizeAt(text, at)
  local first, second, third, fourth = byte(text, at, at + 3)
  if first < 0xC2 or first > 0xF4 or not isContinuation(second) then
    return nil
  elseif first < 0xE0 then
    return 2
  elseif first == 0xE0 and second < 0xA0 or first == 0xED and second > 0x9F or not isContinuation(third) then
    return nil
  elseif first < 0xF0 then
    return 3
  elseif first == 0xF0 and second < 0x90 or first == 0xF4 and second > 0x8F or not isContinuation(fourth) then
    return nil
  end
  return 4
end

---@param text string
---@return integer? length
---@return integer? badByte
function utf8.len(text)
  local at, size, length = 1, #text, 0
  while at <= size do
    local step = byte(text, at) < 0x80 and 1 or sizeAt(text, at)
    if not step then
      return nil, at
    end
    at, length = at + step, length + 1
  end
  return length
end

---@param code integer
---@return string
function utf8.char(code)
  if code < 0x80 then
    return char(code)
  end
  local rest, room = "", 0x40
  repeat
    rest, code, room = char(0x80 + code % 0x40) .. rest, floor(code / 0x40), room / 2
  until code < room
  return char(0x100 - 2 * room + code) .. rest
end

---@param text string
---@param count integer Not negative. With 0, the result is the start of the character that has the byte `at`.
---@param at? integer
---@return integer? position
function utf8.offset(text, count, at)
  at = at or 1
  while count == 0 and at > 1 and isContinuation(byte(text, at)) do
    at = at - 1
  end
  for _ = 2, count do
    if at > #text then
      return nil
    end
    repeat
      at = at + 1
    until not isContinuation(byte(text, at))
  end
  return at
end

return utf8
