-- Walks the whole heap once, to replace every reference to a replaced object and to find old code that is left.

local errors = require("tidewire.runtime.errors")
local graph = require("tidewire.reload.graph")
local version = require("tidewire.runtime.lua_version")

local getinfo, getlocal, setlocal = debug.getinfo, debug.getlocal, debug.setlocal
local getupvalue, setupvalue = debug.getupvalue, debug.setupvalue
local getuservalue, setuservalue = debug.getuservalue, debug.setuservalue
local getRawMetatable, setRawMetatable, getregistry =
  debug.getmetatable, debug.setmetatable, debug.getregistry
local next, rawget, rawset, type = next, rawget, rawset, type

local CAN_HOLD_REFERENCES = { table = true, ["function"] = true, thread = true, userdata = true }

---@class tidewire.Walk
---@field replacements table<any, any>
---@field isOld fun(fn: function, source: string): boolean
---@field retained table What only this table leads to is out of the game, so its old code is not reported.
---@field reached table<any, true> Gets every object that is visited. The walk skips objects that are already in it.

---@param walk tidewire.Walk
---@return table<string, true> oldCode Each closure and coroutine that still runs old code.
return function(walk)
  local replacements, reached, isOld = walk.replacements, walk.reached, walk.isOld
  local pending, waiting, oldCode = {}, 0, {}
  ---Most keys are the same few strings, and looking one up is quicker than asking its type.
  local isStringKey = {}

  ---@param value any A table, function, coroutine or userdata.
  ---@return any replacement Nil if the value stays.
  local function visit(value)
    local replacement = replacements[value]
    local object = replacement or value
    if not reached[object] then
      waiting = waiting + 1
      reached[object], pending[waiting] = true, object
    end
    return replacement
  end

  local function enterTable(container)
    if graph.isFlat(container) then
      return
    end
    local moves
    for key, value in next, container do
      if CAN_HOLD_REFERENCES[type(value)] then
        local replacement = visit(value)
        if replacement then
          rawset(container, key, replacement)
        end
      end
      if not isStringKey[key] then
        local kind = type(key)
        if kind == "string" then
          isStringKey[key] = true
        elseif CAN_HOLD_REFERENCES[kind] and visit(key) then
          moves = moves or {}
          moves[#moves + 1] = key
        end
      end
    end
    for index = 1, moves and #moves or 0 do
      local key = moves[index]
      rawset(container, replacements[key], rawget(container, key))
      rawset(container, key, nil)
    end
  end

  local function enterFunction(fn)
    if isOld(fn, (graph.locate(fn))) then
      local info = getinfo(fn, "S")
      oldCode[("the closure at %s:%d"):format(info.short_src, info.linedefined)] = true
    end
    -- On LuaJIT a function's globals are no upvalue.
    local globals = version.jit and visit(debug.getfenv(fn))
    if globals then
      debug.setfenv(fn, globals)
    end
    for index = 1, math.maxinteger do
      local name, value = getupvalue(fn, index)
      if not name then
        return
      end
      local replacement = CAN_HOLD_REFERENCES[type(value)] and visit(value)
      if replacement then
        setupvalue(fn, index, replacement)
      end
    end
  end

  local function enterThread(thread)
    for level = 0, math.maxinteger do
      local info = getinfo(thread, level, "Slf")
      if not info then
        return
      end
      if isOld(info.func, info.source) then
        oldCode[("the coroutine at %s:%d"):format(info.short_src, info.currentline)] = true
      end
      -- The library's frames are skipped, because this reload's own frames hold both dry runs.
      for index = 1, (info.source == errors.LIBRARY or info.what == "C") and 0 or math.maxinteger do
        local name, value = getlocal(thread, level, index)
        if not name then
          break
        end
        local replacement = CAN_HOLD_REFERENCES[type(value)] and visit(value)
        if replacement then
          setlocal(thread, level, index, replacement)
        end
      end
    end
  end

  local function enterUserdata(object)
    -- Before Lua 5.4, a userdata has exactly one user value.
    for index = 1, version.number < 504 and 1 or math.maxinteger do
      local value, exists = getuservalue(object, index)
      if value == nil and not exists then
        return
      end
      local replacement = CAN_HOLD_REFERENCES[type(value)] and visit(value)
      if replacement then
        setuservalue(object, replacement, index)
      end
    end
  end

  local ENTER =
    { table = enterTable, ["function"] = enterFunction, thread = enterThread, userdata = enterUserdata }

  local function visitPending()
    while waiting > 0 do
      local object = pending[waiting]
      waiting = waiting - 1
      ENTER[type(object)](object)
      local metatable = getRawMetatable(object)
      local replacement = metatable and visit(metatable)
      if replacement then
        setRawMetatable(object, replacement)
      end
    end
  end

  reached[walk.retained] = true
  visit(getregistry())
  visit(coroutine.running())
  -- The metatables of these types are nowhere in the heap.
  visit({ getRawMetatable(nil), getRawMetatable(false), getRawMetatable(0), (getRawMetatable("")) })
  visitPending()

  reached[walk.retained] = nil
  isOld = function()
    return false
  end
  visit(walk.retained)
  visitPending()
  return oldCode
end
