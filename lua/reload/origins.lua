-- Records which object each field and upvalue held when its file had loaded. The game may later put another
-- object there, and a reload must not mistake that one for the original. The records keep no object alive.

local graph = require("tidewire.reload.graph")

local IS_OBJECT, METATABLE, foreign = graph.IS_OBJECT, graph.METATABLE, graph.foreign
local getRawMetatable, getupvalue = debug.getmetatable, debug.getupvalue
local next, rawequal, setmetatable, type = next, rawequal, setmetatable, type

---The slot for a key that is an object. It is a string, so that it does not keep the object alive.
---@param id integer
---@return string
local function slotOfId(id)
  return "\0" .. id
end

---Whether a function has the same upvalues as another, by name and by value.
---@param fn function
---@param other function
---@return boolean
local function hasUpvaluesOf(fn, other)
  local index = 1
  while true do
    local name, value = getupvalue(fn, index)
    local otherName, otherValue = getupvalue(other, index)
    if name ~= otherName or not rawequal(value, otherValue) then
      return false
    elseif not name then
      return true
    end
    index = index + 1
  end
end

---@class tidewire.Origins
---@field package ids table<any, integer>
---@field package objects? table<integer, any> The inverse of `ids`. It is made on demand, since only a reload needs it.
---@field package children table<integer, table> For an id, the id in each slot that held an object.
---@field package keys table<integer, integer[]> For a table's id, the ids of its keys that are objects.
---@field package count integer
local Origins = {}
Origins.__index = Origins

---@return tidewire.Origins
function Origins.new()
  local ids = setmetatable({}, { __mode = "k" })
  return setmetatable({ ids = ids, children = {}, keys = {}, count = 0 }, Origins)
end

---Records the roots' slots that have no record yet, and every new object that they lead to.
---@param roots any[]
---@param replacements table<any, any> An object that is a key here is recorded as its replacement.
---@param fields? table If given, only these fields of the first root are recorded.
function Origins:remember(roots, replacements, fields)
  self.objects = nil
  local ids, children = self.ids, self.children
  local pending, waiting = {}, 0

  local function idOf(object)
    local known = replacements[object] or object
    local id = ids[known]
    if not id then
      id = self.count + 1
      self.count, ids[known] = id, id
      if not foreign[object] then
        waiting = waiting + 1
        pending[waiting] = object
      end
    end
    return id
  end

  for _, root in ipairs(roots) do
    if IS_OBJECT[type(root)] then
      -- A root is walked once, whether or not `idOf` finds it new.
      local place = waiting + 1
      idOf(root)
      waiting, pending[place] = place, root
    end
  end

  local slots, lastFunction, lastSlots
  local function record(slot, _, value)
    if IS_OBJECT[type(value)] then
      slots = slots or {}
      slots[slot] = slots[slot] or idOf(value)
    end
  end

  while waiting > 0 do
    local object = pending[waiting]
    waiting = waiting - 1
    local kind = type(object)
    local id = ids[replacements[object] or object]
    slots = children[id]
    if kind == "table" then
      local entries = fields and rawequal(object, roots[1]) and fields or object
      for key, value in next, graph.isFlat(entries) and graph.NOTHING or entries do
        if IS_OBJECT[type(key)] then
          local keys = self.keys[id] or {}
          self.keys[id], keys[#keys + 1] = keys, idOf(key)
          if IS_OBJECT[type(value)] then
            record(slotOfId(idOf(key)), nil, value)
          end
        elseif IS_OBJECT[type(value)] then
          record(key, nil, value)
        end
      end
      record(METATABLE, nil, getRawMetatable(object))
    elseif kind == "function" and not slots and getupvalue(object, 1) then
      -- A file's functions come one after another, and many have the same upvalues, so they can share a record.
      if lastFunction and hasUpvaluesOf(object, lastFunction) then
        slots = lastSlots
      else
        graph.eachUpvalue(object, record)
        lastFunction, lastSlots = object, slots
      end
    end
    children[id] = slots
  end
end

---@param object any
---@return integer?
function Origins:idOf(object)
  return self.ids[object]
end

---@param id integer
---@return any object Nil if it has been collected.
function Origins:objectOf(id)
  if not self.objects then
    self.objects = setmetatable({}, { __mode = "v" })
    for object, own in next, self.ids do
      self.objects[own] = object
    end
  end
  return self.objects[id]
end

---A slot that a later file has filled has no record.
---@param id? integer
---@return table<any, integer> ids By key, `graph.METATABLE` or an upvalue's index.
function Origins:slotsOf(id)
  return self.children[id] or graph.NOTHING
end

---@param id? integer
---@param keyId integer
---@return integer? valueId
function Origins:atKey(id, keyId)
  return self:slotsOf(id)[slotOfId(keyId)]
end

---@param id? integer
---@return any[] keys The table's keys that were objects at load, and have not been collected.
function Origins:keysOf(id)
  local keys = {}
  for _, keyId in ipairs(self.keys[id] or graph.NOTHING) do
    keys[#keys + 1] = self:objectOf(keyId)
  end
  return keys
end

return Origins
