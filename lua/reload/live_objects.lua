-- Finds, for each table, function and local that a dry run of the old code has made, the one in the running game.
-- It follows the records of where each object was at load, so the game may have moved the object since.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")

local IS_OBJECT, METATABLE, NOTHING = graph.IS_OBJECT, graph.METATABLE, graph.NOTHING
local getRawMetatable, getupvalue = debug.getmetatable, debug.getupvalue
local next, type = next, type

---An upvalue of the running game, given as a function that has it and its index there.
---@class tidewire.LiveUpvalue
---@field fn function
---@field index integer

---@param key any
---@param value any
---@return string?
local function codeOfEntry(key, value)
  local fn = type(key) == "function" and key or value
  return type(fn) == "function" and graph.codeOf(fn) or nil
end

---@param old tidewire.ObjectGraph
---@param origins tidewire.Origins
---@param roots table<any, any> Live objects, by old one.
---@param realOf table<function, function> The library function that each of the dry run's stubs replaces.
---@return table<any, any> liveOf By old object, the live one; by old upvalue, a `tidewire.LiveUpvalue`.
return function(old, origins, roots, realOf)
  local liveOf, isMatched, pending, keyed = {}, {}, {}, {}
  ---The ids of old objects whose live ones have been collected. What those held may still be in the game.
  local collectedIds = {}
  ---The slots that a file filled after their table was recorded. Only their present content is known.
  local unrecorded = {}

  local function idOf(object)
    return origins:idOf(liveOf[object] or object) or collectedIds[object]
  end

  local function match(object, live)
    local kind = type(object)
    if old.references[object] and not liveOf[object] and kind == type(live) and not isMatched[live] then
      if not rawequal(object, live) and (kind ~= "function" or graph.isSameCode(object, live)) then
        liveOf[object], isMatched[live] = live, true
        pending[#pending + 1] = object
      end
    end
  end

  local function follow(object, id, present, liveParent)
    local original = id and origins:objectOf(id)
    if original then
      match(object, original)
    elseif not id then
      unrecorded[#unrecorded + 1] = { object, present, liveParent }
    elseif old.references[object] and not collectedIds[object] then
      collectedIds[object], pending[#pending + 1] = id, object
    end
  end

  local function enterTable(object)
    local live, slots, isKeyed = liveOf[object] or NOTHING, origins:slotsOf(idOf(object)), false
    for key, value in next, graph.isFlat(object) and NOTHING or object do
      if IS_OBJECT[type(key)] then
        isKeyed = true
      elseif IS_OBJECT[type(value)] and not liveOf[value] then
        follow(value, slots[key], rawget(live, key), live)
      end
    end
    keyed[#keyed + 1] = isKeyed and object or nil
    local metatable = getRawMetatable(object)
    if metatable and not liveOf[metatable] then
      follow(metatable, slots[METATABLE], getRawMetatable(live))
    end
  end

  local function enterFunction(object)
    local live, slots = liveOf[object], origins:slotsOf(idOf(object))
    for index, upvalue in next, old.upvalues[object] do
      if not liveOf[upvalue] then
        liveOf[upvalue] = live and { fn = live, index = index }
        if IS_OBJECT[type(upvalue.value)] and not liveOf[upvalue.value] then
          follow(upvalue.value, slots[index], live and (select(2, getupvalue(live, index))))
        end
      end
    end
  end

  local function resolveUnrecorded(object, present, liveParent)
    match(object, present)
    -- The game may have added to the same list, before or since.
    if type(object) == "function" and liveParent then
      for index = 1, liveOf[object] and 0 or rawlen(liveParent) do
        match(object, rawget(liveParent, index))
      end
    end
  end

  ---@param alignKeys fun(before: any[], after: any[], alignment: tidewire.Alignment)
  local function resolveKeys(object, alignKeys)
    local live, id = liveOf[object] or NOTHING, idOf(object)
    local keys, sources, candidates = align.unmatchedKeys(object, liveOf), {}, {}
    if keys[1] then
      for _, key in ipairs(origins:keysOf(id)) do
        candidates[#candidates + 1] = not isMatched[key] and not graph.foreign[key] and key or nil
      end
      -- A key that a later file added has no record here. It is recognised by a function in its key or value.
      for _, key in ipairs(keys) do
        sources[codeOfEntry(key, rawget(object, key)) or ""] = true
      end
      for _, key in ipairs(align.unmatchedKeys(live, isMatched)) do
        candidates[#candidates + 1] = (origins:idOf(key) or sources[codeOfEntry(key, rawget(live, key))])
            and key
          or nil
      end
      alignKeys(keys, candidates, {
        match = match,
        describe = function(key)
          local value = rawget(old.references[key] and object or live, key)
          return align.fingerprint(key) .. "\1" .. align.fingerprint(value)
        end,
      })
    end
    for key, value in next, object do
      if IS_OBJECT[type(key)] and IS_OBJECT[type(value)] and not liveOf[value] and idOf(key) then
        follow(value, origins:atKey(id, idOf(key)), rawget(live, liveOf[key] or key))
      elseif liveOf[key] and IS_OBJECT[type(value)] then
        match(value, rawget(live, liveOf[key]))
      end
    end
  end

  local function matchPending()
    while pending[1] or unrecorded[1] do
      local object = table.remove(pending)
      if type(object) == "table" then
        enterTable(object)
      elseif type(object) == "function" then
        enterFunction(object)
      elseif not object then
        resolveUnrecorded(table.unpack(table.remove(unrecorded), 1, 3))
      end
    end
  end

  for stub, real in pairs(realOf) do
    liveOf[stub] = real
  end
  for object, live in pairs(roots) do
    match(object, live)
  end
  matchPending()
  -- An object may be a key of several tables, of which only one tells it from the others. So the certain
  -- matches of all tables come before any table's guesses.
  while keyed[1] do
    local batch = keyed
    keyed = {}
    for _, alignKeys in ipairs({ align.unique, align.objects }) do
      for _, object in ipairs(batch) do
        resolveKeys(object, alignKeys)
        matchPending()
      end
    end
  end
  return liveOf
end
