-- Makes rows read-only. A script gets an empty proxy whose `__index` is the data, so that a read runs no function.

local errors = require("tidewire.runtime.errors")
local graph = require("tidewire.reload.graph")

local getRawMetatable, next, setmetatable, type = debug.getmetatable, next, setmetatable, type

local readOnly = {}

---Lua 5.1 and LuaJIT would find a proxy empty with `#`, `pairs` and `ipairs`, so there a script gets the data itself.
local HAS_PROXIES = _VERSION > "Lua 5.2"

function readOnly.refuse()
  errors.raise("a design table is read-only; copy the values that must change")
end

---@param value table
---@return table data
local function dataOf(value)
  return HAS_PROXIES and getRawMetatable(value).__index or value
end

local function nextField(proxy, key)
  return next(getRawMetatable(proxy).__index, key)
end

local function iterate(proxy)
  return nextField, proxy, nil
end

local function length(proxy)
  return #getRawMetatable(proxy).__index
end

---@param data table A decoded message, list or map, which no one else holds.
---@return table
function readOnly.wrap(data)
  for key, value in next, data do
    if type(value) == "table" then
      data[key] = readOnly.wrap(value)
    end
  end
  local result = data
  if HAS_PROXIES then
    result = setmetatable(
      {},
      { __index = data, __newindex = readOnly.refuse, __pairs = iterate, __len = length }
    )
  end
  -- A reload must not take a row for something that the game's code has made.
  graph.foreign[result] = true
  return result
end

---Gives new contents to a result of `wrap`. It and the tables in it keep their identity.
---@param wrapped table
---@param fresh table
function readOnly.refill(wrapped, fresh)
  local data = dataOf(wrapped)
  for key in next, data do
    if fresh[key] == nil then
      data[key] = nil
    end
  end
  for key, value in next, fresh do
    if type(value) ~= "table" then
      data[key] = value
    elseif type(data[key]) == "table" then
      readOnly.refill(data[key], value)
    else
      data[key] = readOnly.wrap(value)
    end
  end
end

---@param rawNext function
---@return function next One that finds a proxy's entries, since `next(list) == nil` is how scripts ask if it is empty.
function readOnly.nextFor(rawNext)
  return function(container, key)
    local metatable = getRawMetatable(container)
    if metatable and rawget(metatable, "__newindex") == readOnly.refuse then
      return metatable.__pairs(container)(container, key)
    end
    return rawNext(container, key)
  end
end

return readOnly
