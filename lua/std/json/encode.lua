local errors = require("tidewire.runtime.errors")
local marks = require("tidewire.std.json.marks")

errors.allowInterruption()

local find, format, gsub, match, utf8Length = string.find, string.format, string.gsub, string.match, utf8.len
local getRawMetatable, mathType = debug.getmetatable, math.type
local pairs, rawequal, tonumber, type = pairs, rawequal, tonumber, type

---Where all numbers are doubles, `table.concat` would round an integer from here on.
local LONG_INTEGER = 100000000000000

---The state of one call of `Json.Encode`.
---@class tidewire.JsonWriter: { [integer]: string }
---@field count integer
---@field path (string|integer)[] The key at each depth.
---@field isOpen table<table, true>
---@field labels table<string, string> A cache of quoted keys, since most keys come many times.
---@field indent? string

local OPTIONS = { Indent = "number" }
local MOST_STEPS = 20
local ESCAPES = {
  ['"'] = '\\"',
  ["\\"] = "\\\\",
  ["\b"] = "\\b",
  ["\f"] = "\\f",
  ["\n"] = "\\n",
  ["\r"] = "\\r",
  ["\t"] = "\\t",
}
for code = 0, 31 do
  ESCAPES[string.char(code)] = ESCAPES[string.char(code)] or format("\\u%04x", code)
end

---@param out tidewire.JsonWriter
---@param depth integer
---@param problem string
local function fail(out, depth, problem)
  local path = "value"
  for level = 1, math.min(depth, MOST_STEPS) do
    local key = out.path[level]
    path = path
      .. (
        match(key, "^[%a_][%w_]*$") and "." .. key or format(type(key) == "string" and "[%q]" or "[%s]", key)
      )
  end
  errors.raise(format("Json.Encode: %s%s %s", path, depth > MOST_STEPS and "..." or "", problem))
end

---@param text string
---@return string? quoted Nil unless it is UTF-8.
local function quote(text)
  if match(text, "^[#-[%]^-\127 !]*()") > #text then
    return '"' .. text .. '"'
  end
  return utf8Length(text) and '"' .. gsub(text, "[^#-[%]^-\255 !]", ESCAPES) .. '"'
end

---@param number number
---@return string
local function floatText(number)
  local text = format("%.15g", number)
  if tonumber(text) + 0.0 ~= number then
    text = format("%.16g", number)
    text = tonumber(text) + 0.0 == number and text or format("%.17g", number)
  end
  if find(text, ".", 1, true) then
    return text
  end
  -- An engine's locale may have a decimal comma.
  return match(text, "^-?%d+$") and text .. ".0" or (gsub(text, ",", "."))
end

---@param out tidewire.JsonWriter
---@param container table
---@param depth integer
---@return integer length
---@return string[]? names An object's keys, in order. Nil for a list.
---@return table values
local function entriesOf(out, container, depth)
  local metatable = getRawMetatable(container)
  local mark = metatable and rawget(metatable, "__jsontype")
  local copy = metatable and (mark == "object" or rawget(metatable, "__pairs")) and {}
  local names, count, last = nil, 0, 0
  for given, value in pairs(container) do
    local key, kind = given, type(given)
    if kind ~= "string" and mathType(key) ~= "integer" then
      fail(out, depth, "has a key that is a " .. (mathType(key) or kind))
    elseif kind == "string" or mark == "object" then
      key, names = kind == "string" and key or tostring(key), names or {}
      names[#names + 1] = key
    else
      last = key < 1 and math.maxinteger or key > last and key or last
    end
    if copy then
      if copy[key] ~= nil then
        fail(out, depth, format("has the key %s twice", key))
      end
      copy[key] = value
    end
    count = count + 1
  end
  if names and (#names < count or mark == "array") then
    fail(out, depth, "is a list with named fields; Json.Object(t) writes integer keys as names")
  elseif not names and last ~= count then
    fail(out, depth, "is a sparse list; fill it with Json.Null, or write its keys with Json.Object(t)")
  elseif names then
    table.sort(names)
  end
  return count, names or count == 0 and mark ~= "array" and {} or nil, copy or container
end

local write

---@param out tidewire.JsonWriter
---@param prefix string
---@param container table
---@param depth integer
local function writeTable(out, prefix, container, depth)
  if out.isOpen[container] then
    fail(out, depth, "contains itself")
  elseif depth == marks.DEEPEST then
    fail(out, depth, format("has more than %d levels", depth))
  end
  out.isOpen[container] = true
  local length, names, values = entriesOf(out, container, depth)
  local closing = out.indent and length > 0 and "\n" .. out.indent:rep(depth) or ""
  local margin = closing ~= "" and closing .. out.indent or ""
  local before, between, labels = prefix .. (names and "{" or "[") .. margin, "," .. margin, out.labels
  for index = 1, length do
    local key = names and names[index] or index
    if names and not labels[key] then
      local label = quote(key) or fail(out, depth, "has a key that is not UTF-8")
      labels[key] = label .. (out.indent and ": " or ":")
    end
    out.path[depth + 1] = key
    write(out, names and before .. labels[key] or before, values[key], depth + 1)
    before = between
  end
  out.count, out.isOpen[container] = out.count + 1, nil
  out[out.count] = (length == 0 and before or closing) .. (names and "}" or "]")
end

---@param out tidewire.JsonWriter
---@param prefix string The punctuation and key that come before the value.
---@param value any
---@param depth integer
function write(out, prefix, value, depth)
  local kind, text = mathType(value) or type(value), value
  if kind == "string" then
    text = quote(value) or fail(out, depth, "is not UTF-8")
  elseif kind == "float" then
    text = value - value == 0 and floatText(value)
      or fail(out, depth, value == value and "is infinite" or "is NaN")
  elseif kind == "boolean" then
    text = value and "true" or "false"
  elseif value == nil or rawequal(value, marks.NULL) then
    text = "null"
  elseif kind == "table" then
    return writeTable(out, prefix, value, depth)
  elseif kind ~= "integer" then
    fail(out, depth, "is a " .. kind)
  elseif value >= LONG_INTEGER or value <= -LONG_INTEGER then
    text = tostring(value)
  end
  local count = out.count + 2
  out[count - 1] = prefix
  out.count, out[count] = count, text
end

---@param value any
---@param options? { Indent?: integer }
---@return string
return function(value, options)
  local out = { count = 0, path = {}, isOpen = {}, labels = {} }
  if options then
    errors.expectOptions(options, OPTIONS, "Json.Encode")
    local spaces = options.Indent or 0
    if mathType(spaces) ~= "integer" or spaces < 0 or spaces > 10 then
      errors.raise("Indent must be an integer from 0 to 10")
    end
    out.indent = spaces > 0 and (" "):rep(spaces) or nil
  end
  write(out, "", value, 0)
  return table.concat(out)
end
