-- An entity on the server. The table itself holds only the game's own fields.

local State = require("tidewire.services.world.lua.state")
local Vector = require("tidewire.std.vector").Vector
local arguments = require("tidewire.services.world.lua.arguments")
local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local port = require("tidewire.services.world.lua.port")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.EntityRecord
---@field Id integer
---@field Kind string
---@field Owner? integer
---@field Speed? number
---@field state? tidewire.State
---@field entityList tidewire.EntityList
---@field last? { position: tidewire.Point, heading: number } Once it is destroyed.

---@type table<table, tidewire.EntityRecord>
local records = setmetatable({}, { __mode = "k" })

---@type table<integer, function>
local moveCallbacks = {}
local lastMove = 0

local MOVE_OPTIONS = { AcceptanceRadius = "number" }

---@param entity any
---@return tidewire.EntityRecord
local function recordOf(entity)
  return records[entity] or errors.raise("expected an entity; call its methods with a colon")
end

---@param record tidewire.EntityRecord
---@return string
local function describe(record)
  return ("entity %d (%s)"):format(record.Id, record.Kind)
end

---@param record tidewire.EntityRecord
---@return integer id
local function livingId(record)
  if record.last then
    errors.raise(describe(record) .. " has been destroyed")
  end
  return record.Id
end

local Entity = {}

---@param target table A point, or an entity.
---@param callback? fun(result: string)
---@param options? { AcceptanceRadius?: number }
function Entity:MoveTo(target, callback, options)
  local id = livingId(recordOf(self))
  local handle = errors.optional(callback, "function", "the callback") and lastMove + 1
  if options ~= nil then
    errors.expectOptions(options, MOVE_OPTIONS, "MoveTo")
  end
  local radius = options and options.AcceptanceRadius
  if records[target] then
    port.moveTo(id, handle, radius, records[target].Id)
  else
    port.moveTo(id, handle, radius, arguments.coordinates(target, "a target that is no entity"))
  end
  if handle then
    lastMove, moveCallbacks[handle] = handle, callback
  end
end

function Entity:Stop()
  port.stop(recordOf(self).Id)
end

---@param point tidewire.Point
function Entity:Teleport(point)
  port.teleport(livingId(recordOf(self)), arguments.coordinates(point, "the position"))
end

function Entity:Destroy()
  local record = recordOf(self)
  if not record.last then
    record.last = { position = self.Position, heading = self.Heading }
    record.entityList:remove(self)
    port.destroy(record.Id)
  end
end

for _, name in ipairs({ "MoveTo", "Stop", "Teleport", "Destroy" }) do
  Entity[name] = effects.acting("Entity:" .. name, Entity[name])
end

---@return boolean
function Entity:IsValid()
  return not recordOf(self).last
end

---@return boolean
function Entity:IsMoving()
  return port.isMoving(recordOf(self).Id) == true
end

---@return tidewire.Point[]
function Entity:GetPath()
  return arguments.toPoints(port.pathOf(recordOf(self).Id))
end

---@type table<string, fun(record: tidewire.EntityRecord): any>
local getters = {}

for _, name in ipairs({ "Id", "Kind", "Owner", "Speed" }) do
  getters[name] = function(record)
    return record[name]
  end
end

function getters.Position(record)
  return record.last and Vector(record.last.position) or Vector(port.position(record.Id))
end

function getters.Heading(record)
  return record.last and record.last.heading or port.heading(record.Id)
end

function getters.State(record)
  return record.state and record.state:watch(record.state.data)
end

---@type table<string, fun(record: tidewire.EntityRecord, value: any)>
local setters = {}

function setters.Position(record, point)
  port.setPosition(livingId(record), arguments.coordinates(point, "the position"))
end

function setters.Heading(record, heading)
  errors.expect(heading, "number", "the heading")
  port.setHeading(livingId(record), heading)
end

function setters.Speed(record, speed)
  errors.expect(speed, "number", "the speed")
  port.setSpeed(livingId(record), speed)
  record.Speed = speed
end

function setters.State(record, message)
  if not record.state then
    errors.raise(describe(record) .. " was spawned without a StateType")
  end
  errors.expect(message, "table", "the state")
  record.state:replace(message)
end

for name, setter in pairs(setters) do
  setters[name] = effects.acting("Assigning an entity's " .. name, setter)
end

local META = { __name = "Entity" }

function META.__index(entity, key)
  local getter = getters[key]
  if getter then
    return getter(records[entity])
  end
  return Entity[key]
end

function META.__newindex(entity, key, value)
  if setters[key] then
    setters[key](records[entity], value)
  elseif getters[key] then
    errors.raise(("an entity's %s cannot be changed"):format(key))
  else
    arguments.checkKey(key)
    rawset(entity, key, value)
  end
end

function META.__tostring(entity)
  return describe(records[entity])
end

local entities = {}

---@param record tidewire.EntityRecord
---@param stateData? table
---@return table entity
function entities.new(record, stateData)
  local entity = setmetatable({}, META)
  records[entity] = record
  record.state = stateData
    and State.new(stateData, function(data, wantsDefaults)
      return port.setState(livingId(record), wantsDefaults, data)
    end)
  record.entityList:add(entity)
  return entity
end

---@param handle integer
---@param result string
function entities.onMoveEnded(handle, result)
  local callback = moveCallbacks[handle]
  moveCallbacks[handle] = nil
  tasks.start(callback, result)
end

---A reload may have added, renamed or removed fields. A state that no longer reads says so when it is next assigned.
---@param living table[]
function entities.rereadStates(living)
  for _, entity in ipairs(living) do
    local record = records[entity]
    if record.state then
      local isRead, decoded = pcall(port.readState, record.Id)
      if isRead then
        record.state:conformTo(decoded)
      end
    end
  end
end

return entities
