-- The tables that a game holds for a state. Each is empty, so that every assignment reaches `__newindex`.

local rawFunctions = require("tidewire.runtime.raw_functions")
local tree = require("tidewire.services.world.lua.state_tree")

local nodes = tree.nodes

---What `getmetatable` gives. A deep copy can set this on its result, and `setmetatable` on a proxy is an error.
local PUBLIC_METATABLE = {}

---@param assign fun(proxy: table, key: any, value: any)
---@param fillVacated fun() Puts a copy in the slot that a list's item has just moved from.
---@return fun(node: tidewire.StateNode): table proxyOf
return function(assign, fillVacated)
  local metatables = {}

  local function proxyOf(node)
    if not node.proxy then
      node.proxy = setmetatable({}, metatables[node.type.kind])
      nodes[node.proxy] = node
    end
    return node.proxy
  end

  local function index(proxy, key)
    local node = nodes[proxy]
    local value = node.data[key]
    if type(value) ~= "table" then
      return value
    end
    local child = nodes[value]
    if child and child.key ~= key and child.parent == node then
      fillVacated()
      value = node.data[key]
      child = nodes[value]
    end
    child = child or tree.addNode(value, node.type:childType(key), node, key)
    return child.proxy or proxyOf(child)
  end

  local function nextEntry(proxy, previous)
    local key = next(nodes[proxy].data, previous)
    if key == nil then
      return nil
    end
    return key, index(proxy, key)
  end

  local function iterate(proxy)
    return nextEntry, proxy, nil
  end

  local function length(proxy)
    return #nodes[proxy].data
  end

  metatables.message, metatables.map, metatables.list = {}, {}, { __len = length }
  -- The encoder takes a table with `__len` for a list, unless `__isMap` tells it to count the keys.
  metatables.integerMap = { __len = length, __isMap = true }
  for _, metatable in pairs(metatables) do
    metatable.__index, metatable.__newindex = index, assign
    metatable.__pairs, metatable.__metatable = iterate, PUBLIC_METATABLE
  end

  rawFunctions.useProxies(nodes, { next = nextEntry, index = index, length = length })
  return proxyOf
end
