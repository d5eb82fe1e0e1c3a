-- Carries the difference between two dry runs into the running game, wherever the game has not changed
-- the value itself.

local graph = require("tidewire.reload.graph")

local METATABLE, isSameValue = graph.METATABLE, graph.isSameValue
local getRawMetatable, setRawMetatable = debug.getmetatable, debug.setmetatable
local getupvalue, setupvalue = debug.getupvalue, debug.setupvalue
local upvaluejoin = debug.upvaluejoin
local mathType, next, rawget, type = math.type, next, rawget, type

---@class tidewire.Edit
---@field parent table|tidewire.Cell The new code's.
---@field slot any Nil for a cell, or for a table's list part.
---@field target? table The live table that took it.

---@class tidewire.Merge
---@field pairing tidewire.Pairing
---@field liveOf table<any, any>
---@field standIns table<any, any> For each object that leaves the game or never enters it, the one in its place.
---@field taken tidewire.Edit[]
---@field refused tidewire.Edit[]
local Merge = {}
Merge.__index = Merge

---A coroutine that is under way cannot be exchanged, and `coroutine.wrap` hides one in a C function.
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
  local standIns = {}
  for old, new in next, pairing.newOf do
    local live = liveOf[old]
    if live and type(old) == "function" and not wrapsCoroutine(old) then
      if editedSources[graph.locate(new)] or not graph.isSameCode(old, new) then
        standIns[live] = new
      else
        standIns[new] = live
      end
    elseif live and not pairing:isCell(old) then
      standIns[new] = live
    end
  end
  return setmetatable(
    { pairing = pairing, liveOf = liveOf, standIns = standIns, taken = {}, refused = {} },
    Merge
  )
end

---Whether the game has changed anything in a table, or in the tables that go when it does.
---@param old table
---@param seen table<table, true>
---@return boolean
function Merge:holdsState(old, seen)
  local live = self.liveOf[old]
  if type(old) ~= "table" or not live or self.pairing.newOf[old] or seen[old] then
    return false
  end
  seen[old] = true
  local surplus = 0
  for key, value in next, old do
    if
      not isSameValue(self.liveOf[value] or value, rawget(live, self.liveOf[key] or key))
      or self:holdsState(value, seen)
    then
      return true
    end
    surplus = surplus - 1
  end
  for _ in next, live do
    surplus = surplus + 1
  end
  return surplus ~= 0
end

---Whether an edit may put something else in a value's place.
---@param old any
---@param live any
---@return boolean
function Merge:isUntouched(old, live)
  return isSameValue(self.liveOf[old] or old, live) and not self:holdsState(old, {})
end

---Decides one edit, and notes the verdict.
---@param edit tidewire.Edit
---@param old any
---@param new any
---@param live any
---@return boolean takes
function Merge:judge(edit, old, new, live)
  local takes = self:isUntouched(old, live)
  if takes then
    table.insert(self.taken, edit)
  elseif not isSameValue(self.standIns[new] or new, self.standIns[live] or live) then
    table.insert(self.refused, edit)
  end
  return takes
end

---@param new table
---@param live table? Nil when the game has let go of it.
---@param key any The new code's.
---@param liveKey any
---@param oldValue any
function Merge:editField(new, live, key, liveKey, oldValue)
  local edit, value = { parent = new, slot = key, target = live }, rawget(new, key)
  if not live then
    table.insert(self.refused, edit)
  elseif self:judge(edit, oldValue, value, rawget(live, liveKey)) then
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
local function isOfCallbacks(list)
  for index = 1, rawlen(list) do
    if not holdsFunctions(rawget(list, index)) then
      return false
    end
  end
  return true
end

---Top levels own their entries in such a list, whatever else the game has put there.
---@param old table
---@param new table
---@param live table
function Merge:callbacks(old, new, live)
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
---@param length integer The old list's.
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
  if live and not isUntouched and isOfCallbacks(old) and isOfCallbacks(new) then
    return self:callbacks(old, new, live)
  end
  table.insert(isUntouched and self.taken or self.refused, { parent = new, target = live })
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
      self:judge(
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

---Gives the new functions the locals that the old ones have, and those locals their edits.
---@param cells table<function, table<integer, tidewire.Cell>> The new code's.
function Merge:locals(cells)
  local isDone = {}
  for fn, own in next, cells do
    for index, cell in next, own do
      local old = self.pairing.oldOf[cell]
      local live = self.liveOf[old] --[[@as tidewire.LiveCell?]]
      if live then
        if not isDone[cell] and not self.pairing:isSame(old.value, cell.value) then
          if
            self:judge({ parent = cell }, old.value, cell.value, select(2, getupvalue(live.fn, live.index)))
          then
            setupvalue(live.fn, live.index, cell.value)
          end
        end
        isDone[cell] = true
        upvaluejoin(fn, index, live.fn, live.index)
      end
    end
  end
end

---Puts by the state in locals that no new function uses, and gives it back when an edit uses them again.
---A save made halfway through a change must not cost the game its data.
---@param unusedLocals table<string, { value: any }> By file and name.
---@return table<string, true> shelved
function Merge:keepUnusedLocals(unusedLocals)
  local pairing, shelved = self.pairing, {}
  for fn, own in next, next(unusedLocals) and pairing.new.cells or graph.NOTHING do
    for index, cell in next, own do
      local key = cell.source .. "\0" .. cell.name
      if
        unusedLocals[key]
        and pairing.new.locals[key] == cell
        and not pairing.oldOf[cell]
        and not holdsFunctions(cell.value)
      then
        setupvalue(fn, index, unusedLocals[key].value)
        unusedLocals[key] = nil
      end
    end
  end
  for key, cell in next, pairing.old.locals do
    local live = cell and not pairing.newOf[cell] and self.liveOf[cell] --[[@as tidewire.LiveCell?]]
    if live then
      local _, value = getupvalue(live.fn, live.index)
      if not self:isUntouched(cell.value, value) then
        unusedLocals[key], shelved[cell.name .. " in " .. cell.source:sub(2)] = { value = value }, true
      end
    end
  end
  return shelved
end

return Merge
