-- The codec's adapter for plain Lua values; src/core/codec/adapter.ts describes each function.

local newReader = require("tidewire.native.reader")
local newWriter = require("tidewire.native.writer")
local numbers = require("tidewire.native.numbers")

local getmetatable, setmetatable, next, pairs, type = getmetatable, setmetatable, next, pairs, type
local utf8Length = utf8.len

local NOT_TEXT, NOT_UTF8 = -1, -2
local LONGEST_QUOTED = 40

---@generic T
---@param value T
---@return T
local function same(value)
  return value
end

---@param wanted type
---@return fun(value: any): any
local function only(wanted)
  return function(value)
    if type(value) == wanted then
      return value
    end
    return nil
  end
end

---@param value any
---@return boolean
local function isTable(value)
  return type(value) == "table"
end

---@param container table
---@param key any
---@return any
local function get(container, key)
  return container[key]
end

---@param container table
---@param key any
---@param value any
local function set(container, key, value)
  container[key] = value
end

---@return table
local function newTable()
  return {}
end

---@param container table|string
---@return integer
local function length(container)
  return #container
end

---@param character string
---@return string
local function escape(character)
  return ("\\%03d"):format(character:byte())
end

---The start of some text, fit for one line of a log. src/core/js/quote.ts does the same.
---@param text string
---@return string
local function quote(text)
  if not utf8Length(text) then
    return '"' .. text:sub(1, LONGEST_QUOTED):gsub("[^ !#-[%]^-~]", escape) .. '"'
  end
  local cut = utf8.offset(text, LONGEST_QUOTED + 1) or #text + 1
  return '"' .. text:sub(1, cut - 1):gsub("[^ !#-[%]^-~\128-\255]", escape) .. '"'
end

---@param value any
---@return string
local function describe(value)
  local kind = type(value)
  if kind == "string" then
    return quote(value)
  end
  return (kind == "number" or kind == "boolean") and tostring(value) or "a " .. kind
end

local tools = {
  newWriter = newWriter,
  newReader = newReader,
  size = length,
  areEqual = rawequal,
  keep = same,
  fromText = same,
  toText = same,
}

---@param hex string
---@return string
function tools.fromHex(hex)
  return (hex:gsub("..", function(pair)
    return string.char(tonumber(pair, 16))
  end))
end

local source = {
  writer = newWriter(),
  firstIndex = 1,
  describe = describe,
  identity = same,
  isMessage = isTable,
  isMap = isTable,
  field = get,
  ownField = rawget,
  asNumber = only("number"),
  asLong = numbers.asLong,
  asBoolean = only("boolean"),
  asName = only("string"),
  asBytes = only("string"),
}

---@param message table
---@param messageType { name: string }
---@return boolean
function source.inheritsDefaults(message, messageType)
  local metatable = getmetatable(message)
  return type(metatable) == "table" and metatable.messageType == messageType.name
end

---@param message table
---@param count integer
---@return boolean
function source.hasOnly(message, count)
  for _ in next, message do
    count = count - 1
  end
  -- A field that came through `__index` would make up for a wrong key in the count.
  return count == 0 and getmetatable(message) == nil
end

---@param message table
---@return string[]
function source.keys(message)
  local keys = {}
  for key in pairs(message) do
    keys[#keys + 1] = type(key) == "string" and utf8Length(key) and key or "[" .. describe(key) .. "]"
  end
  return keys
end

---@param value any
---@return integer?
function source.listSize(value)
  if type(value) ~= "table" then
    return nil
  end
  local metatable = getmetatable(value)
  if type(metatable) == "table" and metatable.__len then
    -- On Lua 5.1 and LuaJIT, `#` does not call a table's `__len`.
    return metatable.__len(value)
  end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
  end
  -- A protected metatable hides its `__len`.
  return metatable == nil and count or math.max(count, #value)
end

---@param list table
---@param index integer
---@return any
function source.item(list, index)
  return list[index + 1]
end

---@param map table
---@param visit fun(key: any, value: any): boolean
---@return boolean
function source.everyEntry(map, visit)
  for key, value in pairs(map) do
    if not visit(key, value) then
      return false
    end
  end
  return true
end

local delimited = source.writer.delimited

---@param tag integer
---@param value any
---@param evenIfEmpty boolean
---@return integer
function source.writeText(tag, value, evenIfEmpty)
  if type(value) ~= "string" then
    return NOT_TEXT
  elseif value == "" and not evenIfEmpty then
    return 0
  end
  return utf8Length(value) and delimited(tag, value) or NOT_UTF8
end

local sink = {
  reader = newReader(),
  newList = newTable,
  newMap = newTable,
  getField = get,
  getName = get,
  setField = set,
  clearField = set,
  setEntry = set,
  hashOf = numbers.hashOf,
  bucketOf = numbers.bucketOf,
  listLength = length,
  fromInteger = same,
  fromLong = same,
  fromDecimal = numbers.fromDecimal,
  fromBoolean = same,
  fromName = same,
  fromBytes = same,
}

---A constructor reserves room for its keys even when they are nil, and growing a table is slow.
---@param messageType { keys: string[] }
---@return table
function sink.newMessage(messageType)
  local keys = #messageType.keys
  if keys > 4 then
    return { a = nil, b = nil, c = nil, d = nil, e = nil }
  end
  return keys > 2 and { a = nil, b = nil, c = nil } or { a = nil, b = nil }
end

---The metatable that holds each message type's defaults.
---@type table<table, table>
local metatables = setmetatable({}, { __mode = "k" })

---@param messageType { name: string, keys: string[] }
---@param makeDefaults fun(messageType: table): table
---@return table
function sink.newMessageWithDefaults(messageType, makeDefaults)
  local metatable = metatables[messageType]
  if not metatable then
    metatable = { __index = makeDefaults(messageType), messageType = messageType.name }
    metatables[messageType] = metatable
  end
  return setmetatable(sink.newMessage(messageType), metatable)
end

---@param list table
---@param index integer
---@param value any
function sink.setItem(list, index, value)
  list[index + 1] = value
end

---@generic T
---@param fresh T
---@return T
function sink.replace(_, fresh)
  return fresh
end

---@param value number
---@return number
function sink.fromFloat(value)
  return value * 1.0
end

local slice, readLength = sink.reader.slice, sink.reader.length

---@return string?
function sink.readText()
  local text = slice(readLength())
  return utf8Length(text) and text or nil
end

return { tools = tools, source = source, sink = sink }
