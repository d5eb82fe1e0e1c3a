-- Checks the shapes of what a game passes to the world. The host checks the values.

local errors = require("tidewire.runtime.errors")
local vector = require("tidewire.std.vector")

local arguments = {}

---@param point any
---@param what string
---@return number, number, number
function arguments.coordinates(point, what)
  if not vector.isPoint(point) then
    local given = type(point) == "table" and "a table without them" or type(point)
    errors.raise(("%s must be a Vector or a table with the numbers X, Y and Z, not %s"):format(what, given))
  end
  return point.X, point.Y, point.Z
end

---Lua's own error for such a key would not name the game's line.
---@param key any
function arguments.checkKey(key)
  if key == nil or key ~= key then
    errors.raise(key == nil and "table index is nil" or "table index is NaN")
  end
end

---@param numbers number[] Three for each point.
---@return tidewire.Point[]
function arguments.toPoints(numbers)
  local points = {}
  for index = 1, #numbers, 3 do
    points[#points + 1] = vector.Vector(numbers[index], numbers[index + 1], numbers[index + 2])
  end
  return points
end

return arguments
