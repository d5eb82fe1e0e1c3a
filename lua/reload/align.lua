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
  elseif type(object) ~= "userdata" and type(object) ~= "thread" then
    parts[1] = tostring(object)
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

---The names of a table's fields, or a text of its own for an object that an `id` or a string identifies.
---@param object any
---@return string
local function shapeOf(object)
  if type(object) ~= "table" or identityOf(object) ~= align.fingerprint(object) then
    return graph.textOf(object)
  end
  local names = {}
  for key in next, object do
    names[#names + 1] = type(key) == "string" and key or nil
  end
  table.sort(names)
  return table.concat(names, "\0")
end

---@param objects any[]
---@param keyOf fun(object: any): string
---@param isMatched table<any, true> These objects are left out.
---@return table<string, any[]> groups
---@return table<any, string> keys
local function group(objects, keyOf, isMatched)
  local groups, keys = {}, {}
  for _, object in ipairs(objects) do
    if not isMatched[object] and not keys[object] then
      local key = keyOf(object)
      groups[key], keys[object] = groups[key] or {}, key
      table.insert(groups[key], object)
    end
  end
  return groups, keys
end

---@class tidewire.Alignment
---@field describe fun(object: any): string Equal for two objects with the same contents.
---@field match fun(old: any, new: any)
---@field allowsEdit? fun(old: any, new: any): boolean Whether two objects with different contents may be matched.
---@field onAmbiguous? fun(old: any) Called for an object that the edit may have turned into any of several.

---Matches each object whose contents exactly one object on each side has.
---@param before any[]
---@param after any[]
---@param alignment tidewire.Alignment
function align.unique(before, after, alignment)
  local candidates = group(after, alignment.describe, graph.NOTHING)
  for key, olds in next, (group(before, alignment.describe, graph.NOTHING)) do
    if #olds == 1 and #(candidates[key] or graph.NOTHING) == 1 then
      alignment.match(olds[1], candidates[key][1])
    end
  end
end

---Matches objects with the same contents, then with the same fingerprint, and then with the same identity.
---The rest are matched in order, if both sides have equally many left.
---@param before any[]
---@param after any[]
---@param alignment tidewire.Alignment
function align.objects(before, after, alignment)
  local isMatched = {}
  for level, keyOf in ipairs({ alignment.describe, align.fingerprint, identityOf, kindOf }) do
    local function mayMatch(old, new)
      return (level == 1 or not alignment.allowsEdit or alignment.allowsEdit(old, new))
        and (keyOf ~= kindOf or couldBeSameRecord(old, new))
    end
    local function match(old, new)
      isMatched[old], isMatched[new] = true, true
      alignment.match(old, new)
    end

    if level == 2 and alignment.onAmbiguous then
      -- Numbers do not identify an edited record: a new record may have the numbers that the old one had.
      local newShapes = group(after, shapeOf, isMatched)
      for shape, olds in next, (group(before, shapeOf, isMatched)) do
        for _, old in ipairs(newShapes[shape] and #newShapes[shape] ~= #olds and olds or graph.NOTHING) do
          if mayMatch(old, newShapes[shape][1]) then
            alignment.onAmbiguous(old)
          end
        end
      end
    end

    local oldGroups, oldKeys = group(before, keyOf, isMatched)
    local newGroups, newKeys = group(after, keyOf, isMatched)
    -- Of several equal objects, one that has kept its index is the same object.
    for index = 1, level == 1 and #before == #after and #before or 0 do
      if oldKeys[before[index]] == newKeys[after[index]] then
        match(before[index], after[index])
      end
    end
    for key, olds in next, oldGroups do
      local news, position = newGroups[key] or graph.NOTHING, 1
      local isAmbiguous = level > 1 and #olds ~= #news
      for _, old in ipairs(olds) do
        while isMatched[news[position]] do
          position = position + 1
        end
        local new = news[position]
        if isAmbiguous and alignment.onAmbiguous and news[1] and mayMatch(old, new or news[#news]) then
          alignment.onAmbiguous(old)
        end
        if new and not isMatched[old] then
          if mayMatch(old, new) and not (isAmbiguous and keyOf == kindOf) then
            match(old, new)
          end
          position = position + 1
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
