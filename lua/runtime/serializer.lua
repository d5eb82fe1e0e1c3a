-- Carries a value from one room to another, exactly: integer keys, floats, bytes, vectors, and tables that are shared.
-- During a rolling restart the reader may be a later version, so a tag keeps its meaning.

local Vector = require("tidewire.std.vector").Vector
local errors = require("tidewire.runtime.errors")

errors.allowInterruption()

local pack, unpack = string.pack, string.unpack
local VECTOR = getmetatable(Vector())

---What follows each tag. A table is its number, in order of first mention; each one's entries follow the first value.
local LAYOUTS = { i = "<j", n = "<n", s = "<s4", t = "<I4", v = "<I4" }
local CONSTANTS = { T = true, F = false }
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

---@param bytes? string
---@return any
function serializer.deserialize(bytes)
  local tables, at = {}, 1

  local function decode()
    local tag = bytes and bytes:sub(at, at)
    local layout = LAYOUTS[tag]
    at = at + 1
    if not layout then
      return CONSTANTS[tag]
    end
    local item
    item, at = unpack(layout, bytes --[[@as string]], at)
    if tag ~= "t" and tag ~= "v" then
      return item
    end
    tables[item] = tables[item] or tag == "v" and Vector() or {}
    return tables[item]
  end

  local value = decode()
  for _, parent in ipairs(tables) do
    for key in decode do
      parent[key] = decode()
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
