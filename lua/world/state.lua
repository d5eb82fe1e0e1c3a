-- An entity's state on the server: plain tables behind proxies, so that each assignment is checked where it is made.

local effects = require("tidewire.effects")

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

local PROXY = { __name = "State" }

---@param data table
---@param commit fun(data: table, wantsDefaults: boolean): table? Raises for a wrong message.
---@return tidewire.State
function State.new(data, commit)
  return setmetatable({ data = data, commit = commit, proxies = setmetatable({}, WEAK_KEYS) }, State)
end

---@param value any
---@return any
function State:watch(value)
  if type(value) ~= "table" then
    return value
  end
  local proxy = self.proxies[value]
  if not proxy then
    proxy = setmetatable({}, PROXY)
    self.proxies[value], tables[proxy], owners[proxy] = proxy, value, self
  end
  return proxy
end

---A copy, except of this state's own tables, which stay what they are when a list is rearranged.
---@param value any
---@param around table<table, true> The tables that are being copied.
---@param depth integer
---@return any
function State:adopt(value, around, depth)
  if type(value) ~= "table" or around[value] or depth > DEEPEST_COPY then
    return value
  elseif owners[value] == self then
    return tables[value]
  end
  local copy = {}
  around[value] = true
  for key, item in pairs(value) do
    copy[key] = self:adopt(item, around, depth + 1)
  end
  around[value] = nil
  return copy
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
    if type(item) == "table" and data[key] then
      conform(data[key], item)
    elseif type(item) ~= "number" or data[key] == nil then
      data[key] = item
    end
  end
end

---@param container table
---@param key any
---@param value any
function State:assign(container, key, value)
  local before = container[key]
  local needsDefaults = before == nil or value == nil or type(value) == "table"
  container[key] = type(value) == "table" and self:adopt(value, {}, 1) or value
  local isRight, result = pcall(self.commit, self.data, needsDefaults)
  if not isRight then
    container[key] = before
    error(result, 0)
  elseif result then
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

function PROXY.__index(proxy, key)
  return owners[proxy]:watch(tables[proxy][key])
end

function PROXY.__newindex(proxy, key, value)
  owners[proxy]:assign(tables[proxy], key, value)
end

function PROXY.__len(proxy)
  return #tables[proxy]
end

local function nextItem(proxy, before)
  local key, value = next(tables[proxy], before)
  return key, owners[proxy]:watch(value)
end

function PROXY.__pairs(proxy)
  return nextItem, proxy, nil
end

return State
