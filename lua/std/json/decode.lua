local errors = require("tidewire.runtime.errors")
local marks = require("tidewire.std.json.marks")
local version = require("tidewire.runtime.lua_version")

errors.allowInterruption()

local byte, match, sub = string.byte, string.match, string.sub
local setmetatable, tonumber, huge = setmetatable, tonumber, math.huge

local QUOTE, COMMA, MINUS, ZERO, NINE, COLON = byte('",-09:', 1, -1)
local OPEN_LIST, BACKSLASH, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT, SPACE = byte("[\\]{} ", 1, -1)
local ESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
---Any byte but a control character, a quote and a backslash.
local PLAIN = "[#-[%]^-\255 !]"
local PLAIN_KEY, PLAIN_TEXT = '^[ \n\r\t]*"(' .. PLAIN .. '*)": ?()', "^(" .. PLAIN .. "*)()"
local HAS_INTEGERS = version.number >= 503
local WORDS = { ["true"] = true, ["false"] = false, null = marks.NULL }

---@param text string
---@param at integer
---@param problem string
local function fail(text, at, problem)
  local line, lineStart = 1, 1
  for after in sub(text, 1, at - 1):gmatch("\n()") do
    line, lineStart = line + 1, after
  end
  local column = (utf8.len(sub(text, lineStart, at - 1)) or at - lineStart) + 1
  errors.raise(("Json.Decode: %s at line %d, column %d"):format(problem, line, column))
end

---@param text string
---@param at integer
---@param wanted string
local function unexpected(text, at, wanted)
  local found = match(sub(text, at, at + 19), "^%w+") or match(text, "^" .. utf8.charpattern, at)
  fail(text, at, ("expected %s, found %s"):format(wanted, found and ("%q"):format(found) or "the end"))
end

---@param text string
---@param at integer
---@return integer? first The next byte that is no space.
---@return integer at
local function peek(text, at)
  local first = byte(text, at)
  if first and first <= SPACE then
    at = match(text, "^[ \n\r\t]*()", at)
    first = byte(text, at)
  end
  return first, at
end

---@param text string
---@param at integer At the backslash.
---@return string, integer
local function readEscape(text, at)
  local plain = ESCAPES[sub(text, at + 1, at + 1)]
  if plain then
    return plain, at + 2
  end
  local code = tonumber(match(text, "^\\u(%x%x%x%x)", at) or fail(text, at, "an invalid escape"), 16)
  if code < 0xD800 or code > 0xDFFF then
    return utf8.char(code), at + 6
  end
  local low = code < 0xDC00 and match(text, "^\\u([dD][c-fC-F]%x%x)", at + 6)
    or fail(text, at, "half a surrogate pair")
  return utf8.char(0x10000 + (code - 0xD800) * 0x400 + tonumber(low, 16) - 0xDC00), at + 12
end

---@param text string
---@param start integer At the opening quote.
---@return string, integer
local function readString(text, start)
  local at, pieces, count = start + 1, nil, 0
  while true do
    local piece, stop = match(text, PLAIN_TEXT, at)
    local ending = byte(text, stop)
    if ending == QUOTE then
      return pieces and table.concat(pieces) .. piece or piece, stop + 1
    elseif ending ~= BACKSLASH then
      fail(
        text,
        ending and stop or start,
        ending and "a control character in a string" or "an unfinished string"
      )
    end
    pieces, count = pieces or {}, count + 2
    pieces[count - 1] = piece
    pieces[count], at = readEscape(text, stop)
  end
end

---@param numeral string
---@return boolean
local function isInt64(numeral)
  local sign, digits = match(numeral, "^(-?)(%d+)$")
  local limit = sign == "" and "9223372036854775807" or "9223372036854775808"
  return digits ~= nil and (#digits < #limit or #digits == #limit and digits <= limit)
end

---@param text string
---@param at integer
---@return number|string, integer
local function readNumber(text, at)
  -- `tonumber` knows the rest of the grammar, but also takes "01", "-.5" and "1.".
  local numeral, whole, fraction, stop = match(text, "^(-?(%d*)(%.?%d*)[%d.eE+-]*)()", at)
  local isLoose = whole == "" or fraction == "." or #whole > 1 and byte(whole) == ZERO
  local number = not isLoose and tonumber(numeral) or fail(text, at, "an invalid number")
  if number == huge or number == -huge then
    fail(text, at, "a number that is too large")
  elseif not HAS_INTEGERS and #whole > 15 and not math.tointeger(number) and isInt64(numeral) then
    -- A double would lose digits, so the integer stays a string, as it does in a message.
    return numeral, stop
  end
  return number, stop
end

---@param text string
---@param start integer
---@return string key
---@return integer afterColon
local function readKey(text, start)
  local first, at = peek(text, start)
  if first ~= QUOTE then
    unexpected(text, at, "a key in double quotes")
  end
  local key, after = readString(text, at)
  first, at = peek(text, after)
  if first ~= COLON then
    unexpected(text, at, '":"')
  end
  return key, at + 1
end

local readValue

---@param text string
---@param start integer After the opening bracket.
---@param depth integer
---@return table, integer
local function readList(text, start, depth)
  local list, count = setmetatable({}, marks.LIST), 0
  local first, at = peek(text, start)
  while first ~= CLOSE_LIST do
    count = count + 1
    list[count], at = readValue(text, at, depth)
    first, at = peek(text, at)
    if first == COMMA then
      at = at + 1
    elseif first ~= CLOSE_LIST then
      unexpected(text, at, '"," or "]"')
    end
  end
  return list, at + 1
end

---@param text string
---@param start integer After the opening brace.
---@param depth integer
---@return table, integer
local function readObject(text, start, depth)
  local object = {}
  local first, at = peek(text, start)
  while first ~= CLOSE_OBJECT do
    local key, after = match(text, PLAIN_KEY, at)
    if not key then
      key, after = readKey(text, at)
    end
    object[key], at = readValue(text, after, depth)
    first, at = peek(text, at)
    if first == COMMA then
      at = at + 1
    elseif first ~= CLOSE_OBJECT then
      unexpected(text, at, '"," or "}"')
    end
  end
  return object, at + 1
end

---@param text string
---@param start integer
---@param depth integer
---@return any value
---@return integer after
function readValue(text, start, depth)
  local first, at = peek(text, start)
  if first == QUOTE then
    return readString(text, at)
  elseif first == OPEN_LIST or first == OPEN_OBJECT then
    if depth == marks.DEEPEST then
      fail(text, at, ("more than %d levels"):format(depth))
    end
    return (first == OPEN_LIST and readList or readObject)(text, at + 1, depth + 1)
  elseif first and (first >= ZERO and first <= NINE or first == MINUS) then
    return readNumber(text, at)
  end
  local word, after = match(text, "^(%w*)()", at)
  if WORDS[word] == nil then
    unexpected(text, at, "a value")
  end
  return WORDS[word], after
end

---@param text string
---@return any
return function(text)
  errors.expect(text, "string", "Json.Decode's argument")
  text = sub(text, 1, 3) == "\239\187\191" and sub(text, 4) or text
  local isText, badByte = utf8.len(text)
  if not isText then
    fail(text, badByte --[[@as integer]], "invalid UTF-8")
  end
  local value, after = readValue(text, 1, 0)
  local extra, at = peek(text, after)
  if extra then
    unexpected(text, at, "the end")
  end
  return value
end
