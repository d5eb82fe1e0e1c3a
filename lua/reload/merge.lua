-- Carries the difference between two dry runs into the running game, wherever the game has not changed
-- the value itself.

local graph = require("tidewire.reload.graph")

local METATABLE, isSameValue = graph.METATABLE, graph.isSameValue
local getRawMetatable, setRawMetatable = debug.getmetatable, debug.setmetatable
local getupvalue, setupvalue = debug.getupvalue, debug.setupvalue
local upvaluejoin = debug.upvaluejoin
local mathType, next, rawget, type = math.type, next, rawget, type

---@class tidewire.Edit
---@field parent table|tidewire.Upvalue The table or upvalue of the new run that has the change.
---@field slot any Nil for an upvalue, or for a table's list part.
---@field target? table The live table that was changed.

---@class tidewire.Merge
---@field pairing tidewire.Pairing
---@field liveOf table<any, any>
---@field replacements table<any, any> Maps each replaced live function to the new one, and each other new object to the live one.
---@field applied tidewire.Edit[]
---@field conflicts tidewire.Edit[] The edits of values that the game has changed too.
local Merge = {}
Merge.__index = Merge

---Whether `coroutine.wrap` made the function. Replacing it would restart a coroutine that is under way.
---@param fn function
---@return boolean
local function wrapsCoroutine(fn)
  local name, value = getupvalue(fn, 1)
  return name == "" and type(value) == "thread"
end

---@param pairing tidewire.Pairing
---@param liveOf table<any, any>
---@param editedSources table<string, true>
---@return tidewire.Merge
function Merge.new(pairing, liveOf, editedSources)
  local replacements = {}
  for old, new in next, pairing.newOf do
    local live = liveOf[old]
    if live and type(old) == "function" and not wrapsCoroutine(old) then
      if editedSources[graph.locate(new)] or not graph.isSameCode(old, new) then
        replacements[live] = new
      else
        replacements[new] = live
      end
    elseif live and not pairing:isUpvalue(old) then
      replacements[new] = live
    end
  end
  return setmetatable(
    { pairing = pairing, liveOf = liveOf, replacements = replacements, applied = {}, conflicts = {} },
    Merge
  )
end

---Whether the game has changed a table that the edit removes, or any table that is removed with it.
---@param old table
---@param seen table<table, true>
---@return boolean
function Merge:holdsState(old, seen)
  local live = self.liveOf[old]
  if type(old) ~= "table" or not live or self.pairing.newOf[old] or seen[old] then
    return false
  end
  seen[old] = true
  local extraKeys = 0
  for key, value in next, old do
    if
      not isSameValue(self.liveOf[value] or value, rawget(live, self.liveOf[key] or key))
      or self:holdsState(value, seen)
    then
      return true
    end
    extraKeys = extraKeys - 1
  end
  for _ in next, live do
    extraKeys = extraKeys + 1
  end
  return extraKeys ~= 0
end

---Whether the game has left a value as the old code made it, so that an edit may replace it.
---@param old any
---@param live any
---@return boolean
function Merge:isUntouched(old, live)
  return isSameValue(self.liveOf[old] or old, live) and not self:holdsState(old, {})
end

---Decides whether an edit applies, and records it as applied or as a conflict.
---@param edit tidewire.Edit
---@param old any
---@param new any
---@param live any
---@return boolean applies
function Merge:decide(edit, old, new, live)
  local applies = self:isUntouched(old, live)
  if applies then
    table.insert(self.applied, edit)
  elseif not isSameValue(self.replacements[new] or new, self.replacements[live] or live) then
    table.insert(self.conflicts, edit)
  end
  return applies
end

---@param new table
---@param live table? Nil if the game no longer holds the table.
---@param key any As the new run has it.
---@param liveKey any
---@param oldValue any
function Merge:editField(new, live, key, liveKey, oldValue)
  local edit, value = { parent = new, slot = key, target = live }, rawget(new, key)
  if not live then
    table.insert(self.conflicts, edit)
  elseif self:decide(edit, oldValue, value, rawget(live, liveKey)) then
    rawset(live, liveKey, value)
  end
end

---@param value any
---@return boolean
local function holdsFunctions(value)
  for _, field in next, type(value) == "table" and value or graph.NOTHING do
    if type(field) == "function" then
      return true
    end
  end
  return type(value) == "function"
end

---Whether each item of a list is a function, or a table with one, as in an event bus.
---@param list table
---@return boolean
local function isCallbackList(list)
  for index = 1, rawlen(list) do
    if not holdsFunctions(rawget(list, index)) then
      return false
    end
  end
  return true
end

---Merges a list of callbacks item by item: the edit adds and removes its own items, and the game's items stay.
---@param old table
---@param new table
---@param live table
function Merge:callbackList(old, new, live)
  local isRemoved, items = {}, {}
  for _, item in ipairs(old) do
    isRemoved[self.liveOf[item] or item] = true
  end
  local added = {}
  for _, item in ipairs(new) do
    local was = self.pairing.oldOf[item] or item
    added[#added + 1] = isRemoved[self.liveOf[was] or was] == nil and item or nil
    isRemoved[self.liveOf[was] or was] = false
  end
  for _, item in ipairs(live) do
    items[#items + 1] = not isRemoved[item] and item or nil
  end
  table.move(added, 1, #added, #items + 1, items)
  for index = 1, math.max(rawlen(live), #items) do
    rawset(live, index, items[index])
  end
end

---@param old table
---@param new table
---@param live table?
---@param length integer The length of the old list.
function Merge:list(old, new, live, length)
  local isEdited = rawlen(new) ~= length
  for index = 1, isEdited and 0 or length do
    isEdited = isEdited or not self.pairing:isSame(rawget(old, index), rawget(new, index))
  end
  if not isEdited then
    return
  end
  local isUntouched = live and graph.listLength(live) == length
  for index = 1, isUntouched and length or 0 do
    isUntouched = isUntouched and self:isUntouched(rawget(old, index), rawget(live, index))
  end
  if live and not isUntouched and isCallbackList(old) and isCallbackList(new) then
    return self:callbackList(old, new, live)
  end
  table.insert(isUntouched and self.applied or self.conflicts, { parent = new, target = live })
  for index = 1, isUntouched and math.max(length, rawlen(new)) or 0 do
    rawset(live, index, rawget(new, index))
  end
end

---@param old table
function Merge:table(old)
  local newOf, oldOf, liveOf = self.pairing.newOf, self.pairing.oldOf, self.liveOf
  local new, live = newOf[old], liveOf[old]
  local length = (rawlen(old) > 0 or rawlen(new) > 0) and graph.listLength(new) and graph.listLength(old)
  if length then
    self:list(old, new, live, length)
  end

  for key, value in next, old do
    local newKey = newOf[key] or key
    local expected, actual = newOf[value] or value, rawget(new, newKey)
    if not isSameValue(expected, actual) and not (length and mathType(key) == "integer") then
      self:editField(new, live, newKey, liveOf[key] or key, value)
    end
  end
  for key in next, new do
    local oldKey = oldOf[key] or key
    if rawget(old, oldKey) == nil and not (length and mathType(key) == "integer") then
      self:editField(new, live, key, liveOf[oldKey] or oldKey, nil)
    end
  end

  local oldMetatable, metatable = getRawMetatable(old), getRawMetatable(new)
  if live and not self.pairing:isSame(oldMetatable, metatable) then
    if
      self:decide(
        { parent = new, slot = METATABLE, target = live },
        oldMetatable,
        metatable,
        getRawMetatable(live)
      )
    then
      setRawMetatable(live, metatable)
    end
  end
end

---Makes the new functions share the live functions' upvalues, and applies the edits of their values.
---@param upvalues table<function, table<integer, tidewire.Upvalue>> Those of the new run.
function Merge:locals(upvalues)
  local isDone = {}
  for fn, own in next, upvalues do
    for index, upvalue in next, own do
      local old = self.pairing.oldOf[upvalue]
      local live = self.liveOf[old] --[[@as tidewire.LiveUpvalue?]]
      if live then
        if not isDone[upvalue] and not self.pairing:isSame(old.value, upvalue.value) then
          if
            self:decide(
              { parent = upvalue },
              old.value,
              upvalue.value,
              select(2, getupvalue(live.fn, live.index))
            )
          then
            setupvalue(live.fn, live.index, upvalue.value)
          end
        end
        isDone[upvalue] = true
        upvaluejoin(fn, index, live.fn, live.index)
      end
    end
  end
end

---Keeps the values of locals that no new function uses, and restores them when an edit uses them again.
---A save made halfway through a change must not cost the game its data.
---@param unusedLocals table<string, { value: any }> By file and name.
---@return table<string, true> kept
function Merge:keepUnusedLocals(unusedLocals)
  local pairing, kept = self.pairing, {}
  for fn, own in next, next(unusedLocals) and pairing.new.upvalues or graph.NOTHING do
    for index, upvalue in next, own do
      local key = upvalue.source .. "\0" .. upvalue.name
      if
        unusedLocals[key]
        and pairing.new.locals[key] == upvalue
        and not pairing.oldOf[upvalue]
        and not holdsFunctions(upvalue.value)
      then
        setupvalue(fn, index, unusedLocals[key].value)
        unusedLocals[key] = nil
      end
    end
  end
  for key, upvalue in next, pairing.old.locals do
    local live = upvalue and not pairing.newOf[upvalue] and self.liveOf[upvalue] --[[@as tidewire.LiveUpvalue?]]
    if live then
      local _, value = getupvalue(live.fn, live.index)
      if not self:isUntouched(upvalue.value, value) then
        unusedLocals[key], kept[upvalue.name .. " in " .. upvalue.source:sub(2)] = { value = value }, true
      end
    end
  end
  return kept
end

return Merge
