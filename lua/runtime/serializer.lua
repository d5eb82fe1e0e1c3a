-- Carries a value from one room to another, exactly: integer keys, floats, bytes, vectors, and tables that are shared.
-- During a rolling restart the reader may be a later version, so a tag keeps its meaning.

local Vector = require("tidewire.std.vector").Vector
local errors = require("tidewire.runtime.errors")

errors.allowInterruption()

local byte, pack, unpack = string.byte, string.pack, string.unpack
local VECTOR = getmetatable(Vector())

---What follows the tag of an integer, a float and a string.
local LAYOUTS = { [byte("i")] = "<j", [byte("n")] = "<n", [byte("s")] = "<s4" }
local CONSTANTS = { [byte("T")] = true, [byte("F")] = false }
---A table is its number, in order of first mention; each one's entries follow the first value.
local TABLE_TAG, VECTOR_TAG = byte("tv", 1, 2)
local NIL = "-"
local NOT_CARRIED = { ["function"] = true, thread = true, userdata = true }

local serializer = {}

---@param value any
---@param name string
---@return string bytes
---@return string? problem The first part that cannot be carried. All such are left out.
function serializer.serialize(value, name)
  local parts, tables, numbers, parents, keys = {}, {}, {}, {}, {}
  local problem

  ---@return string
  local function pathOf(parent, key)
    local steps = {}
    while parent and #steps < 20 do
      table.insert(steps, 1, type(key) == "string" and "." .. key or "[" .. tostring(key) .. "]")
      parent, key = parents[parent], keys[parent]
    end
    return name .. table.concat(steps)
  end

  ---@return boolean
  local function isCarried(item, parent, key)
    local kind = type(item)
    if NOT_CARRIED[kind] and not problem then
      problem = ("%s is a %s, which cannot go to another room"):format(pathOf(parent, key), kind)
    end
    return item ~= nil and not NOT_CARRIED[kind]
  end

  ---@return string
  local function encode(item, parent, key)
    local kind = math.type(item) or type(item)
    if kind == "integer" then
      return pack("<c1j", "i", item)
    elseif kind == "string" then
      return pack("<c1s4", "s", item)
    elseif kind == "float" then
      return pack("<c1n", "n", item)
    elseif kind == "boolean" then
      return item and "T" or "F"
    elseif not numbers[item] then
      tables[#tables + 1] = item
      numbers[item], parents[item], keys[item] = #tables, parent, key
    end
    return pack("<c1I4", getmetatable(item) == VECTOR and "v" or "t", numbers[item])
  end

  parts[1] = isCarried(value) and encode(value) or NIL
  for _, parent in ipairs(tables) do
    for key, item in pairs(parent) do
      if isCarried(key, parent, key) and isCarried(item, parent, key) then
        parts[#parts + 1] = encode(key, parent, key) .. encode(item, parent, key)
      end
    end
    parts[#parts + 1] = NIL
  end
  return table.concat(parts), problem
end

---The check of a declared call's `data`.
---@param value any
---@param label string
---@return string bytes
function serializer.serializeArgument(value, label)
  errors.expect(value, "table", label)
  local bytes, problem = serializer.serialize(value, (label:gsub("^the ", "")))
  return problem and errors.raise(problem) or bytes
end

---@param bytes string
---@param at integer
---@param tables table[] Those that have been mentioned so far.
---@return any item
---@return integer next
local function decode(bytes, at, tables)
  local tag = byte(bytes, at)
  local layout = LAYOUTS[tag]
  if layout then
    return unpack(layout, bytes, at + 1)
  elseif tag ~= TABLE_TAG and tag ~= VECTOR_TAG then
    return CONSTANTS[tag], at + 1
  end
  local number, after = unpack("<I4", bytes, at + 1)
  tables[number] = tables[number] or tag == VECTOR_TAG and Vector() or {}
  return tables[number], after
end

---@param bytes? string
---@return any
function serializer.deserialize(bytes)
  if not bytes then
    return nil
  end
  local tables, number = {}, 1
  local value, at = decode(bytes, 1, tables)
  while tables[number] do
    local key
    key, at = decode(bytes, at, tables)
    if key == nil then
      number = number + 1
    else
      tables[number][key], at = decode(bytes, at, tables)
    end
  end
  return value
end

---The conversion of a declared call's `data`. What was left out reads as an empty table.
---@param bytes? string
---@return any
function serializer.deserializeData(bytes, ...)
  return serializer.deserialize(bytes) or {}, ...
end

return serializer
