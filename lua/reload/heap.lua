-- One walk over everything that Lua holds, which exchanges objects and finds old code that is left.

local errors = require("tidewire.runtime.errors")
local graph = require("tidewire.reload.graph")

local getinfo, getlocal, setlocal = debug.getinfo, debug.getlocal, debug.setlocal
local getupvalue, setupvalue = debug.getupvalue, debug.setupvalue
local getuservalue, setuservalue = debug.getuservalue, debug.setuservalue
local getRawMetatable, setRawMetatable, getregistry =
  debug.getmetatable, debug.setmetatable, debug.getregistry
local next, rawget, rawset, type = next, rawget, rawset, type

local HOLDS_OTHERS = { table = true, ["function"] = true, thread = true, userdata = true }

---@class tidewire.Walk
---@field standIns table<any, any>
---@field isOld fun(fn: function, source: string): boolean
---@field reached table<any, true> What is in here beforehand is not looked into.

---@param walk tidewire.Walk
---@return table<string, true> leftovers Each closure and coroutine that still runs old code.
return function(walk)
  local standIns, reached, isOld = walk.standIns, walk.reached, walk.isOld
  local pending, waiting, leftovers = {}, 0, {}
  ---Most keys are the same few strings, and looking one up is quicker than asking its type.
  local isName = {}

  ---@param value any One that holds others.
  ---@return any standIn Nil if the value stays.
  local function visit(value)
    local standIn = standIns[value]
    local object = standIn or value
    if not reached[object] then
      waiting = waiting + 1
      reached[object], pending[waiting] = true, object
    end
    return standIn
  end

  local function enterTable(container)
    if graph.isFlat(container) then
      return
    end
    local moves
    for key, value in next, container do
      if HOLDS_OTHERS[type(value)] then
        local standIn = visit(value)
        if standIn then
          rawset(container, key, standIn)
        end
      end
      if not isName[key] then
        local kind = type(key)
        if kind == "string" then
          isName[key] = true
        elseif HOLDS_OTHERS[kind] and visit(key) then
          moves = moves or {}
          moves[#moves + 1] = key
        end
      end
    end
    for index = 1, moves and #moves or 0 do
      local key = moves[index]
      rawset(container, standIns[key], rawget(container, key))
      rawset(container, key, nil)
    end
  end

  local function enterFunction(fn)
    if isOld(fn, (graph.locate(fn))) then
      local info = getinfo(fn, "S")
      leftovers[("the closure at %s:%d"):format(info.short_src, info.linedefined)] = true
    end
    for index = 1, math.maxinteger do
      local name, value = getupvalue(fn, index)
      if not name then
        return
      end
      local standIn = HOLDS_OTHERS[type(value)] and visit(value)
      if standIn then
        setupvalue(fn, index, standIn)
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
        leftovers[("the coroutine at %s:%d"):format(info.short_src, info.currentline)] = true
      end
      -- The library's frames include this reload's own, with all that it is about to drop.
      for index = 1, (info.source == errors.LIBRARY or info.what == "C") and 0 or math.maxinteger do
        local name, value = getlocal(thread, level, index)
        if not name then
          break
        end
        local standIn = HOLDS_OTHERS[type(value)] and visit(value)
        if standIn then
          setlocal(thread, level, index, standIn)
        end
      end
    end
  end

  local function enterUserdata(object)
    for index = 1, math.maxinteger do
      local value, exists = getuservalue(object, index)
      if not exists then
        return
      end
      local standIn = HOLDS_OTHERS[type(value)] and visit(value)
      if standIn then
        setuservalue(object, standIn, index)
      end
    end
  end

  local ENTER =
    { table = enterTable, ["function"] = enterFunction, thread = enterThread, userdata = enterUserdata }

  visit(getregistry())
  visit(coroutine.running())
  while waiting > 0 do
    local object = pending[waiting]
    waiting = waiting - 1
    ENTER[type(object)](object)
    local metatable = getRawMetatable(object)
    local standIn = metatable and visit(metatable)
    if standIn then
      setRawMetatable(object, standIn)
    end
  end
  return leftovers
end
