-- Lists what an edit changes, and decides for each change whether the live game can take it. Nothing here
-- changes the game.

local graph = require("tidewire.reload.graph")

local METATABLE, isSameValue = graph.METATABLE, graph.isSameValue
local getRawMetatable, getupvalue = debug.getmetatable, debug.getupvalue
local mathType, next, rawget, type = math.type, next, rawget, type

---A difference between the two dry runs, in a field, a metatable, an upvalue or a whole list.
---@class tidewire.Change
---@field parent table|tidewire.Upvalue The table or upvalue of the new run that has the change.
---@field oldParent table|tidewire.Upvalue
---@field target? table|tidewire.LiveUpvalue Nil if the game no longer holds the table.
---@field slot any The key in the new run, or `graph.METATABLE`. Nil for an upvalue or a list.
---@field liveSlot any
---@field oldValue any
---@field value any
---@field items? any[] For a list, the items that the live list gets.
---@field isInGame? boolean For a conflict: the game has made the same change.

---@class tidewire.Changes
---@field pairing tidewire.Pairing
---@field liveOf table<any, any>
---@field replacements table<any, any> Maps each replaced live function to the new one, and each other new object to the live one.
---@field applicable tidewire.Change[]
---@field conflicts tidewire.Change[] The changes of values that the game has changed too.
local Changes = {}
Changes.__index = Changes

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
---@return tidewire.Changes
function Changes.new(pairing, liveOf, editedSources)
  local replacements = {}
  for old, new in next, pairing.newOf do
    local live = liveOf[old]
    if live and type(old) == "function" and not wrapsCoroutine(old) then
      if editedSources[graph.locate(new)] or not graph.isSameCode(old, new) then
        replacements[live] = new
      else
        replacements[new] = live
      end
    elseif live and not pairing.old.isUpvalue[old] then
      replacements[new] = live
    end
  end
  return setmetatable(
    { pairing = pairing, liveOf = liveOf, replacements = replacements, applicable = {}, conflicts = {} },
    Changes
  )
end

---Whether the game has changed a table, or any table inside it that `includes` accepts.
---@param root any An object of the old run.
---@param includes fun(old: table): boolean
---@return boolean
function Changes:hasState(root, includes)
  local liveOf, pending, seen = self.liveOf, { root }, {}
  for _, old in ipairs(pending) do
    local live, extraKeys = type(old) == "table" and liveOf[old], 0
    for key, value in next, live and old or graph.NOTHING do
      if not isSameValue(liveOf[value] or value, rawget(live, liveOf[key] or key)) then
        return true
      elseif type(value) == "table" and not seen[value] and includes(value) then
        pending[#pending + 1], seen[value] = value, true
      end
      extraKeys = extraKeys - 1
    end
    for _ in next, live or graph.NOTHING do
      extraKeys = extraKeys + 1
    end
    if extraKeys ~= 0 then
      return true
    end
  end
  return false
end

---Whether the game has left a value as the old code made it, so that an edit may replace it.
---@param old any
---@param live any
---@return boolean
function Changes:isUntouched(old, live)
  if not isSameValue(self.liveOf[old] or old, live) then
    return false
  elseif type(old) ~= "table" then
    return true
  end
  local pairing = self.pairing
  -- A table that was paired only as a member of a set may be a different table in its new place.
  local function leavesGame(object)
    return not pairing.newOf[object] or pairing.isPairedAsKey[object] == true
  end
  return not (leavesGame(old) and self:hasState(old, leavesGame))
end

---@param change tidewire.Change
---@param live any The value that the game has there now.
function Changes:add(change, live)
  local isInGame =
    isSameValue(self.replacements[change.value] or change.value, self.replacements[live] or live)
  if not change.target or not self:isUntouched(change.oldValue, live) then
    change.isInGame = isInGame
    table.insert(self.conflicts, change)
  elseif not isInGame then
    table.insert(self.applicable, change)
  end
end

---@param value any
---@return boolean
function Changes.holdsFunctions(value)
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
    if not Changes.holdsFunctions(rawget(list, index)) then
      return false
    end
  end
  return true
end

---Whether the index of each item is also stored, in a field of the item or under the item as a key of the list.
---@param list table
---@return boolean
local function storesIndexes(list)
  local first = rawget(list, 1)
  for key, value in next, type(first) == "table" and first or graph.NOTHING do
    local isIndex = rawequal(value, 1)
    for index = 2, isIndex and rawlen(list) or 0 do
      local item = rawget(list, index)
      isIndex = isIndex and type(item) == "table" and rawequal(rawget(item, key), index)
    end
    if isIndex then
      return true
    end
  end
  return first ~= nil and rawequal(rawget(list, first), 1)
end

---Merges a list of callbacks item by item: the edit adds and removes its own items, and the game's items stay.
---@param old table
---@param new table
---@param live table
---@return any[] items
function Changes:mergeCallbacks(old, new, live)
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
  return table.move(added, 1, #added, #items + 1, items)
end

---@param old table
---@param new table
---@param length integer The length of the old list.
function Changes:compareLists(old, new, length)
  local isEdited = rawlen(new) ~= length
  for index = 1, isEdited and 0 or length do
    isEdited = isEdited or not self.pairing:isSame(rawget(old, index), rawget(new, index))
  end
  if not isEdited then
    return
  end
  local live = self.liveOf[old]
  local hasSameItems = live and graph.listLength(live) == length
  local isUntouched = hasSameItems
  for index = 1, hasSameItems and length or 0 do
    local item = rawget(old, index)
    hasSameItems = hasSameItems and isSameValue(self.liveOf[item] or item, rawget(live, index))
    isUntouched = isUntouched and self:isUntouched(item, rawget(live, index))
  end
  local change = { parent = new, oldParent = old, target = live }
  local areCallbacks = live and not isUntouched and isCallbackList(old) and isCallbackList(new)
  if isUntouched or areCallbacks and hasSameItems then
    change.items = {}
    for index = 1, rawlen(new) do
      change.items[index] = rawget(new, index)
    end
  elseif areCallbacks and not (storesIndexes(new) and storesIndexes(live)) then
    change.items = self:mergeCallbacks(old, new, live)
  end
  table.insert(change.items and self.applicable or self.conflicts, change)
end

---@param old table
function Changes:compareTables(old)
  local newOf, oldOf, liveOf = self.pairing.newOf, self.pairing.oldOf, self.liveOf
  local new, live = newOf[old], liveOf[old]
  local length = (rawlen(old) > 0 or rawlen(new) > 0) and graph.listLength(new) and graph.listLength(old)
  if length then
    self:compareLists(old, new, length)
  end

  for key, value in next, old do
    local expected, actual = newOf[value] or value, rawget(new, newOf[key] or key)
    if not isSameValue(expected, actual) and not (length and mathType(key) == "integer") then
      self:addField(old, key, value, actual)
    end
  end
  for key, value in next, new do
    if rawget(old, oldOf[key] or key) == nil and not (length and mathType(key) == "integer") then
      self:addField(old, oldOf[key] or key, nil, value)
    end
  end

  local oldMetatable, metatable = getRawMetatable(old), getRawMetatable(new)
  if live and not self.pairing:isSame(oldMetatable, metatable) then
    self:addField(old, METATABLE, oldMetatable, metatable)
  end
end

---@param old table
---@param key any As the old run has it, if it does.
---@param oldValue any
---@param value any
function Changes:addField(old, key, oldValue, value)
  local newOf, live, liveKey = self.pairing.newOf, self.liveOf[old], self.liveOf[key] or key
  local present
  if live and rawequal(key, METATABLE) then
    present = getRawMetatable(live)
  elseif live then
    present = rawget(live, liveKey)
  end
  self:add({
    parent = newOf[old],
    oldParent = old,
    target = live,
    slot = newOf[key] or key,
    liveSlot = liveKey,
    oldValue = oldValue,
    value = value,
  }, present)
end

function Changes:compareUpvalues()
  for new in next, self.pairing.new.isUpvalue do
    local old = self.pairing.oldOf[new]
    local live = self.liveOf[old] --[[@as tidewire.LiveUpvalue?]]
    if live and not self.pairing:isSame(old.value, new.value) then
      local change = { parent = new, oldParent = old, target = live, oldValue = old.value, value = new.value }
      self:add(change, (select(2, getupvalue(live.fn, live.index))))
    end
  end
end

return Changes
