-- Makes the same random changes to an entity's state and to plain tables, and compares the two after each.

local function same(plain, state, path)
  if type(plain) ~= "table" then
    return assert(plain == state, ("%s is %s, not %s"):format(path, state, plain))
  end
  assert(type(state) == "table", path .. " is no table")
  assert(#plain == #state and rawlen(plain) == rawlen(state), path .. " has another length")
  assert((next(plain) == nil) == (next(state) == nil), path .. ": next disagrees")
  local count = 0
  for key, value in pairs(plain) do
    count = count + 1
    same(value, state[key], path .. "." .. key)
    assert(rawequal(rawget(state, key), state[key]), path .. ": rawget disagrees")
  end
  for key, value in next, state do
    count = count - 1
    assert(rawequal(value, state[key]), path .. ": next gives another value")
  end
  assert(count == 0, path .. " has other keys")
end

local SLOTS = { "head", "hand", "foot" }
local serial = 0

local function newItem(name)
  return { name = name, count = 0, tags = { "new" } }
end

local function byName(first, second)
  return first.name < second.name
end

-- Each gets a state, the tables that its side holds, two indices of the list, a slot's name, and a new name.
local CHANGES = {
  function(s, _, _, _, _, name)
    table.insert(s.items, newItem(name))
  end,
  function(s, _, i, _, _, name)
    table.insert(s.items, i, newItem(name))
  end,
  function(s, held, i)
    held[#held + 1] = table.remove(s.items, i)
  end,
  function(s, held, i, _, slot)
    table.insert(held, s.items[i])
    table.insert(held, s.items[i].tags)
    table.insert(held, s.slots[slot] or s.weapon)
  end,
  function(s)
    table.sort(s.items, byName)
  end,
  function(s, _, i, j)
    s.items[i], s.items[j] = s.items[j], s.items[i]
  end,
  function(s, _, i, j)
    local item = table.remove(s.items, i)
    table.insert(s.items, j, item)
  end,
  function(s, _, i)
    s.items[i] = s.items[#s.items]
    s.items[#s.items] = nil
  end,
  function(s, _, i)
    local first = s.items[1]
    table.move(s.items, 2, i, 1)
    s.items[i] = first
  end,
  function(s, _, i)
    s.weapon, s.items[i] = s.items[i], s.weapon
  end,
  function(s, _, _, _, slot)
    s.slots[slot], s.slots.head = s.slots.head, s.slots[slot]
  end,
  function(s, _, i, _, slot)
    s.slots[slot] = s.items[i]
    table.remove(s.items, i)
  end,
  function(s, _, _, _, slot)
    s.items[#s.items + 1] = s.slots[slot]
    s.slots[slot] = nil
  end,
  function(s, _, i)
    local kept = {}
    for index, item in ipairs(s.items) do
      kept[#kept + 1] = index ~= i and item or nil
    end
    s.items = kept
  end,
  function(s)
    s.items = { table.unpack(s.items) }
  end,
  function(s, _, i, j)
    s.items[i].tags, s.items[j].tags = s.items[j].tags, s.items[i].tags
  end,
  function(s, _, i, j, _, name)
    table.insert(s.items[i].tags, 1, name)
    table.sort(s.items[i].tags)
    s.items[i].count = #table.concat(s.items[j].tags, ",")
  end,
  function(s, _, i, j)
    rawset(s, "health", i * j)
    table.insert(s.weights, 1, j / 4)
    table.move(s.weights, 1, #s.weights // 2, #s.weights // 2 + 1)
    s.weights[6] = #s.weights > 6 and table.remove(s.weights) or s.weights[6]
  end,
  function(s)
    for key in pairs(s.slots) do
      s.slots[key] = nil
    end
  end,
  function(_, held, i, _, _, name)
    for index = math.max(#held - 8, 1), #held do
      local key = held[index].name and "count" or 1
      held[index][key] = key == 1 and name or i
    end
  end,
}

-- Plain tables would take these. A state must raise an error, and stay as it was.
local MISTAKES = {
  function(s, i)
    table.insert(s.items, i, { cuont = 1 })
  end,
  function(s, i)
    table.insert(s.items[i].tags, 1, 5)
  end,
  function(s)
    s.items[1] = nil
  end,
  function(s)
    s.items[#s.items + 2] = s.items[1]
  end,
  function(s, i)
    s.weapon = { name = "bow", tags = s.items[i] }
  end,
  function(s, i)
    s.items[i].count = 2 ^ 31
  end,
  function(s)
    setmetatable(s.items, {})
  end,
}

---Returns the function that makes some changes, and then returns the plain tables.
return function(entity, seed)
  math.randomseed(seed)
  local plain = { health = 0, friend = 0, weapon = newItem("fist"), items = {}, slots = {}, weights = {} }
  entity.State = plain
  local state, heldPlain, heldState = entity.State, {}, {}
  return function(changes)
    for _ = 1, changes do
      serial = serial + 1
      local count = #plain.items
      local choice = count < 3 and 1 or math.random(-3, #CHANGES)
      local i, j = math.random(math.max(count, 1)), math.random(math.max(count, 1))
      local slot, name = SLOTS[math.random(#SLOTS)], math.random(1000) .. " " .. serial
      if choice < -1 then
        assert(not pcall(MISTAKES[math.random(#MISTAKES)], state, i), "a mistake was accepted")
      else
        CHANGES[math.max(choice, 1)](plain, heldPlain, i, j, slot, name)
        CHANGES[math.max(choice, 1)](state, heldState, i, j, slot, name)
      end
      -- A comparison reads every table, so it is often left out: reading must not be what keeps a state right.
      if math.random(3) == 1 then
        same(plain, state, ("seed %d, change %d: State"):format(seed, choice))
      end
    end
    same(heldPlain, heldState, ("seed %d: held"):format(seed))
    assert(Json.Encode(state) == Json.Encode(plain), "Json.Encode disagrees")
    return plain
  end
end
