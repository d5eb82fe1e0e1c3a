-- Finds, for each table, function and local that a dry run of the old code has made, the one in the running game.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")

local IS_OBJECT, METATABLE = graph.IS_OBJECT, graph.METATABLE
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
---@return table<any, any> liveOf By old object, the live one; by old upvalue, a `tidewire.LiveUpvalue`.
return function(old, origins, roots)
  local liveOf, isMatched, pending = {}, {}, {}
  ---`unrecorded` has the slots that a file filled after their table was recorded. Only their present content is known.
  local unrecorded, keyed = {}, {}

  local function match(object, live)
    local kind = type(object)
    if old.references[object] and not liveOf[object] and kind == type(live) and not isMatched[live] then
      if not rawequal(object, live) and (kind ~= "function" or graph.isSameCode(object, live)) then
        liveOf[object], isMatched[live] = live, true
        pending[#pending + 1] = object
      end
    end
  end

  local function follow(object, liveParent, slot, present)
    if not liveOf[object] then
      local original, isKnown = origins:at(liveParent, slot)
      if isKnown then
        match(object, original)
      else
        unrecorded[#unrecorded + 1] = { object, present, liveParent }
      end
    end
  end

  local function enterTable(object, live)
    local isKeyed = false
    for key, value in next, graph.isFlat(object) and graph.NOTHING or object do
      if IS_OBJECT[type(key)] then
        isKeyed = true
      elseif IS_OBJECT[type(value)] then
        follow(value, live, key, rawget(live, key))
      end
    end
    keyed[#keyed + 1] = isKeyed and object or nil
    local metatable = getRawMetatable(object)
    if metatable then
      follow(metatable, live, METATABLE, getRawMetatable(live))
    end
  end

  local function enterFunction(object, live)
    for index, upvalue in next, old.upvalues[object] do
      if not liveOf[upvalue] then
        liveOf[upvalue] = { fn = live, index = index }
        if IS_OBJECT[type(upvalue.value)] then
          follow(upvalue.value, live, index, select(2, getupvalue(live, index)))
        end
      end
    end
  end

  local function resolveUnrecorded(object, present, liveParent)
    match(object, present)
    -- The game may have added to the same list, before or since.
    if type(object) == "function" and type(liveParent) == "table" then
      for index = 1, liveOf[object] and 0 or rawlen(liveParent) do
        match(object, rawget(liveParent, index))
      end
    end
  end

  local function resolveKeys(object, live)
    -- A key that a later file added has no record. It is recognised by a function in its key or value.
    local sources, candidates = {}, {}
    for _, key in ipairs(align.unmatchedKeys(object, liveOf)) do
      sources[codeOfEntry(key, rawget(object, key)) or ""] = true
    end
    for _, key in ipairs(align.unmatchedKeys(live, isMatched)) do
      candidates[#candidates + 1] = (origins:has(key) or sources[codeOfEntry(key, rawget(live, key))]) and key
        or nil
    end
    align.objects(align.unmatchedKeys(object, liveOf), candidates, match)
    for key, value in next, object do
      if IS_OBJECT[type(key)] and IS_OBJECT[type(value)] then
        follow(value, live, liveOf[key] or key, rawget(live, liveOf[key] or key))
      end
    end
  end

  for object, live in pairs(roots) do
    match(object, live)
  end
  while true do
    local object = table.remove(pending)
    local kind = type(object)
    if kind == "table" then
      enterTable(object, liveOf[object])
    elseif kind == "function" then
      enterFunction(object, liveOf[object])
    elseif not object and unrecorded[1] then
      resolveUnrecorded(table.unpack(table.remove(unrecorded), 1, 3))
    elseif not object and keyed[1] then
      object = table.remove(keyed)
      resolveKeys(object, liveOf[object])
    elseif not object then
      return liveOf
    end
  end
end
