-- Reads and changes the variables of stopped coroutines, in their own Lua. It runs in a coroutine of its own, so a
-- level of a stopped one means the same here as it does to the host.

local describe = require("tidewire.debugger.describe")

---@class tidewire.ShownValue
---@field name? string
---@field value string
---@field type string
---@field container integer 0 if the value has no parts.
---@field length? integer Of a list that is too long to be shown at once.

---@class tidewire.Slot
---@field name string
---@field value any
---@field set? fun(value: any)

---@alias tidewire.Container fun(filter?: "named"|"indexed", start: integer, count: integer): tidewire.Slot[]

local LONGEST_WHOLE_LIST = 100
local MOST_FIELDS = 1000
---The properties that the library computes, by the `__name` of the metatable.
local PROPERTIES = { Entity = { "Id", "Kind", "Owner", "Position", "Heading", "State" } }

---@param debug debuglib The whole library, which scripts do not have.
---@return table<string, function>
return function(debug)
  ---@type tidewire.Container[]
  local containers = {}

  ---@param container tidewire.Container
  ---@return integer
  local function keep(container)
    containers[#containers + 1] = container
    return #containers
  end

  ---@param thread thread
  ---@param level integer
  ---@return tidewire.Slot[] slots Those of inner blocks come later.
  local function localsOf(thread, level)
    local slots = {}
    for index = 1, math.maxinteger do
      local name, value = debug.getlocal(thread, level, index)
      if not name then
        break
      elseif name:sub(1, 1) ~= "(" then
        local function set(new)
          debug.setlocal(thread, level, index, new)
        end
        slots[#slots + 1] = { name = name, value = value, set = set }
      end
    end
    return slots
  end

  ---@param thread thread
  ---@param level integer
  ---@return table
  local function varargsOf(thread, level)
    local values = { n = 0 }
    while debug.getlocal(thread, level, -values.n - 1) do
      values.n = values.n + 1
      values[values.n] = select(2, debug.getlocal(thread, level, -values.n))
    end
    return values
  end

  ---@param fn function
  ---@return tidewire.Slot[]
  local function upvaluesOf(fn)
    local slots = {}
    for index = 1, debug.getinfo(fn, "u").nups do
      local name, value = debug.getupvalue(fn, index)
      local function set(new)
        debug.setupvalue(fn, index, new)
      end
      slots[#slots + 1] = name ~= "_ENV" and { name = name, value = value, set = set } or nil
    end
    return slots
  end

  ---@param owner table
  ---@param key any
  ---@param value any
  ---@return tidewire.Slot
  local function fieldOf(owner, key, value)
    local function set(new)
      owner[key] = new
    end
    return { name = describe.key(key), value = value, set = set }
  end

  ---@param owner table
  ---@param isShown fun(key: any, value: any): boolean
  ---@return tidewire.Slot[]
  local function fieldsOf(owner, isShown)
    local slots, fields = {}, describe.fields(owner)
    local keys = describe.sortedKeys(fields, isShown)
    for index = 1, math.min(#keys, MOST_FIELDS) do
      slots[index] = fieldOf(owner, keys[index], fields[keys[index]])
    end
    slots[#slots + 1] = #keys > MOST_FIELDS and { name = "(more fields)", value = #keys - MOST_FIELDS } or nil
    return slots
  end

  ---@param owner table
  ---@param length integer The items up to this one are asked for in pages.
  ---@return tidewire.Container
  local function tableContainer(owner, length)
    return function(filter, start, count)
      local slots = {}
      if filter == "indexed" then
        for index = start + 1, math.min(length, start + (count > 0 and count or MOST_FIELDS)) do
          slots[#slots + 1] = fieldOf(owner, index, owner[index])
        end
        return slots
      end
      local metatable = debug.getmetatable(owner)
      for _, name in ipairs(metatable and PROPERTIES[rawget(metatable, "__name")] or {}) do
        local isRead, value = pcall(function()
          return owner[name]
        end)
        slots[#slots + 1] = isRead
            and value ~= nil
            and rawget(owner, name) == nil
            and fieldOf(owner, name, value)
          or nil
      end
      local fields = fieldsOf(owner, function(key)
        return filter ~= "named" or math.type(key) ~= "integer" or key < 1 or key > length
      end)
      table.move(fields, 1, #fields, #slots + 1, slots)
      slots[#slots + 1] = metatable and { name = "(metatable)", value = getmetatable(owner) }
      return slots
    end
  end

  ---@param value any
  ---@param name? string
  ---@return tidewire.ShownValue
  local function show(value, name)
    local shown =
      { name = name, value = describe.value(value), type = math.type(value) or type(value), container = 0 }
    if type(value) == "table" then
      local hasLength, length = pcall(function()
        return math.tointeger(#value)
      end)
      shown.length = hasLength and length and length > LONGEST_WHOLE_LIST and length or nil
      shown.container = keep(tableContainer(value, shown.length or 0))
    elseif type(value) == "function" and describe.place(value) and #upvaluesOf(value) > 0 then
      shown.container = keep(function()
        return upvaluesOf(value)
      end)
    end
    return shown
  end

  ---Runs code as if it stood at a frame's line.
  ---@param thread thread
  ---@param level integer
  ---@param code string
  ---@return any ...
  local function run(thread, level, code)
    ---@type table<string, tidewire.Slot>
    local visible = {}
    for _, slots in ipairs({ upvaluesOf(debug.getinfo(thread, level, "f").func), localsOf(thread, level) }) do
      for _, slot in ipairs(slots) do
        visible[slot.name] = slot
      end
    end
    local globals = visible._ENV and visible._ENV.value or _G
    local environment = setmetatable({}, {
      __index = function(_, name)
        if visible[name] then
          return visible[name].value
        end
        return globals[name]
      end,
      __newindex = function(_, name, value)
        if visible[name] then
          visible[name].value = value
          visible[name].set(value)
        else
          globals[name] = value
        end
      end,
    })
    local chunk, problem = load("return " .. code, "=expression", "t", environment)
    if not chunk then
      chunk, problem = load(code, "=expression", "t", environment)
    end
    local varargs = varargsOf(thread, level)
    return (chunk or error(problem, 0))(table.unpack(varargs, 1, varargs.n))
  end

  local variables = {}

  ---@param thread thread
  ---@param level integer
  ---@return { name: string, container: integer }[]
  function variables.scopes(thread, level)
    local function locals()
      local slots, varargs = localsOf(thread, level), varargsOf(thread, level)
      slots[#slots + 1] = varargs.n > 0 and { name = "...", value = varargs } or nil
      return slots
    end
    local function upvalues()
      return upvaluesOf(debug.getinfo(thread, level, "f").func)
    end
    local function globals()
      return fieldsOf(_G, function(name, value)
        return not rawequal(package.loaded[name], value)
          and (type(value) ~= "function" or describe.place(value) ~= nil)
      end)
    end
    return {
      { name = "Locals", container = keep(locals) },
      { name = "Upvalues", container = keep(upvalues) },
      { name = "Globals", container = keep(globals) },
    }
  end

  ---@param container integer
  ---@param filter? "named"|"indexed"
  ---@param start integer
  ---@param count integer 0 for all.
  ---@return tidewire.ShownValue[]
  function variables.list(container, filter, start, count)
    local shown = {}
    for index, slot in ipairs(containers[container](filter, start, count)) do
      shown[index] = show(slot.value, slot.name)
    end
    return shown
  end

  ---@param thread thread The new value is computed in this coroutine's frame.
  ---@param level integer
  ---@param container integer
  ---@param name string
  ---@param code string
  ---@return tidewire.ShownValue
  function variables.set(thread, level, container, name, code)
    local index, found = math.tointeger(tonumber(name:match("^%[(%d+)%]$") or "")), nil
    for _, slots in ipairs({
      containers[container](nil, 0, 0),
      index and containers[container]("indexed", index - 1, 1),
    }) do
      for _, slot in ipairs(slots) do
        found = slot.name == name and slot.set and slot or found
      end
    end
    local value = run(thread, level, code);
    (found or error(name .. " cannot be changed", 0)).set(value)
    return show(value)
  end

  ---@param thread thread
  ---@param level integer
  ---@param code string
  ---@return tidewire.ShownValue
  function variables.evaluate(thread, level, code)
    local results = table.pack(run(thread, level, code))
    if results.n == 1 then
      return show(results[1])
    end
    for index = 1, results.n do
      results[index] = describe.value(results[index])
    end
    return { value = table.concat(results, ", "), type = "", container = 0 }
  end

  ---@param thread thread
  ---@param level integer
  ---@param condition string
  ---@return boolean
  function variables.holds(thread, level, condition)
    return not not run(thread, level, "(" .. condition .. "\n)")
  end

  ---@param thread thread
  ---@param level integer
  ---@param message string Has expressions in braces.
  ---@return string
  function variables.format(thread, level, message)
    return (
      message:gsub("%b{}", function(braces)
        local value = run(thread, level, braces:sub(2, -2))
        return type(value) == "string" and value or describe.value(value)
      end)
    )
  end

  function variables.collect()
    collectgarbage()
  end

  function variables.forget()
    containers = {}
  end

  return variables
end
