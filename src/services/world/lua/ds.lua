-- `DS.World`: a room's entities, and the questions that it can ask of its level.

local EntityList = require("tidewire.services.world.lua.entity_list")
local Vector = require("tidewire.std.vector").Vector
local arguments = require("tidewire.services.world.lua.arguments")
local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local entities = require("tidewire.services.world.lua.entity")
local port = require("tidewire.services.world.lua.port")

local coordinates, optional = arguments.coordinates, errors.optional

local SPAWN_OPTIONS = {
  Kind = "string",
  Position = "table",
  Heading = "number",
  Speed = "number",
  Owner = "number",
  StateType = "string",
  State = "table",
}
local OBSTACLE_OPTIONS = { Position = "table", Size = "table", Heading = "number" }
local LINK_OPTIONS = { From = "table", To = "table", OneWay = "boolean" }

---@param x? number
---@return tidewire.Point?
local function pointOrNil(x, ...)
  return x and Vector(x, ...)
end

---@param first any
---@param firstName string
---@param second any
---@param secondName string
---@return number ...
local function twoPoints(first, firstName, second, secondName)
  local x, y, z = coordinates(first, firstName)
  return x, y, z, coordinates(second, secondName)
end

---@param handle integer
---@return { Remove: fun() }
local function removable(handle)
  return {
    Remove = effects.acting("Remove", function()
      port.remove(handle)
    end),
  }
end

local World = {}
local entityList = EntityList.new(World)

---@param options table
---@return table entity
function World:Spawn(options)
  errors.expectOptions(options, SPAWN_OPTIONS, "Spawn")
  local kind, speed, owner, stateType = options.Kind, options.Speed, options.Owner, options.StateType
  errors.expect(kind, "string", "Kind")
  if options.State and not stateType then
    errors.raise("a State needs a StateType: the name of its message")
  end
  local x, y, z = coordinates(options.Position or Vector(), "Position")
  local state, id = port.spawn(kind, x, y, z, options.Heading, speed, owner, stateType, options.State)
  return entities.new({ Id = id, Kind = kind, Owner = owner, Speed = speed, entityList = entityList }, state)
end

---@param point tidewire.Point
---@param radius number
---@param kind? string
---@return table[] entities Nearest first.
function World:FindWithin(point, radius, kind)
  errors.expect(radius, "number", "the radius")
  local found = port.within(radius, optional(kind, "string", "the kind"), coordinates(point, "the point"))
  for index, id in ipairs(found) do
    found[index] = entityList.byId[id]
  end
  return effects.dryRun and {} or found
end

---@param from tidewire.Point
---@param to tidewire.Point
---@return tidewire.Point[] points
---@return "Complete"|"Partial"|"OffMesh" status
function World:FindPath(from, to)
  local numbers, status = port.findPath(twoPoints(from, "the start", to, "the end"))
  return arguments.toPoints(numbers), status
end

---@param from tidewire.Point
---@param to tidewire.Point
---@return tidewire.Point? hit
function World:Raycast(from, to)
  return pointOrNil(port.raycast(twoPoints(from, "the start", to, "the end")))
end

---@param point tidewire.Point
---@param within? number
---@return tidewire.Point?
function World:NearestPoint(point, within)
  return pointOrNil(
    port.nearestPoint(optional(within, "number", "the distance"), coordinates(point, "the point"))
  )
end

---@param from tidewire.Point
---@param radius? number
---@return tidewire.Point?
function World:RandomPoint(from, radius)
  return pointOrNil(
    port.randomPoint(optional(radius, "number", "the radius"), coordinates(from, "the point"))
  )
end

---@param options { Position: tidewire.Point, Size: tidewire.Point, Heading?: number }
---@return { Remove: fun() }
function World:AddObstacle(options)
  errors.expectOptions(options, OBSTACLE_OPTIONS, "AddObstacle")
  return removable(
    port.addObstacle(options.Heading, twoPoints(options.Position, "Position", options.Size, "Size"))
  )
end

---@param options { From: tidewire.Point, To: tidewire.Point, OneWay?: boolean }
---@return { Remove: fun() }
function World:AddLink(options)
  errors.expectOptions(options, LINK_OPTIONS, "AddLink")
  return removable(port.addLink(options.OneWay, twoPoints(options.From, "From", options.To, "To")))
end

---@return number[]
function World:GetTriangles()
  return port.triangles()
end

for _, name in ipairs({ "Spawn", "RandomPoint", "AddObstacle", "AddLink" }) do
  World[name] = effects.acting("DS.World:" .. name, World[name])
end

---@param script table Gets the functions that the host calls.
---@return table World
return function(script)
  script.connectWorld, script.onMoveEnded = port.connect, entities.onMoveEnded
  function script.rereadStates()
    entities.rereadStates(entityList:list())
  end
  return World
end
