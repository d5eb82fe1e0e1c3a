-- Finds, for each table, function and local that the old code makes, the one that the new code makes in its place.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")

local IS_OBJECT = graph.IS_OBJECT
local getRawMetatable = debug.getmetatable
local next, rawget, type = next, rawget, type

---@class tidewire.Pairing
---@field newOf table<any, any> By old object or cell.
---@field oldOf table<any, any> By new object or cell.
---@field tables table[] The old tables that have a pair.
---@field package old tidewire.Survey
---@field package new tidewire.Survey
---@field package pending any[] Old objects that are paired, and not yet looked into.
---@field package candidates { old: any, new: any }[]
---@field package lastOffer table<any, any> So that the instances of a class do not each propose it.
---@field package keyed table[] Old tables with objects as keys, whose values may still be waiting.
local Pairing = {}
Pairing.__index = Pairing

---@param old tidewire.Survey
---@param new tidewire.Survey
---@return tidewire.Pairing
function Pairing.new(old, new)
  local self = {
    old = old,
    new = new,
    newOf = {},
    oldOf = {},
    tables = {},
    pending = {},
    candidates = {},
    lastOffer = {},
    keyed = {},
  }
  setmetatable(self, Pairing)
  for key, cell in pairs(old.locals) do
    if cell and new.locals[key] then
      self.newOf[cell], self.oldOf[new.locals[key]] = new.locals[key], cell
    end
  end
  return self
end

---@param old any
---@param new any
---@return boolean
function Pairing:canPair(old, new)
  return not self.newOf[old]
    and not self.oldOf[new]
    and self.old.references[old] ~= nil
    and self.new.references[new] ~= nil
    and type(old) == type(new)
    and not rawequal(old, new)
end

---@param old any
---@param new any
function Pairing:pair(old, new)
  if self:canPair(old, new) then
    self.newOf[old], self.oldOf[new] = new, old
    self.pending[#self.pending + 1] = old
  end
end

---@param old any
---@param new any
---@return boolean
function Pairing:isHeldOnce(old, new)
  return self.old.references[old] == 1 and self.new.references[new] == 1
end

---Whether a value is an object of one dry run, which one place holds and nothing has paired.
---@param value any
---@return boolean
function Pairing:isUnnamed(value)
  return (self.old.references[value] or 0) + (self.new.references[value] or 0) == 1
    and not self.newOf[value]
    and not self.oldOf[value]
end

---@param old any
---@return boolean
function Pairing:isCell(old)
  return self.old.isCell[old] == true
end

---One place is no proof for an object that several hold: the edit may have pointed that place at another.
---@param old any
---@param new any
function Pairing:propose(old, new)
  if self:isHeldOnce(old, new) then
    self:pair(old, new)
  elseif not self.newOf[old] and not rawequal(self.lastOffer[old], new) and self:canPair(old, new) then
    self.lastOffer[old] = new
    self.candidates[#self.candidates + 1] = { old = old, new = new }
  end
end

---Whether the edit has left a value as it was.
---@param old any
---@param new any
---@return boolean
function Pairing:isSame(old, new)
  return graph.isSameValue(self.newOf[old] or old, new)
end

---Whether two tables have the same keys and plain values.
---@param old any
---@param new any
---@return boolean
local function looksUnedited(old, new)
  if type(old) ~= "table" or type(new) ~= "table" then
    return not IS_OBJECT[type(old)] and not IS_OBJECT[type(new)]
  end
  for key, value in next, old do
    if not rawequal(rawget(new, key), value) and not IS_OBJECT[type(value)] then
      return false
    end
  end
  return true
end

---@param old table
---@param new table
function Pairing:alignItems(old, new)
  local before, after, isInStep = {}, {}, rawlen(old) == rawlen(new)
  for index = 1, math.max(rawlen(old), rawlen(new)) do
    local oldItem, newItem = rawget(old, index), rawget(new, index)
    before[#before + 1] = IS_OBJECT[type(oldItem)] and oldItem or nil
    after[#after + 1] = IS_OBJECT[type(newItem)] and newItem or nil
    isInStep = isInStep and looksUnedited(oldItem, newItem)
  end
  if isInStep then
    for index, item in ipairs(before) do
      self:propose(item, after[index])
    end
  else
    align.objects(before, after, function(oldItem, newItem)
      self:propose(oldItem, newItem)
    end)
  end
end

---@param old table
---@param new table
function Pairing:enterTable(old, new)
  self.tables[#self.tables + 1] = old
  local entries = graph.isFlat(old) and graph.NOTHING or old
  local isList = rawlen(entries) > 0 and graph.listLength(old) and graph.listLength(new)
  local isKeyed = false
  for key, value in next, entries do
    if IS_OBJECT[type(key)] then
      isKeyed = true
    elseif IS_OBJECT[type(value)] and not (isList and math.type(key) == "integer") then
      self:propose(value, rawget(new, key))
    end
  end
  if isList then
    self:alignItems(old, new)
  end
  if isKeyed then
    self.keyed[#self.keyed + 1] = old
  end
  local metatable = getRawMetatable(old)
  if metatable then
    self:propose(metatable, getRawMetatable(new))
  end
end

---@param old function
---@param new function
function Pairing:enterFunction(old, new)
  for _, oldCell in next, self.old.cells[old] do
    if not self.newOf[oldCell] then
      for _, newCell in next, self.new.cells[new] do
        if newCell.name == oldCell.name and not self.oldOf[newCell] then
          self.newOf[oldCell], self.oldOf[newCell] = newCell, oldCell
          self:propose(oldCell.value, newCell.value)
          break
        end
      end
    end
  end
end

---Of two new functions that may be an old one, the likelier is written nearer to where that was.
---@param candidate { old: any, new: any }
---@return number
local function distance(candidate)
  if type(candidate.old) ~= "function" then
    return math.huge
  end
  local _, oldLine = graph.locate(candidate.old)
  local _, newLine = graph.locate(candidate.new)
  local isAlike = align.fingerprint(candidate.old) == align.fingerprint(candidate.new)
  return math.abs(oldLine - newLine) + (isAlike and 0 or 1e6)
end

---Accepts the surest of the candidates: a pair of which neither has another offer, or else one of them.
---@return boolean hasPaired
function Pairing:resolveCandidates()
  local open, offers = {}, {}
  for _, candidate in ipairs(self.candidates) do
    local old, new = candidate.old, candidate.new
    if self:canPair(old, new) then
      open[#open + 1] = candidate
      offers[old] = (offers[old] == nil or rawequal(offers[old], new)) and new
      offers[new] = (offers[new] == nil or rawequal(offers[new], old)) and old
    end
  end
  self.candidates = open
  for wanted = 2, 0, -1 do
    if wanted == 1 then
      table.sort(open, function(first, second)
        return distance(first) < distance(second)
      end)
    end
    for _, candidate in ipairs(open) do
      if (offers[candidate.old] and 1 or 0) + (offers[candidate.new] and 1 or 0) == wanted then
        self:pair(candidate.old, candidate.new)
      end
    end
    if self.pending[1] then
      return true
    end
  end
  return false
end

---@return boolean hasPaired
function Pairing:resolveKeys()
  local keyed = self.keyed
  self.keyed = {}
  for _, old in ipairs(keyed) do
    local new = self.newOf[old]
    align.objects(align.freeKeys(old, self.newOf), align.freeKeys(new, self.oldOf), function(oldKey, newKey)
      self:pair(oldKey, newKey)
    end)
    for key, value in next, old do
      if IS_OBJECT[type(key)] then
        self:propose(value, rawget(new, self.newOf[key] or key))
      end
    end
  end
  return keyed[1] ~= nil
end

---Pairs all that follows from the pairs so far.
function Pairing:complete()
  repeat
    while self.pending[1] do
      local old = table.remove(self.pending)
      if type(old) == "table" then
        self:enterTable(old, self.newOf[old])
      elseif type(old) == "function" then
        self:enterFunction(old, self.newOf[old])
      end
    end
  until not self:resolveCandidates() and not self:resolveKeys()
end

---Call this once the roots are paired.
function Pairing:followLocals()
  for _, cell in pairs(self.old.locals) do
    if self.newOf[cell] then
      self:propose(cell.value, self.newOf[cell].value)
    end
  end
end

return Pairing
