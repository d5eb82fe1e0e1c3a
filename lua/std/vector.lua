local errors = require("tidewire.runtime.errors")

local getmetatable, select, setmetatable, sqrt, type = getmetatable, select, setmetatable, math.sqrt, type

---@alias tidewire.Point { X: number, Y: number, Z: number }

local Vector = {}
local META = { __index = Vector, __name = "Vector" }

---The interpreter in WebAssembly does this by itself, unless the call is a tail call. So callers put it in parentheses.
---@param x number
---@param y number
---@param z number
---@return tidewire.Point
local function new(x, y, z)
  return setmetatable({ X = x, Y = y, Z = z }, META)
end

---@param value any
---@return boolean
local function isPoint(value)
  return type(value) == "table"
    and type(value.X) == "number"
    and type(value.Y) == "number"
    and type(value.Z) == "number"
end

---@param point tidewire.Point
---@return number, number, number
local function parts(point)
  if getmetatable(point) ~= META and not isPoint(point) then
    local given = type(point) == "table" and "a table without them" or type(point)
    errors.raise("expected a Vector or a table with the numbers X, Y and Z, got " .. given)
  end
  return point.X, point.Y, point.Z
end

---@param factor number|tidewire.Point
---@return number, number, number
local function factors(factor)
  if type(factor) == "number" then
    return factor, factor, factor
  end
  return parts(factor)
end

function META.__add(first, second)
  local x, y, z = parts(first)
  local u, v, w = parts(second)
  return (new(x + u, y + v, z + w))
end

function META.__sub(first, second)
  local x, y, z = parts(first)
  local u, v, w = parts(second)
  return (new(x - u, y - v, z - w))
end

function META.__mul(first, second)
  -- Scaling is the usual case, and there `first` can only be a vector.
  if type(second) == "number" then
    return (new(first.X * second, first.Y * second, first.Z * second))
  end
  local x, y, z = factors(first)
  local u, v, w = factors(second)
  return (new(x * u, y * v, z * w))
end

function META.__div(first, second)
  local x, y, z = factors(first)
  local u, v, w = factors(second)
  return (new(x / u, y / v, z / w))
end

function META.__unm(vector)
  return (new(-vector.X, -vector.Y, -vector.Z))
end

function META.__eq(first, second)
  return first.X == second.X and first.Y == second.Y and first.Z == second.Z
end

function META.__tostring(vector)
  return ("Vector(%s, %s, %s)"):format(vector.X, vector.Y, vector.Z)
end

---`^` computes in floats. The square of an integer could overflow.
---@return number
local function length(x, y, z)
  return (sqrt(x ^ 2 + y ^ 2 + z ^ 2))
end

---@return number
function Vector:Length()
  return length(parts(self))
end

---@param other tidewire.Point
---@return number
function Vector:Distance(other)
  local x, y, z = parts(self)
  local u, v, w = parts(other)
  return length(x - u, y - v, z - w)
end

---@param other tidewire.Point
---@return number
function Vector:Dot(other)
  local x, y, z = parts(self)
  local u, v, w = parts(other)
  return x * u + y * v + z * w
end

---@param other tidewire.Point
---@return tidewire.Point
function Vector:Cross(other)
  local x, y, z = parts(self)
  local u, v, w = parts(other)
  return (new(y * w - z * v, z * u - x * w, x * v - y * u))
end

---@return tidewire.Point unit The zero vector stays zero, and does not become NaN.
function Vector:Normalized()
  local x, y, z = parts(self)
  local size = length(x, y, z)
  return size == 0 and new(0, 0, 0) or new(x / size, y / size, z / size)
end

---@param other tidewire.Point
---@param fraction number
---@return tidewire.Point
function Vector:Lerp(other, fraction)
  local x, y, z = parts(self)
  local u, v, w = parts(other)
  errors.expect(fraction, "number", "the fraction")
  -- Unlike `x + (u - x) * fraction`, this ends exactly at `other`.
  local rest = 1 - fraction
  return (new(x * rest + u * fraction, y * rest + v * fraction, z * rest + w * fraction))
end

local function construct(_, ...)
  local x, y, z = ...
  if type(x) == "number" and type(y) == "number" and type(z) == "number" then
    return setmetatable({ X = x, Y = y, Z = z }, META)
  elseif select("#", ...) == 0 then
    return (new(0, 0, 0))
  elseif select("#", ...) == 1 then
    return (new(parts(x)))
  end
  errors.raise(("Vector takes three numbers, not %s, %s and %s"):format(type(x), type(y), type(z)))
end

return { Vector = setmetatable(Vector, { __call = construct }), isPoint = isPoint, new = new }
