-- Keeps the variables and tables that an edit removes, in case a later edit brings them back. A file that is
-- saved halfway through a change must not cost the game its state.
--
-- A removed table is kept with its baseline: a copy of its fields as the old code made them. When its name comes
-- back, the baseline stands for the old run, so the usual three-way merge applies.

local graph = require("tidewire.reload.graph")

local IS_OBJECT, METATABLE = graph.IS_OBJECT, graph.METATABLE
local getRawMetatable, setRawMetatable = debug.getmetatable, debug.setmetatable
local getupvalue, upvaluejoin = debug.getupvalue, debug.upvaluejoin
local next, rawget, type = next, rawget, type

local WEAK_KEYS = { __mode = "k" }
---The metatable of what stands in a baseline for an object that the game has dropped.
local DROPPED = {}

---A removed local, or a removed field that held a table.
---@class tidewire.Removed
---@field original any The live value that it had at load.
---@field key? string A local's `graph.localKey`.
---@field holder? function Has the local as its only upvalue.
---@field parent? table The live table that had the field.
---@field slot? string

local store = {
  ---An entry with state stays. Any other lasts as long as something in the game holds its table.
  ---@type table<tidewire.Removed, true>
  entries = setmetatable({}, WEAK_KEYS),
  ---@type table<tidewire.Removed, true>
  withState = {},
  ---@type table<table, tidewire.Removed[]>
  byTable = setmetatable({}, WEAK_KEYS),
  ---@type table<table, table>
  baselines = setmetatable({}, WEAK_KEYS),
}

local retained = { store = store }

---@param entry tidewire.Removed
local function forget(entry)
  store.entries[entry], store.withState[entry] = nil, nil
end

---What `retained.addTo` has added to an old run.
---@class tidewire.Restored
---@field fields table<table, table<string, table>> By old table and key, the baseline of a removed field.
---@field copies table<table, table> By live table, its baseline as a table of the old run.
---@field isDropped table<table, true> The baselines of tables that the game had dropped, which need no merge.
---@field entries table<any, tidewire.Removed> By the upvalue or the baseline that stands for each.

---Adds the baselines of removed tables, and the removed locals that the new code has, to the old run's graph.
---@param old tidewire.ObjectGraph
---@param new tidewire.ObjectGraph
---@param liveOf table<any, any>
---@param dryRun tidewire.DryRun
---@return tidewire.Restored
function retained.addTo(old, new, liveOf, dryRun)
  local restored, oldOf = { fields = {}, copies = {}, isDropped = {}, entries = {} }, {}
  for object, live in next, next(store.entries) and liveOf or graph.NOTHING do
    oldOf[live] = object
  end

  local function toOld(live)
    local baseline = not oldOf[live] and store.baselines[live]
    if baseline then
      local copy = {}
      -- The count of 2 means "several", since the places that hold the table are not known.
      oldOf[live], restored.copies[live], old.references[copy] = copy, copy, 2
      if rawequal(getRawMetatable(live), DROPPED) then
        restored.isDropped[copy] = true
      else
        liveOf[copy] = live
      end
      for key, value in next, baseline do
        copy[toOld(key)] = toOld(value)
      end
      copy[METATABLE] = nil
      dryRun:setMetatable(setRawMetatable, copy, toOld(baseline[METATABLE]))
    end
    return oldOf[live] or live
  end

  for entry in next, store.entries do
    local key = entry.key
    if key and old.locals[key] == nil and (new.locals[key] or new.references[new.named[key]]) then
      local source, name = graph.splitLocalKey(key)
      local upvalue = { name = name, source = source, value = toOld(entry.original) }
      old.locals[key], old.isUpvalue[upvalue], restored.entries[upvalue] = upvalue, true, entry
      liveOf[upvalue] = { fn = entry.holder, index = 1 }
      if not old.references[old.named[key]] then
        old.named[key] = upvalue.value
      end
    end
  end
  for entry in next, store.entries do
    local parent = entry.parent and toOld(entry.parent)
    if parent and rawget(parent, entry.slot) == nil and restored.copies[liveOf[toOld(entry.original)]] then
      restored.fields[parent] = restored.fields[parent] or {}
      restored.fields[parent][entry.slot] = toOld(entry.original)
    end
  end
  return restored
end

---@param value any
---@return function
local function newHolder(value)
  return function()
    return value
  end
end

---Forgets what the edit has brought back, and replaces the functions that the game still holds from before.
---@param changes tidewire.Changes
---@param restored tidewire.Restored
local function finishRestoring(changes, restored)
  local pairing = changes.pairing
  for _, entry in next, restored.entries do
    forget(entry)
  end
  for entry in next, store.entries do
    if entry.parent and pairing.newOf[restored.copies[entry.original]] then
      forget(entry)
    end
  end
  for live, copy in next, restored.copies do
    if pairing.newOf[copy] then
      store.baselines[live], store.byTable[live] = nil, nil
    end
  end
  for _, change in ipairs(next(restored.copies) and changes.applicable or graph.NOTHING) do
    local was, fn = change.oldValue, change.value
    if restored.copies[change.target] and type(was) == "function" and type(fn) == "function" then
      local isOwn = not graph.foreign[was] and not pairing.old.references[was] and not pairing.oldOf[fn]
      if isOwn and graph.locate(was) == graph.locate(fn) then
        changes.replacements[was] = fn
      end
    end
  end
end

---Keeps what the edit removes. Call it before the changes are applied.
---@param changes tidewire.Changes
---@param restored tidewire.Restored
---@return table<string, true> names The locals with state that this edit has removed.
function retained.update(changes, restored)
  finishRestoring(changes, restored)
  local pairing, liveOf, names, toLiveCache, keptKeys = changes.pairing, changes.liveOf, {}, {}, {}

  local function isRemovedTable(old)
    return type(old) == "table" and pairing.old.references[old] ~= nil and not pairing.newOf[old]
  end

  ---Saves the baseline of a removed table.
  local function toLive(old)
    if not IS_OBJECT[type(old)] or toLiveCache[old] then
      return toLiveCache[old] or old
    end
    local live = liveOf[old] or pairing.old.references[old] and setmetatable({}, DROPPED) or old
    toLiveCache[old] = live
    if isRemovedTable(old) then
      local baseline = { [METATABLE] = toLive(getRawMetatable(old)) }
      for key, value in next, old do
        baseline[toLive(key)] = toLive(value)
      end
      store.baselines[live] = baseline
    end
    return live
  end

  local function keep(entry, old, hasState)
    entry.original = toLive(old)
    store.entries[entry], store.withState[entry] = true, hasState or nil
    if not hasState then
      store.byTable[entry.original] = store.byTable[entry.original] or {}
      table.insert(store.byTable[entry.original], entry)
    end
  end

  ---@param live tidewire.LiveUpvalue
  local function keepLocal(key, old, live, isNewlyRemoved)
    local hasState = not changes:isUntouched(old, (select(2, getupvalue(live.fn, live.index))))
    if hasState or isRemovedTable(old) then
      local entry = { key = key, holder = newHolder() }
      upvaluejoin(entry.holder, 1, live.fn, live.index)
      keep(entry, old, hasState)
      keptKeys[key] = entry
    end
    if hasState and isNewlyRemoved then
      local source, name = graph.splitLocalKey(key)
      names[name .. " in " .. source:sub(2)] = true
    end
  end

  for key, upvalue in next, pairing.old.locals do
    if upvalue and not pairing.newOf[upvalue] and liveOf[upvalue] then
      keepLocal(key, upvalue.value, liveOf[upvalue], not restored.entries[upvalue])
    end
  end
  for key, old in next, pairing.old.named do
    if
      not keptKeys[key]
      and not pairing.newOf[pairing.old.locals[key]]
      and isRemovedTable(old)
      and liveOf[old]
    then
      keepLocal(key, old, { fn = newHolder(liveOf[old]), index = 1 }, true)
    end
  end
  for entry in next, store.entries do
    if (keptKeys[entry.key] or entry) ~= entry then
      forget(entry)
    end
  end

  for _, list in ipairs({ changes.applicable, changes.conflicts }) do
    for _, change in ipairs(list) do
      if type(change.slot) == "string" and change.target and isRemovedTable(change.oldValue) then
        keep({ parent = change.target, slot = change.slot }, change.oldValue, false)
      end
    end
  end
  return names
end

return retained
