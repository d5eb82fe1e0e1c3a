-- An entity's state on the server: plain tables behind proxies, so that each assignment is checked where it is made.

local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")

---Deeper than any limit of the codec, which then says what is wrong.
local DEEPEST_COPY = 1002

---@class tidewire.State
---@field data table
---@field private commit fun(data: table, wantsDefaults: boolean): table?
---@field private proxies table<table, table>
local State = {}
State.__index = State

local WEAK_KEYS = { __mode = "k" }

---For each proxy, its table and the state that it is part of.
---@type table<table, table>, table<table, tidewire.State>
local tables, owners = setmetatable({}, WEAK_KEYS), setmetatable({}, WEAK_KEYS)

---For each proxy, the table that it was read from.
---@type table<table, table>
local homes = setmetatable({}, WEAK_KEYS)

local PROXY = { __name = "State" }

---@param data table
---@param commit fun(data: table, wantsDefaults: boolean): table? Raises for a wrong message.
---@return tidewire.State
function State.new(data, commit)
  return setmetatable({ data = data, commit = commit, proxies = setmetatable({}, WEAK_KEYS) }, State)
end

---@param value any
---@param home? table
---@return any
function State:watch(value, home)
  if type(value) ~= "table" then
    return value
  end
  local proxy = self.proxies[value]
  if not proxy then
    proxy = setmetatable({}, PROXY)
    self.proxies[value], tables[proxy], owners[proxy], homes[proxy] = proxy, value, self, home
  end
  return proxy
end

---@param value any
---@param around table<table, true> The tables that are being copied.
---@param depth integer
---@return any
local function copyOf(value, around, depth)
  if type(value) ~= "table" or around[value] or depth > DEEPEST_COPY then
    return value
  end
  local copy = {}
  around[value] = true
  for key, item in pairs(value) do
    copy[key] = copyOf(item, around, depth + 1)
  end
  around[value] = nil
  return copy
end

---A `float` field keeps the number that the game gave it, so that `state.share == 0.1` holds.
---@param given any
---@param decoded any
---@return boolean
local function roundsTo(given, decoded)
  return type(given) == "number"
    and math.type(decoded) == "float"
    and string.unpack("f", string.pack("f", given)) == decoded
end

---Gives a table the keys that clients will read, and keeps the tables inside it, which the game may hold.
---@param data table
---@param decoded table
local function conform(data, decoded)
  for key in pairs(data) do
    if decoded[key] == nil then
      data[key] = nil
    end
  end
  for key, item in pairs(decoded) do
    if type(item) == "table" and type(data[key]) == "table" then
      conform(data[key], item)
    elseif data[key] ~= item and not roundsTo(data[key], item) then
      data[key] = item
    end
  end
end

---Leaves a copy where a moved item was, so that no table is in two places.
---@param list table
---@param newIndex any
local function separate(list, newIndex)
  local moved = list[newIndex]
  for index, item in pairs(list) do
    if item == moved and index ~= newIndex then
      list[index] = copyOf(item, {}, 1)
    end
  end
end

---@param container table
---@param key any
---@param value any
function State:assign(container, key, value)
  local before = container[key]
  local needsDefaults = before == nil or value == nil or type(value) == "table"
  -- An item that the game holds stays what it is when its list is rearranged, or it is put back.
  local isMoved = homes[value] == container and (type(key) == "number" or tables[value] == before)
  container[key] = isMoved and tables[value] or copyOf(value, {}, 1)
  local isRight, result = pcall(self.commit, self.data, needsDefaults)
  if not isRight then
    container[key] = before
    error(result, 0)
  end
  if isMoved then
    separate(container, key)
  end
  if result then
    conform(self.data, result)
  end
end

State.assign = effects.acting("Assigning to an entity's State", State.assign)

---@param message table
function State:replace(message)
  local decoded = self.commit(message, true) --[[@as table]]
  for key in pairs(self.data) do
    self.data[key] = nil
  end
  conform(self.data, decoded)
end

---@param decoded table
function State:conformTo(decoded)
  conform(self.data, decoded)
end

function PROXY.__index(proxy, key)
  return owners[proxy]:watch(tables[proxy][key], tables[proxy])
end

function PROXY.__newindex(proxy, key, value)
  errors.checkKey(key)
  owners[proxy]:assign(tables[proxy], key, value)
end

function PROXY.__len(proxy)
  return #tables[proxy]
end

local function nextItem(proxy, before)
  local key, value = next(tables[proxy], before)
  return key, owners[proxy]:watch(value, tables[proxy])
end

function PROXY.__pairs(proxy)
  return nextItem, proxy, nil
end

return State
