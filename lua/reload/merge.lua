-- Carries the difference between two rehearsals into the running game, wherever the game has not changed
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
  return graph.infoOf(fn).what == "C" and type(select(2, getupvalue(fn, 1))) == "thread"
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
      if editedSources[graph.infoOf(new).source] or not graph.isSameCode(old, new) then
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

---@param old any
---@param live any
---@return boolean
function Merge:isUntouched(old, live)
  return isSameValue(self.liveOf[old] or old, live)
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

return Merge
