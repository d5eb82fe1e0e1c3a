-- A state's data is a tree of plain tables, which the encoder reads directly. The game holds a proxy for each table.
-- A table is in one place at a time, so an assignment moves a table that has no place, and copies any other.

local pack, unpack, mathType = string.pack, string.unpack, math.type

---What is known of one table of a tree. A table that the game has not read may have no node yet.
---@class tidewire.StateNode
---@field data table
---@field type tidewire.StateType
---@field parent? tidewire.StateNode
---@field key? any Its key in the parent.
---@field proxy? table
---@field state? tidewire.State Only a root can have one. A root without one has been taken out of its state.

---The most bytes that a number, or the start of a string or a table, takes in a message, with its tag and a map's key.
local MOST_BYTES = 40

local tree = { MOST_BYTES = MOST_BYTES }

---The node of each plain table, and of each proxy.
---@type table<table, tidewire.StateNode>
local nodes = setmetatable({}, { __mode = "k" })
tree.nodes = nodes

---@param data table
---@param stateType tidewire.StateType
---@param parent? tidewire.StateNode
---@param key? any
---@return tidewire.StateNode
function tree.addNode(data, stateType, parent, key)
  local node = { data = data, type = stateType, parent = parent, key = key }
  nodes[data] = node
  return node
end

---@param node tidewire.StateNode
---@return tidewire.StateNode root
---@return integer depth How many messages enclose the node's values, not counting the root.
function tree.rootOf(node)
  local depth = 0
  while node.parent do
    depth, node = node.type.fields and depth + 1 or depth, node.parent
  end
  return node, depth
end

---A value's place, as the codec's errors write it: `game.Hero.items[2].name`.
---@param node tidewire.StateNode
---@param key? any
---@return string
function tree.pathOf(node, key)
  local path = node.parent and tree.pathOf(node.parent, node.key) or node.type.name
  if key == nil then
    return path
  elseif node.type.fields then
    return ("%s.%s"):format(path, key)
  end
  return (type(key) == "string" and "%s[%q]" or "%s[%s]"):format(path, key)
end

---Takes the table under a key out of the tree, before the caller replaces it. The game may still hold that table.
---@param node tidewire.StateNode
---@param key any
---@return tidewire.StateNode? detached
function tree.detach(node, key)
  local child = nodes[node.data[key]]
  if child and child.parent == node and child.key == key then
    child.parent, child.key = nil, nil
    return child
  end
  return nil
end

---@param data table
---@return table copy
---@return integer bytes An upper bound on its encoded size.
function tree.copy(data)
  local copy, bytes = {}, 0
  for key, value in next, data do
    local size = type(value) == "string" and #value or 0
    if type(value) == "table" then
      value, size = tree.copy(value)
    end
    copy[key], bytes = value, bytes + size + MOST_BYTES + (type(key) == "string" and #key or 0)
  end
  return copy, bytes
end

---A number stays as the game gave it, so that `state.share == 0.1` holds for a `float` field.
---@param given any
---@param decoded any
---@return any
function tree.chooseScalar(given, decoded)
  if given == decoded then
    return given
  end
  local isRounded = mathType(given)
    and mathType(decoded) == "float"
    and unpack("f", pack("f", given)) == decoded
  return isRounded and given or decoded
end

---Copies the game's own numbers into `decoded`. Most values are made of plain tables, and then need no more than this.
---@param decoded table
---@param given table
---@return boolean isPlain False if `given` holds a state's table, and then only some numbers have been copied.
function tree.keepNumbers(decoded, given)
  if nodes[given] then
    return false
  end
  for key, original in next, given do
    local kind, value = type(original), decoded[key]
    if kind == "number" then
      decoded[key] = tree.chooseScalar(original, value)
    elseif kind == "table" and type(value) == "table" and not tree.keepNumbers(value, original) then
      return false
    end
  end
  return true
end

---Gives a node the contents of `decoded`, which is `given` as clients will read it.
---@param node tidewire.StateNode
---@param decoded table
---@param given table A proxy, or a plain table.
---@param root tidewire.StateNode The root of the node's tree.
function tree.fill(node, decoded, given, root)
  local data, source = node.data, nodes[given] and nodes[given].data or given
  for key in next, data do
    local dropped = type(decoded[key]) ~= "table" and tree.detach(node, key)
    if dropped then
      dropped.state = { problem = "a reload has renamed or removed the field that held this table" }
    end
    if decoded[key] == nil then
      data[key] = nil
    end
  end
  for key, value in next, decoded do
    local original = rawget(source, key)
    if type(value) ~= "table" then
      value = tree.chooseScalar(original, value)
    elseif type(original) == "table" then
      tree.detach(node, key)
      value = tree.attach(node, key, value, original, root)
    end
    data[key] = value
  end
end

---Returns the table to store under a key. It is `given` itself if that is a state's table which has no place now.
---@param parent tidewire.StateNode
---@param key any
---@param decoded table
---@param given table A proxy, or a plain table.
---@param root tidewire.StateNode The root of the parent's tree.
---@return table data
function tree.attach(parent, key, decoded, given, root)
  if tree.keepNumbers(decoded, given) then
    return decoded
  end
  local node, childType = nodes[given], parent.type:childType(key)
  local ownRoot = node and tree.rootOf(node)
  if ownRoot and ownRoot ~= root and not ownRoot.state and node.type.kind == childType.kind then
    node.type, node.parent, node.key = childType, parent, key
  else
    node = tree.addNode(decoded, childType, parent, key)
  end
  tree.fill(node, decoded, given, root)
  return node.data
end

return tree
