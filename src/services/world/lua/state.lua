-- Assignments to entities' states. Each one checks only the value that it assigns, and marks the top-level field
-- that holds it. The marked fields are encoded once, at the end of the tick.

local createProxies = require("tidewire.services.world.lua.state_proxy")
local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local stateTypes = require("tidewire.services.world.lua.state_types")
local tree = require("tidewire.services.world.lua.state_tree")

local measureScalar, nodes = stateTypes.measureScalar, tree.nodes
local getinfo, mathType, insert, remove, sort =
  debug.getinfo, math.type, table.insert, table.remove, table.sort

---@class tidewire.State
---@field id? integer The entity's.
---@field root? tidewire.StateNode
---@field freeBytes? number A lower bound on how much the state can grow. It is measured when this runs out.
---@field changed? table<string, true> The top-level fields that have yet to be encoded.
---@field isFull? true The last measurement found the state too large.
---@field isQueued? boolean
---@field problem? string The error that an assignment raises.

---An assignment has put a table in a second place. That place gets a copy, unless the next assignment shows that
---this was half of a swap or a move.
---@class tidewire.Duplicate
---@field original tidewire.StateNode
---@field node tidewire.StateNode With `key`, the place of the copy.
---@field key any
---@field displaced? tidewire.StateNode The item that a list's item has moved on top of.

local ASSIGNING = "Assigning to an entity's State"
local HOLE = "%s: this item is missing; a list has no holes, and no keys but its indices"
local MOVED =
  { problem = "this table has been moved, and the state has a copy of it; read it from the state again" }

---Stands for the state of a table that is in none. Nothing of it is sent, so it has no limit.
local NO_STATE = { freeBytes = math.huge }

---The function of Lua's own library that is assigning, such as `table.insert`.
---@return function?
local function assigningFunction()
  for level = 2, math.huge do
    local frame = getinfo(level, "Sf")
    if not frame or frame.source ~= errors.LIBRARY then
      return frame and frame.func
    end
  end
end

---While these two functions run, an item is in two places. The state is no larger when they have ended.
---@return boolean
local function isRearranging()
  local caller = assigningFunction()
  return caller == remove or caller == sort
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table states
return function(host)
  local typeWithId = stateTypes.createCache(host.describeType)
  ---@type tidewire.State[]
  local queue = {}
  ---Whether the host will call `encodeChanges` in the next tick.
  local isRequested = false
  ---One record serves every assignment, so that a sort makes no garbage. It is in use while it has an `original`.
  ---@type tidewire.Duplicate
  local duplicate = {} ---@diagnostic disable-line: missing-fields

  ---A list's item that moves stays in its old slot too, since the next assignment nearly always overwrites that slot.
  local function fillVacated()
    local node, key, original = duplicate.node, duplicate.key, duplicate.original
    if original and node.data[key] == original.data then
      local state, copy, bytes = tree.rootOf(node).state or NO_STATE, tree.copy(original.data)
      node.data[key] = copy
      state.freeBytes = state.freeBytes and state.freeBytes - bytes
    end
  end

  local function forgetDuplicate()
    if duplicate.node then
      fillVacated()
      duplicate.original, duplicate.node, duplicate.displaced = nil, nil, nil
    end
  end

  ---The original has lost its own place, so it takes that of its copy, and the game's reference to it stays good.
  local function moveOriginal()
    local node, key, original = duplicate.node, duplicate.key, duplicate.original
    local root, copy = tree.rootOf(node), nodes[node.data[key]]
    if copy and copy.proxy then
      original.state = MOVED
    elseif root ~= original then
      node.data[key] = tree.attach(node, key, node.data[key], original.data, root)
    end
  end

  ---Raises the error of an assignment that has changed nothing.
  ---@param node tidewire.StateNode
  ---@param key any
  ---@param problem string
  local function refuse(node, key, problem)
    -- `table.insert` has already shifted the later items to make room.
    if mathType(key) == "integer" and key >= 1 and key < #node.data and assigningFunction() == insert then
      duplicate.original = nil
      remove(node.data, key)
      for index = key, #node.data do
        local item = nodes[node.data[index]]
        if item then
          item.key = index
        end
      end
    end
    errors.raise(problem)
  end

  ---@param node tidewire.StateNode
  ---@param key any
  ---@param value any
  ---@param depth integer
  ---@return any decoded The value as clients will read it.
  ---@return integer bytes
  local function checkWithCodec(node, key, value, depth)
    local container = node.type
    local field = container.item and container or container.fields[key]
    -- The value goes into a message of its own. The steps that lead to it there are left out of an error's path.
    local message, steps, place = { [key] = value }, 0, nil
    if container.key then
      message, steps = { [field.name] = message }, 1
    elseif container.item then
      message, steps, place = { [field.name] = { value } }, 2, key
    end
    local decoded, bytes, problem =
      host.checkField(container.id, field and field.index, depth, steps, message)
    if problem then
      refuse(node, key, tree.pathOf(node, place) .. problem)
    elseif container.item then
      return decoded[field.name][container.key and key or 1], bytes
    end
    return decoded[key], bytes
  end

  ---@param node tidewire.StateNode
  ---@param key any
  ---@param value any
  ---@param depth integer
  ---@return any decoded
  ---@return integer bytes An upper bound on how much the state grows.
  local function check(node, key, value, depth)
    local container, data = node.type, node.data
    local field, keyBytes = container.item or container.fields[key], 0
    if container.item and value == nil then
      if not container.key and data[key] ~= nil and key ~= #data then
        refuse(node, key, HOLE:format(tree.pathOf(node, key)))
      end
      return nil, 0
    elseif container.key then
      keyBytes = measureScalar(container.key, key)
    elseif container.item and data[key] == nil and key ~= #data + 1 then
      refuse(node, key, HOLE:format(tree.pathOf(node, #data + 1)))
    end
    local other = field and field.oneof and value ~= nil and data[field.oneof]
    if other and other ~= key then
      local text = '%s: "%s" and "%s" are both set, but a oneof holds one field'
      refuse(node, key, text:format(tree.pathOf(node, field.oneof), other, key))
    end
    local bytes = field and keyBytes and measureScalar(field, value)
    if bytes then
      return value, bytes + keyBytes
    end
    return checkWithCodec(node, key, value, depth)
  end

  ---Raises an error if the assignment would take the state past the size of a message.
  ---@param state tidewire.State
  ---@param node tidewire.StateNode
  ---@param key any
  ---@param decoded any
  local function checkSize(state, node, key, decoded)
    if state.isFull and isRearranging() then
      return
    end
    local before = node.data[key]
    node.data[key] = decoded
    local freeBytes, problem = host.measureState(state.root.type.id, state.root.data)
    node.data[key] = before
    state.freeBytes, state.isFull = freeBytes or 0, problem and true
    if problem and not isRearranging() then
      refuse(node, key, state.root.type.name .. problem)
    end
  end

  ---Assigning a oneof's name sets that member to its zero value, and assigning nil clears the member that is set.
  ---@param node tidewire.StateNode
  ---@param oneof string
  ---@param member any
  local function chooseMember(node, oneof, member)
    local chosen, zero = node.data[oneof], node.type.oneofs[oneof][member]
    if member ~= nil and zero == nil then
      errors.raise(tree.pathOf(node, oneof) .. ": expected the name of one of this oneof's fields")
    elseif member ~= chosen then
      node.proxy[member or chosen] = zero
    end
  end

  ---@param root tidewire.StateNode
  ---@param node tidewire.StateNode
  ---@param key any
  ---@param decoded any
  ---@param value any
  ---@param isMove boolean Whether the value is an item of this list, which needs no copy.
  local function store(root, node, key, decoded, value, isMove)
    local data, item, original = node.data, nodes[value], duplicate.original
    if original and duplicate.node == node and duplicate.key == key then
      original = nil
    elseif original then
      fillVacated()
    end
    local displaced = tree.detach(node, key)
    if original and displaced == original then
      moveOriginal()
    end
    duplicate.original = nil

    if isMove then
      if item.parent then
        duplicate.original, duplicate.node, duplicate.key, duplicate.displaced =
          item, node, item.key, displaced
      end
      data[key], item.parent, item.key = item.data, node, key
    elseif type(decoded) == "table" and value ~= nil then
      data[key] = tree.attach(node, key, decoded, value, root)
      if item and item.parent and data[key] ~= item.data and tree.rootOf(item).state then
        duplicate.original, duplicate.node, duplicate.key, duplicate.displaced = item, node, key, nil
      end
    else
      data[key] = tree.chooseScalar(value, decoded)
    end

    local field = node.type.fields and node.type.fields[key]
    if field and field.oneof and (decoded ~= nil or data[field.oneof] == key) then
      data[field.oneof] = decoded ~= nil and key or nil
    end
  end

  ---@param state tidewire.State
  ---@param node tidewire.StateNode
  ---@param key any
  ---@param value any
  local function assignChecked(state, node, key, value)
    errors.checkKey(key)
    if state.problem then
      errors.raise(state.problem)
    elseif node.type.oneofs and node.type.oneofs[key] then
      return chooseMember(node, key, value)
    end
    key = mathType(key) and math.tointeger(key) or key
    local item, root, depth = nodes[value], tree.rootOf(node)
    local isOwnItem = item ~= nil and item.parent == node
    if isOwnItem and item.key == key then
      return
    end
    local endsSwap = duplicate.original and duplicate.node == node and duplicate.key == key
    local isMove = isOwnItem and mathType(key) ~= nil
      or item ~= nil and endsSwap and item == duplicate.displaced
    if isMove and node.data[key] ~= nil then
      return store(root, node, key, item.data, value, true)
    end
    local decoded, bytes = check(node, key, value, depth)
    state.freeBytes = state.freeBytes - bytes
    if state.freeBytes < 0 and value ~= nil then
      checkSize(state, node, key, decoded)
    end
    store(root, node, key, decoded, value, isMove)
  end

  ---@param proxy table
  ---@param key any
  ---@param value any
  local function assign(proxy, key, value)
    if effects.loading and effects.mustAsk() then
      return effects.ask(ASSIGNING, assign, proxy, key, value)
    end
    local node = nodes[proxy]
    local root, name = node, key
    while root.parent do
      root, name = root.parent, root.key
    end
    local state, data = root.state or NO_STATE, node.data
    -- One scalar in the place of another is what games assign most.
    local field = data[key] ~= nil
      and not (duplicate.original or state.problem)
      and (node.type.item or node.type.fields[key])
    local bytes = field and measureScalar(field, value)
    if bytes and bytes <= state.freeBytes then
      data[key], state.freeBytes = value, state.freeBytes - bytes
    else
      assignChecked(state, node, key, value)
    end
    local changed = state.changed
    if changed and not changed[name] and root.type.fields[name] then
      changed[name] = true
      if not state.isQueued then
        state.isQueued, queue[#queue + 1] = true, state
      end
      if not isRequested then
        isRequested = true
        host.requestEncoding()
      end
    end
  end

  local proxyOf = createProxies(assign, fillVacated)
  local states = { proxyOf = proxyOf }

  ---Gives a state the contents that the host has for it.
  ---@param state tidewire.State
  ---@param given table What the game has assigned. Its numbers stay as they are, and its tables may move.
  local function load(state, given)
    local decoded, typeId, freeBytes = host.readState(state.id)
    state.root.type, state.freeBytes, state.changed, state.problem = typeWithId(typeId), freeBytes, {}, nil
    tree.fill(state.root, decoded, given, state.root)
  end

  ---@param id integer An entity that has just been spawned.
  ---@param given? table
  ---@return tidewire.State
  function states.create(id, given)
    local decoded, typeId, freeBytes = host.readState(id)
    local root = { data = decoded, type = typeWithId(typeId), state = nil, proxy = nil }
    root.state = { id = id, root = root, freeBytes = freeBytes, changed = {}, isQueued = false }
    if given and not tree.keepNumbers(decoded, given) then
      forgetDuplicate()
      tree.fill(root, decoded, given, root)
    end
    return root.state
  end

  ---@param state tidewire.State
  ---@param given table
  function states.replace(state, given)
    host.assignState(state.id, given)
    forgetDuplicate()
    -- This frees the old tables to move into the new state.
    for key in next, state.root.data do
      tree.detach(state.root, key)
    end
    load(state, given)
  end

  ---Encodes the fields that have been assigned since the last call.
  function states.encodeChanges()
    forgetDuplicate()
    isRequested = false
    for index = #queue, 1, -1 do
      local state = queue[index]
      local root, changed = state.root, state.changed
      for name in next, changed do
        changed[name] = nil
        state.freeBytes =
          host.encodeField(state.id, root.type.id, root.type.fields[name].index, { [name] = root.data[name] })
      end
      state.isQueued, queue[index] = false, queue[#queue]
      queue[#queue] = nil
    end
  end

  ---Reads a state by a new protocol, which may have added, renamed or removed fields.
  ---@param state tidewire.State
  function states.reread(state)
    local isRead, problem = pcall(load, state, state.root.data)
    if not isRead then
      state.problem = ("this state no longer fits the protocol, so assign it whole: %s"):format(problem)
    end
  end

  ---@param state tidewire.State
  ---@param problem string The error that assignments raise from now on.
  function states.close(state, problem)
    forgetDuplicate()
    state.problem, state.changed = problem, state.isQueued and {} or nil
  end

  return states
end
