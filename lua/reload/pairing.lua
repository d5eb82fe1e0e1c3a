-- Finds, for each table, function and local that the old code makes, the one that the new code makes in its place.
-- The names of fields and variables come first. The items of lists and the keys of sets are matched last.

local align = require("tidewire.reload.align")
local instructionsOf = require("tidewire.reload.bytecode")
local graph = require("tidewire.reload.graph")

local IS_OBJECT = graph.IS_OBJECT
local getRawMetatable = debug.getmetatable
local next, rawget, type = next, rawget, type

---How many levels of an object `describe` reads.
local DESCRIBED_DEPTH = 6

---@class tidewire.Pairing
---@field newOf table<any, any> By old object or upvalue.
---@field oldOf table<any, any> By new object or upvalue.
---@field tables table[] The old tables that have a pair.
---@field ambiguous table<any, table> The old items whose pair is a guess, each with its list in the new run.
---@field isPairedAsKey table<any, true> The old objects that were paired only as keys of a table.
---@field old tidewire.ObjectGraph
---@field new tidewire.ObjectGraph
---@field package pending any[] Old objects that are paired, but whose contents are not yet.
---@field package candidates { old: any, new: any }[]
---@field package lastProposed table<any, any> The last new object proposed for each old one, so that a class is not proposed once for each instance.
---@field package restoredFields table<table, table<string, table>>
---@field package nameOf table<any, string> The first file-level local that holds each object.
---@field package declarationsDone integer
---@field package lists table[] Old lists whose items are not yet paired.
---@field package keyed table[] Old tables with objects as keys, whose entries are paired last.
local Pairing = {}
Pairing.__index = Pairing

---@param old tidewire.ObjectGraph
---@param new tidewire.ObjectGraph
---@param restoredFields table<table, table<string, table>> By old table, the tables that earlier edits removed from it.
---@return tidewire.Pairing
function Pairing.new(old, new, restoredFields)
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
    lists = {},
    ambiguous = {},
    isPairedAsKey = {},
    nameOf = {},
    declarationsDone = 0,
    restoredFields = restoredFields,
  }
  setmetatable(self, Pairing)
  for key, upvalue in pairs(old.locals) do
    if upvalue and new.locals[key] then
      self.newOf[upvalue], self.oldOf[new.locals[key]] = new.locals[key], upvalue
    end
  end
  for _, objects in ipairs({ old, new }) do
    for _, key in ipairs(objects.declarations) do
      self.nameOf[objects.named[key]] = self.nameOf[objects.named[key]] or key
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

---Returns a text that is equal for an old object and a new one with the same contents and code.
---@param value any
---@param depth? integer
---@return string
function Pairing:describe(value, depth)
  local kind, references = type(value), self.old.references[value] or self.new.references[value]
  if not IS_OBJECT[kind] and kind ~= "userdata" then
    return graph.textOf(value)
  elseif not references or self.newOf[value] or self.oldOf[value] then
    return graph.textOf(self.newOf[value] or value)
  elseif kind == "thread" or depth and (references > 1 or depth > DESCRIBED_DEPTH) then
    return kind
  end
  local parts, inner = {}, (depth or 0) + 1
  if kind == "table" then
    parts[1] = self:describe(getRawMetatable(value), inner)
    for key, field in next, value do
      parts[#parts + 1] = self:describe(key, inner) .. "=" .. self:describe(field, inner)
    end
  else
    parts[1] = instructionsOf(value)
    for index, upvalue in next, self.old.upvalues[value] or self.new.upvalues[value] do
      local isPaired = self.newOf[upvalue] or self.oldOf[upvalue]
      parts[#parts + 1] = index
        .. upvalue.name
        .. "="
        .. (isPaired and "" or self:describe(upvalue.value, inner))
    end
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

---A quick test for plain data, which spares most items of a long list a `describe`.
---@param old any
---@param new any
---@return boolean
function Pairing:isSameData(old, new)
  if type(old) ~= "table" or type(new) ~= "table" or self.newOf[old] or not self:isHeldOnce(old, new) then
    return self:isSame(old, new)
  end
  for key, value in next, old do
    local other = rawget(new, key)
    if not rawequal(value, other) and not self:isSameData(value, other) then
      return false
    end
  end
  for key in next, new do
    if rawget(old, key) == nil then
      return false
    end
  end
  return self:isSame(getRawMetatable(old), getRawMetatable(new))
end

---The unpaired objects of a list. It leaves out an object whose variable the other run has too, but does not use.
---@param list table
---@param own tidewire.ObjectGraph
---@param other tidewire.ObjectGraph
---@return any[]
function Pairing:unpairedItems(list, own, other)
  local items = {}
  for index = 1, rawlen(list) do
    local item = rawget(list, index)
    if own.references[item] and not self.newOf[item] and not self.oldOf[item] then
      local namesake = other.named[self.nameOf[item]]
      items[#items + 1] = (namesake == nil or other.references[namesake]) and item or nil
    end
  end
  return items
end

---Whether no item of a list has a named field, as in the rows of a grid. Such a row is known by its index.
---@param list table
---@return boolean
local function isGrid(list)
  for index = 1, rawlen(list) do
    local row = rawget(list, index)
    if type(row) ~= "table" or getRawMetatable(row) and rawget(getRawMetatable(row), "__index") then
      return false
    end
    for key in next, row do
      if type(key) ~= "number" then
        return false
      end
    end
  end
  return true
end

---@param old table
---@param new table
function Pairing:alignItems(old, new)
  local hasRows = isGrid(old) and isGrid(new)
  for index = 1, hasRows and rawlen(old) == rawlen(new) and rawlen(old) or 0 do
    if not (self.nameOf[rawget(old, index)] and self.nameOf[rawget(new, index)]) then
      self:pair(rawget(old, index), rawget(new, index))
    end
  end
  local before, after =
    self:unpairedItems(old, self.old, self.new), self:unpairedItems(new, self.new, self.old)
  local first = 1
  while before[first] and after[first] and self:isSameData(before[first], after[first]) do
    self:pair(before[first], after[first])
    first = first + 1
  end
  while #before >= first and #after >= first and self:isSameData(before[#before], after[#after]) do
    self:pair(table.remove(before), table.remove(after))
  end
  if not before[first] or not after[first] then
    return
  end
  align.objects(table.move(before, first, #before, 1, {}), table.move(after, first, #after, 1, {}), {
    describe = function(item)
      return self:describe(item)
    end,
    match = function(oldItem, newItem)
      if hasRows and self:describe(oldItem) ~= self:describe(newItem) then
        self.ambiguous[oldItem] = new
      end
      self:propose(oldItem, newItem)
    end,
    allowsEdit = function(oldItem, newItem)
      return not (self.nameOf[oldItem] and self.nameOf[newItem])
    end,
    onAmbiguous = function(oldItem)
      self.ambiguous[oldItem] = new
    end,
  })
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
  for key, baseline in next, self.restoredFields[old] or graph.NOTHING do
    self:propose(baseline, rawget(new, key))
  end
  if isList then
    self.lists[#self.lists + 1] = old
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

---Pairs the next object that is in a file-level local of the same name in both runs. The order matters: a later
---local may be only another name for a part of an earlier one.
---@return boolean hasPaired
function Pairing:resolveNextLocal()
  local declarations = self.new.declarations
  while not self.pending[1] and self.declarationsDone < #declarations do
    self.declarationsDone = self.declarationsDone + 1
    local key = declarations[self.declarationsDone]
    self:pair(self.old.named[key], self.new.named[key])
  end
  return self.pending[1] ~= nil
end

---@return boolean hasWorked
function Pairing:resolveLists()
  local lists = self.lists
  self.lists = {}
  for _, old in ipairs(lists) do
    self:alignItems(old, self.newOf[old])
  end
  return lists[1] ~= nil
end

---An object may be a key of several tables, of which only one tells it from the others. So guesses are made
---only when no table has a certain match left.
---@return boolean hasWorked
function Pairing:resolveKeys()
  local keyed = self.keyed
  for _, alignKeys in ipairs({ align.unique, align.objects }) do
    self.keyed = {}
    for _, old in ipairs(keyed) do
      local new = self.newOf[old]
      local before, after = align.unmatchedKeys(old, self.newOf), align.unmatchedKeys(new, self.oldOf)
      if before[1] and after[1] then
        self.keyed[#self.keyed + 1] = alignKeys == align.unique and old or nil
        alignKeys(before, after, {
          describe = function(key)
            local value = rawget(self.new.references[key] and new or old, key)
            return self:describe(key) .. self:describe(value)
          end,
          match = function(oldKey, newKey)
            self.isPairedAsKey[oldKey] = true
            self:pair(oldKey, newKey)
          end,
        })
      end
      for key, value in next, old do
        if IS_OBJECT[type(key)] then
          self:propose(value, rawget(new, self.newOf[key] or key))
        end
      end
    end
    if self.pending[1] then
      break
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
  until not (self:resolveCandidates() or self:resolveNextLocal() or self:resolveLists() or self:resolveKeys())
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
