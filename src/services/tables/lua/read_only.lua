-- Makes rows read-only. A script gets an empty proxy whose `__index` is the data, so that a read runs no function.

local errors = require("tidewire.runtime.errors")
local graph = require("tidewire.reload.graph")

local getRawMetatable, setRawMetatable = debug.getmetatable, debug.setmetatable
local next, setmetatable, type = next, setmetatable, type

local readOnly = {}

---Lua 5.1 and LuaJIT would find a proxy empty with `#` and `table.concat`, so there a script gets a list itself.
local HAS_LIST_PROXIES = _VERSION > "Lua 5.2"

---What `getmetatable` gives. A deep copy that sets this on its result is then a plain table, and not another proxy.
local PUBLIC_METATABLE = {}

function readOnly.refuse()
  errors.raise("a design table is read-only; copy the values that must change")
end

---@param value table
---@return table data
local function dataOf(value)
  local metatable = getRawMetatable(value)
  return metatable and metatable.__index or value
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
---@param parent? table The proxy that it is in.
---@return table
function readOnly.wrap(data, parent)
  local result = data
  if HAS_LIST_PROXIES or data[1] == nil and next(data) ~= nil then
    result = setmetatable({}, {
      __index = data,
      __newindex = readOnly.refuse,
      __pairs = iterate,
      __len = length,
      __metatable = PUBLIC_METATABLE,
      -- A reload finds a list through its row, so a script that holds only the list must keep the row alive.
      parent = parent,
    })
  end
  for key, value in next, data do
    if type(value) == "table" then
      data[key] = readOnly.wrap(value, result)
    end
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
      data[key] = readOnly.wrap(value, wrapped)
    end
  end
end

---Makes the proxy of a whole design table. Where `#` ignores a table's `__len`, it is a userdata.
---@param metamethods table
---@return table
function readOnly.newProxy(metamethods)
  metamethods.__newindex, metamethods.__metatable = readOnly.refuse, PUBLIC_METATABLE
  local proxy = HAS_LIST_PROXIES and {} or newproxy() -- luacheck: read globals newproxy
  setRawMetatable(proxy, metamethods)
  graph.foreign[proxy] = true
  return proxy
end

---@param value any
---@return boolean
local function isProxy(value)
  local metatable = getRawMetatable(value)
  return metatable ~= nil and rawget(metatable, "__newindex") == readOnly.refuse
end

local function nextItem(list, index)
  local item = list[index + 1]
  return item and index + 1, item
end

---Lua's own `next` would find a proxy empty, and so would `ipairs` on Lua 5.1 and LuaJIT.
---@param globals table
---@return table<string, function> replacements By the global's name.
function readOnly.iterators(globals)
  local ownNext, ownIpairs, replacements = globals.next, globals.ipairs, {}
  function replacements.next(container, key)
    if isProxy(container) then
      return getRawMetatable(container).__pairs(container)(container, key)
    end
    return ownNext(container, key)
  end
  if not HAS_LIST_PROXIES then
    function replacements.ipairs(list)
      if isProxy(list) then
        return nextItem, list, 0
      end
      return ownIpairs(list)
    end
  end
  return replacements
end

return readOnly
