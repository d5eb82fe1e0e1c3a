-- Matches objects that have no name: the items of two lists, or the keys of two sets.

local graph = require("tidewire.reload.graph")

local getinfo, getupvalue = debug.getinfo, debug.getupvalue

local align = {}

---A summary of an object that stays the same when another part of its file is edited.
---@param object any
---@return string
function align.fingerprint(object)
  local parts = {}
  if type(object) == "function" then
    local info = getinfo(object, "Su")
    parts = { info.source, info.lastlinedefined - info.linedefined, info.nparams }
    for index = 1, info.nups do
      parts[#parts + 1] = getupvalue(object, index)
    end
  elseif type(object) == "table" then
    for key, value in next, object do
      if not graph.IS_OBJECT[type(key)] and type(key) ~= "userdata" then
        local isPlain = not graph.IS_OBJECT[type(value)] and type(value) ~= "userdata"
        parts[#parts + 1] = tostring(key) .. "=" .. (isPlain and tostring(value) or type(value))
      end
    end
    table.sort(parts)
  end
  return table.concat(parts, "\0")
end

---@param object any
---@return string
local function kindOf(object)
  return type(object) == "function" and getinfo(object, "S").source or type(object)
end

---What identifies a record: its `id` field, or else its string fields.
---@param object any
---@return string
local function identityOf(object)
  local parts = {}
  for key, value in next, type(object) == "table" and object or graph.NOTHING do
    if type(key) == "string" and key:lower() == "id" then
      return "id=" .. tostring(value)
    end
    parts[#parts + 1] = type(value) == "string" and tostring(key) .. "=" .. value or nil
  end
  table.sort(parts)
  return parts[1] and table.concat(parts, "\0") or align.fingerprint(object)
end

---Whether `new` could be an edited `old`. It is a different record if all of its string fields differ.
---@param old any
---@param new any
---@return boolean
local function couldBeSameRecord(old, new)
  local hasString = false
  for key, value in next, type(old) == "table" and old or graph.NOTHING do
    if type(value) == "string" and rawget(new, key) == value then
      return true
    end
    hasString = hasString or type(value) == "string"
  end
  return not hasString
end

---@param objects any[]
---@param keyOf fun(object: any): string
---@return table<string, any[]>
local function group(objects, keyOf)
  local groups = {}
  for _, object in ipairs(objects) do
    local key = keyOf(object)
    groups[key] = groups[key] or {}
    table.insert(groups[key], object)
  end
  return groups
end

---Calls `match` for objects with the same fingerprint, and then with the same identity. The rest are matched
---in order, if both sides have equally many left.
---@param before any[]
---@param after any[]
---@param match fun(old: any, new: any)
function align.objects(before, after, match)
  local matched = {}
  local function unmatched(objects)
    local left = {}
    for _, object in ipairs(objects) do
      left[#left + 1] = not matched[object] and object or nil
    end
    return left
  end

  for _, keyOf in ipairs({ align.fingerprint, identityOf, kindOf }) do
    local candidates = group(unmatched(after), keyOf)
    for key, olds in pairs(group(unmatched(before), keyOf)) do
      local news = candidates[key] or {}
      for index = 1, (keyOf ~= kindOf or #olds == #news) and math.min(#olds, #news) or 0 do
        if keyOf ~= kindOf or couldBeSameRecord(olds[index], news[index]) then
          matched[olds[index]], matched[news[index]] = true, true
          match(olds[index], news[index])
        end
      end
    end
  end
end

---The keys of a table that are the game's objects and are not matched yet.
---@param container table
---@param isMatched table<any, any>
---@return any[]
function align.unmatchedKeys(container, isMatched)
  local keys = {}
  for key in next, container do
    if graph.IS_OBJECT[type(key)] and not isMatched[key] and not graph.foreign[key] then
      keys[#keys + 1] = key
    end
  end
  return keys
end

return align
