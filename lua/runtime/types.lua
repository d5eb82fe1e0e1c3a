-- The checks and conversions that the generated stubs apply. A check takes a value and its name for an error,
-- and returns the value as the host takes it.

local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local port = require("tidewire.runtime.port")
local vector = require("tidewire.std.vector")

local newVector, type = vector.new, type

---@alias tidewire.Check fun(value: any, label: string): any

local types = {}

for _, wanted in ipairs({ "boolean", "number", "string", "table", "function" }) do
  types[wanted] = function(value, label)
    if type(value) ~= wanted then
      errors.expect(value, wanted, label)
    end
    return value
  end
end

---@type tidewire.Check
function types.integer(value, label)
  if types.number(value, label) % 1 ~= 0 then
    errors.raise(("%s must be a whole number, not %s"):format(label, value))
  end
  return value
end

---@type tidewire.Check
function types.key(value, label)
  if type(value) ~= "string" then
    local given = type(value) == "number" and value or type(value)
    return math.tointeger(given)
      or errors.raise(("%s must be an integer or a string, not %s"):format(label, given))
  end
  return utf8.len(value) and value or errors.raise(label .. " must be valid UTF-8")
end

---@type tidewire.Check
function types.text(value)
  return tostring(value)
end

---@param point any
---@param label string
---@return number x, number y, number z
function types.coordinates(point, label)
  if type(point) == "table" then
    local x, y, z = point.X, point.Y, point.Z
    if type(x) == "number" and type(y) == "number" and type(z) == "number" then
      return x, y, z
    end
  end
  local given = type(point) == "table" and "a table without them" or type(point)
  return errors.raise(
    ("%s must be a Vector or a table with the numbers X, Y and Z, not %s"):format(label, given)
  )
end

---@type tidewire.Check
function types.point(point, label)
  local x, y, z = types.coordinates(point, label)
  return { x = x, y = y, z = z }
end

---@param check tidewire.Check
---@return tidewire.Check
function types.optional(check)
  return function(value, label)
    if value == nil then
      return nil
    end
    return check(value, label)
  end
end

---@param choices string[]
---@return tidewire.Check
function types.oneOf(choices)
  return function(value, label)
    for _, choice in ipairs(choices) do
      if value == choice then
        return value
      end
    end
    errors.raise(("%s must be one of %s, not %s"):format(label, table.concat(choices, ", "), tostring(value)))
  end
end

---The list may have gaps, as one has from which players were removed.
---@param check tidewire.Check
---@return tidewire.Check
function types.list(check)
  return function(value, label)
    local items, itemLabel = {}, "each item of " .. label
    for index, item in pairs(types.table(value, label)) do
      if type(index) ~= "number" then
        errors.raise(("%s must be a list, and has the key %s"):format(label, tostring(index)))
      end
      items[#items + 1] = check(item, itemLabel)
    end
    return items
  end
end

---@param call string
---@param fields table<string, { [1]: string, [2]: tidewire.Check? }> By Lua's name: the host's name, and the check.
---@return tidewire.Check
function types.record(call, fields)
  return function(value, label)
    errors.expectKeys(types.table(value, label), fields, call)
    local record = {}
    for name, field in pairs(fields) do
      local item = value[name]
      if field[2] then
        item = field[2](item, name)
      end
      record[field[1]] = item
    end
    return record
  end
end

---@param self any
---@param method string
---@param name string
function types.expectColon(self, method, name)
  if type(self) ~= "table" or self[method] == nil then
    errors.raise(("call it with a colon: %s(...)"):format(name))
  end
end

---@generic T
---@param result T
---@param problem? string
---@return T
function types.orRaise(result, problem)
  if problem then
    errors.raise(problem)
  end
  return result
end

---@param x? number
---@return tidewire.Point?
function types.vector(x, y, z)
  return x and newVector(x, y, z)
end

---@param point? { x: number, y: number, z: number }
---@return tidewire.Point?
function types.toVector(point, ...)
  return point and newVector(point.x, point.y, point.z), ...
end

---@param numbers number[] Three for each point.
---@return tidewire.Point[]
function types.vectors(numbers, ...)
  local points = {}
  for index = 1, #numbers, 3 do
    points[#points + 1] = newVector(numbers[index], numbers[index + 1], numbers[index + 2])
  end
  return points, ...
end

---@param convert fun(item: any): any
---@return fun(list?: any[], ...): any[] A call that has failed gives an empty list.
function types.toList(convert)
  return function(list, ...)
    list = list or {}
    for index = 1, #list do
      list[index] = convert(list[index])
    end
    return list, ...
  end
end

---@param fields table<string, { [1]: string, [2]: function? }> By the host's name: Lua's name, and the conversion.
---@return fun(record?: table, ...): table?
function types.toRecord(fields)
  return function(record, ...)
    local result = record and {}
    for key, field in pairs(record and fields or {}) do
      local item = record[key]
      if field[2] then
        item = field[2](item)
      end
      result[field[1]] = item
    end
    return result, ...
  end
end

---@param remover any A function of the host's.
---@return { Remove: fun() }
function types.removable(remover)
  return {
    Remove = effects.acting("Remove", function()
      port.invoke(remover)
    end),
  }
end

---The tables that `replaceable` has made.
---@type table<table, true>
types.isReplaceable = {}

---@param stub function
---@return table callable A global that calls the stub, and that a game can also use as a table of its own.
function types.replaceable(stub)
  local callable = setmetatable({}, {
    __call = function(_, ...)
      return stub(...)
    end,
  })
  types.isReplaceable[callable] = true
  return callable
end

---@param globals table
---@param path string Such as `DS.World`. The tables on the way are made if they are missing.
---@return table
function types.tableAt(globals, path)
  local owner = globals
  for name in path:gmatch("%w+") do
    owner[name] = owner[name] or {}
    owner = owner[name]
  end
  return owner
end

return types
