-- Finds, for each table, function and local that a dry run of the old code has made, the one in the running game.

local align = require("tidewire.reload.align")
local graph = require("tidewire.reload.graph")

local IS_OBJECT, METATABLE = graph.IS_OBJECT, graph.METATABLE
local getRawMetatable, getupvalue = debug.getmetatable, debug.getupvalue
local next, type = next, type

---A local of the running game, by a function that has it.
---@class tidewire.LiveCell
---@field fn function
---@field index integer

---@param key any
---@param value any
---@return string?
local function codeOfEntry(key, value)
  local fn = type(key) == "function" and key or value
  return type(fn) == "function" and graph.codeOf(fn) or nil
end

---@param old tidewire.Survey
---@param origins tidewire.Origins
---@param roots table<any, any> Live objects, by old one.
---@return table<any, any> liveOf By old object, the live one; by old cell, a `tidewire.LiveCell`.
return function(old, origins, roots)
  local liveOf, isClaimed, pending = {}, {}, {}
  ---Slots that a file which loaded later has filled, so that only their present content is known.
  local guesses, keyed = {}, {}

  local function claim(object, live)
    local kind = type(object)
    if old.references[object] and not liveOf[object] and kind == type(live) and not isClaimed[live] then
      if not rawequal(object, live) and (kind ~= "function" or graph.isSameCode(object, live)) then
        liveOf[object], isClaimed[live] = live, true
        pending[#pending + 1] = object
      end
    end
  end

  local function follow(object, liveParent, slot, present)
    if not liveOf[object] then
      local original, isKnown = origins:at(liveParent, slot)
      if isKnown then
        claim(object, original)
      else
        guesses[#guesses + 1] = { object, present, liveParent }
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
    for index, cell in next, old.cells[object] do
      if not liveOf[cell] then
        liveOf[cell] = { fn = live, index = index }
        if IS_OBJECT[type(cell.value)] then
          follow(cell.value, live, index, select(2, getupvalue(live, index)))
        end
      end
    end
  end

  local function resolveGuess(object, present, liveParent)
    claim(object, present)
    -- The game may have added to the same list, before or since.
    if type(object) == "function" and type(liveParent) == "table" then
      for index = 1, liveOf[object] and 0 or rawlen(liveParent) do
        claim(object, rawget(liveParent, index))
      end
    end
  end

  local function resolveKeys(object, live)
    -- A key that a later file added is not among the origins; a function in the entry gives it away.
    local sources, candidates = {}, {}
    for _, key in ipairs(align.freeKeys(object, liveOf)) do
      sources[codeOfEntry(key, rawget(object, key)) or ""] = true
    end
    for _, key in ipairs(align.freeKeys(live, isClaimed)) do
      candidates[#candidates + 1] = (origins:has(key) or sources[codeOfEntry(key, rawget(live, key))]) and key
        or nil
    end
    align.objects(align.freeKeys(object, liveOf), candidates, claim)
    for key, value in next, object do
      if IS_OBJECT[type(key)] and IS_OBJECT[type(value)] then
        follow(value, live, liveOf[key] or key, rawget(live, liveOf[key] or key))
      end
    end
  end

  for object, live in pairs(roots) do
    claim(object, live)
  end
  while true do
    local object = table.remove(pending)
    local kind = type(object)
    if kind == "table" then
      enterTable(object, liveOf[object])
    elseif kind == "function" then
      enterFunction(object, liveOf[object])
    elseif not object and guesses[1] then
      resolveGuess(table.unpack(table.remove(guesses), 1, 3))
    elseif not object and keyed[1] then
      object = table.remove(keyed)
      resolveKeys(object, liveOf[object])
    elseif not object then
      return liveOf
    end
  end
end
