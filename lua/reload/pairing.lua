-- Finds, for each table, function and local that the old code makes, the one that the new code makes in its place.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")

local IS_OBJECT = graph.IS_OBJECT
local getRawMetatable = debug.getmetatable
local next, rawget, type = next, rawget, type

---@class tidewire.Pairing
---@field newOf table<any, any> By old object or upvalue.
---@field oldOf table<any, any> By new object or upvalue.
---@field tables table[] The old tables that have a pair.
---@field package old tidewire.ObjectGraph
---@field package new tidewire.ObjectGraph
---@field package pending any[] Old objects that are paired, but whose contents are not yet.
---@field package candidates { old: any, new: any }[]
---@field package lastProposed table<any, any> The last new object proposed for each old one, so that a class is not proposed once for each instance.
---@field package keyed table[] Old tables with objects as keys, whose entries are paired last.
local Pairing = {}
Pairing.__index = Pairing

---@param old tidewire.ObjectGraph
---@param new tidewire.ObjectGraph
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
    lastProposed = {},
    keyed = {},
  }
  setmetatable(self, Pairing)
  for key, upvalue in pairs(old.locals) do
    if upvalue and new.locals[key] then
      self.newOf[upvalue], self.oldOf[new.locals[key]] = new.locals[key], upvalue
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

---Whether a value is an unpaired object that only one place holds, such as an anonymous function.
---@param value any
---@return boolean
function Pairing:isUnnamed(value)
  return (self.old.references[value] or 0) + (self.new.references[value] or 0) == 1
    and not self.newOf[value]
    and not self.oldOf[value]
end

---@param old any
---@return boolean
function Pairing:isUpvalue(old)
  return self.old.isUpvalue[old] == true
end

---Pairs two objects that are in the same place. If other places hold them too, they only become a candidate,
---since the edit may have pointed this place at a different object.
---@param old any
---@param new any
function Pairing:propose(old, new)
  if self:isHeldOnce(old, new) then
    self:pair(old, new)
  elseif not self.newOf[old] and not rawequal(self.lastProposed[old], new) and self:canPair(old, new) then
    self.lastProposed[old] = new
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
local function hasSamePlainFields(old, new)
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
  local before, after, isSameOrder = {}, {}, rawlen(old) == rawlen(new)
  for index = 1, math.max(rawlen(old), rawlen(new)) do
    local oldItem, newItem = rawget(old, index), rawget(new, index)
    before[#before + 1] = IS_OBJECT[type(oldItem)] and oldItem or nil
    after[#after + 1] = IS_OBJECT[type(newItem)] and newItem or nil
    isSameOrder = isSameOrder and hasSamePlainFields(oldItem, newItem)
  end
  if isSameOrder then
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
  for _, oldUpvalue in next, self.old.upvalues[old] do
    if not self.newOf[oldUpvalue] then
      for _, newUpvalue in next, self.new.upvalues[new] do
        if newUpvalue.name == oldUpvalue.name and not self.oldOf[newUpvalue] then
          self.newOf[oldUpvalue], self.oldOf[newUpvalue] = newUpvalue, oldUpvalue
          self:propose(oldUpvalue.value, newUpvalue.value)
          break
        end
      end
    end
  end
end

---Ranks candidates. Of two new functions, the one written nearer to the old function is the likelier match.
---@param candidate { old: any, new: any }
---@return number
local function distance(candidate)
  if type(candidate.old) ~= "function" then
    return math.huge
  end
  local _, oldLine = graph.locate(candidate.old)
  local _, newLine = graph.locate(candidate.new)
  local hasSameFingerprint = align.fingerprint(candidate.old) == align.fingerprint(candidate.new)
  return math.abs(oldLine - newLine) + (hasSameFingerprint and 0 or 1e6)
end

---Accepts the candidates in which neither object has another possible partner. If there are none, it accepts
---those in which one object has none, and failing that, the rest.
---@return boolean hasPaired
function Pairing:resolveCandidates()
  local open, onlyPartner = {}, {}
  for _, candidate in ipairs(self.candidates) do
    local old, new = candidate.old, candidate.new
    if self:canPair(old, new) then
      open[#open + 1] = candidate
      onlyPartner[old] = (onlyPartner[old] == nil or rawequal(onlyPartner[old], new)) and new
      onlyPartner[new] = (onlyPartner[new] == nil or rawequal(onlyPartner[new], old)) and old
    end
  end
  self.candidates = open
  for certainty = 2, 0, -1 do
    if certainty == 1 then
      table.sort(open, function(first, second)
        return distance(first) < distance(second)
      end)
    end
    for _, candidate in ipairs(open) do
      if (onlyPartner[candidate.old] and 1 or 0) + (onlyPartner[candidate.new] and 1 or 0) == certainty then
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
    align.objects(
      align.unmatchedKeys(old, self.newOf),
      align.unmatchedKeys(new, self.oldOf),
      function(oldKey, newKey)
        self:pair(oldKey, newKey)
      end
    )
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
  for _, upvalue in pairs(self.old.locals) do
    if self.newOf[upvalue] then
      self:propose(upvalue.value, self.newOf[upvalue].value)
    end
  end
end

return Pairing
