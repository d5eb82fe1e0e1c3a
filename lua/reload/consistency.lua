-- Finds the edits that must be refused, because applying a part of them would corrupt the game's data.
--
-- A conflict over a variable or a field is harmless: the edit has changed a starting value, and the game has
-- moved on from it. But one call such as `grid:add(wall)` changes several tables, which must stay in agreement.
-- Such a call shows as entries that are added to a collection or removed from it.

local Changes = require("tidewire.reload.changes")
local graph = require("tidewire.reload.graph")

local next, rawget, type = next, rawget, type

local AMBIGUOUS_ITEM = "the edit cannot be taken whole: the game has changed an item of %s, and the edit does not "
  .. "show which item that is now. Give each item a local variable or an id, or save the changes one at a time."
local SPLIT_EDIT = "the edit cannot be taken whole: it changes %s, which the game has changed too%s. "
  .. "Restart the game to take this edit, or make the change in OnReload."

---Whether a key is one that code writes as a field's name.
---@param key any
---@return boolean
local function isName(key)
  return type(key) == "string" and key:find("^[%a_][%w_]*$") ~= nil or rawequal(key, graph.METATABLE)
end

---@param changes tidewire.Changes
---@param change tidewire.Change
---@return boolean
local function isList(changes, change)
  return change.slot == nil and not changes.pairing.new.isUpvalue[change.parent]
end

---Whether a change is of data. Functions can be added, removed and replaced one by one.
---@param changes tidewire.Changes
---@param change tidewire.Change
---@return boolean
local function isData(changes, change)
  if isList(changes, change) then
    return type(rawget(change.parent, 1) or rawget(change.oldParent, 1)) ~= "function"
  end
  return type(change.slot) ~= "function" and type(change.value or change.oldValue) ~= "function"
end

---Whether the game uses a table as a collection: it has added or removed keys, and all values are of one type.
---@param changes tidewire.Changes
---@param old table
---@return boolean
local function isCollectionInGame(changes, old)
  local live, liveOf, hasOtherKeys, extraKeys = changes.liveOf[old], changes.liveOf, false, 0
  if not live or graph.foreign[live] then
    return false
  end
  for key in next, old do
    hasOtherKeys, extraKeys = hasOtherKeys or rawget(live, liveOf[key] or key) == nil, extraKeys - 1
  end
  local kind
  for key, value in next, live do
    if isName(key) and type(value) ~= (kind or type(value)) then
      return false
    end
    kind, extraKeys = isName(key) and type(value) or kind, extraKeys + 1
  end
  return hasOtherKeys or extraKeys ~= 0
end

---Whether the edit changes a list's length, or only the order of its items.
---@param changes tidewire.Changes
---@param change tidewire.Change
---@return boolean
local function rearrangesList(changes, change)
  local old, new, counts = change.oldParent, change.parent, {}
  if rawlen(old) ~= rawlen(new) then
    return true
  end
  local function count(item, step)
    -- NaN cannot be a key.
    item = item ~= item and counts or item
    counts[item] = (counts[item] or 0) + step ~= 0 and (counts[item] or 0) + step or nil
  end
  for index = 1, rawlen(old) do
    count(changes.pairing.newOf[rawget(old, index)] or rawget(old, index), 1)
    count(rawget(new, index), -1)
  end
  return next(counts) == nil
end

---Whether a list that cannot be merged has a new item with functions, which would then never run.
---@param changes tidewire.Changes
---@param list table
---@return boolean
local function addsCode(changes, list)
  for index = 1, rawlen(list) do
    local item = rawget(list, index)
    if
      Changes.holdsFunctions(item)
      and changes.pairing.new.references[item]
      and not changes.pairing.oldOf[item]
    then
      return true
    end
  end
  return false
end

---Finds the tables that are keys or entries of collections, in the data structures that `edits` change.
---@param objects tidewire.ObjectGraph
---@param edits tidewire.Change[]
---@return table<table, tidewire.Change> By table, a change of its data structure.
---@return table<table, true> isMember The keys among them, and the values under such keys.
local function findEntries(objects, edits)
  local seen, entries, isMember = {}, {}, {}
  for _, change in ipairs(edits) do
    local root = change.parent
    -- The tables of globals and of modules have no parent, and belong to no one data structure.
    while objects.references[objects.parents[root]] and objects.parents[objects.parents[root]] do
      root = objects.parents[root]
    end
    local pending = { not seen[root] and root or nil }
    seen[root] = true
    local function reach(object, isEntry)
      if type(object) == "table" and objects.parents[object] then
        entries[object] = entries[object] or isEntry and change or nil
        pending[#pending + 1], seen[object] = not seen[object] and object or nil, true
      end
    end
    for _, container in ipairs(pending) do
      for key, value in next, container do
        reach(key, true)
        -- Most lists are constants, so a change of a list implicates only the members of sets and maps.
        reach(value, type(key) == "table" or change.slot ~= nil and not isName(key))
        if type(key) == "table" then
          isMember[key], isMember[type(value) == "table" and value or key] = true, true
        end
      end
    end
  end
  return entries, isMember
end

---@return boolean
local function never()
  return false
end

---Finds a conflict that cannot be left out, and the applicable change that depends on it, if there is one.
---@param changes tidewire.Changes
---@return tidewire.Change? conflict
---@return tidewire.Change? dependent
local function findSplitEdit(changes)
  local isCollection = setmetatable({}, {
    __index = function(cache, old)
      cache[old] = isCollectionInGame(changes, old)
      return cache[old]
    end,
  })
  local function addsOrRemovesEntry(change)
    return change.slot ~= nil
      and (change.oldValue == nil or change.value == nil)
      and (not isName(change.slot) or isCollection[change.oldParent])
  end

  -- Of the applicable changes: the first of any data, those of collections' entries, those of lists' lengths or
  -- orders, and the first in a collection to which the game has added too.
  local firstOfData, ofEntries, ofLists, inSharedCollection = nil, {}, {}, nil
  for _, change in ipairs(changes.applicable) do
    if isData(changes, change) then
      firstOfData = firstOfData or change
      if addsOrRemovesEntry(change) then
        table.insert(ofEntries, change)
        inSharedCollection = inSharedCollection or isCollection[change.oldParent] and change
      elseif isList(changes, change) and rearrangesList(changes, change) then
        table.insert(ofLists, change)
      end
    end
  end
  table.move(ofLists, 1, #ofLists, #ofEntries + 1, ofEntries)
  local entries, isMember = findEntries(changes.pairing.new, ofEntries)

  ---@return tidewire.Change? dependent
  local function findDependent(conflict)
    local isPlainField = isName(conflict.slot) and type(conflict.value or conflict.oldValue) ~= "table"
    if isList(changes, conflict) and rearrangesList(changes, conflict) then
      return firstOfData
    elseif addsOrRemovesEntry(conflict) and not isPlainField then
      return firstOfData
    elseif entries[conflict.parent] then
      -- The field may be an entry's position, which decides where the entry is stored.
      return entries[conflict.parent]
    elseif conflict.slot ~= nil and not isName(conflict.slot) then
      return ofEntries[1]
    end
    -- The value may be a count or a total of a collection. A field beside the new fields of a record is not.
    local isSameRecord = isPlainField
      and inSharedCollection
      and isName(inSharedCollection.slot)
      and rawequal(inSharedCollection.parent, conflict.parent)
    return not isSameRecord and inSharedCollection or nil
  end

  ---Whether leaving a conflict out would keep new code from running, or leave the game with another structure
  ---than the one that later edits are compared with.
  local function isEssential(conflict)
    if isList(changes, conflict) then
      return addsCode(changes, conflict.parent)
    end
    return not isName(conflict.slot)
      and addsOrRemovesEntry(conflict)
      and type(conflict.value or conflict.oldValue) == "table"
      and not conflict.isInGame
  end

  for _, conflict in ipairs(changes.conflicts) do
    local dependent = isData(changes, conflict) and findDependent(conflict) or nil
    if dependent or isEssential(conflict) then
      return conflict, dependent
    end
  end
  -- If the edit has changed a member's `x` and the game its `y`, neither has stored the member in the right place.
  for _, change in ipairs(changes.applicable) do
    local isPosition = isMember[change.parent] and type(change.oldValue) == "number"
    if isPosition and changes:hasState(change.oldParent, never) then
      return { parent = change.parent, oldParent = change.oldParent }, entries[change.parent]
    end
  end
  return nil, nil
end

---@param changes tidewire.Changes
---@param nameOf fun(parent: table, slot: any): string
---@return string? problem
return function(changes, nameOf)
  local pairing = changes.pairing
  local function isPartOfItem(old)
    return pairing.old.references[old] == 1 or not pairing.newOf[old]
  end
  for old, list in next, pairing.ambiguous do
    if changes:hasState(old, isPartOfItem) then
      return AMBIGUOUS_ITEM:format(nameOf(list))
    end
  end

  local conflict, dependent = findSplitEdit(changes)
  if not conflict then
    return nil
  end
  local rest = dependent and ", and with it " .. nameOf(dependent.parent, dependent.slot) or ""
  return SPLIT_EDIT:format(nameOf(conflict.parent, conflict.slot), rest)
end
