-- A room's entities as Lua tables. An entity's own table holds only the game's fields; ours are in its record.

local EntityList = require("tidewire.services.world.lua.entity_list")
local createStates = require("tidewire.services.world.lua.state")
local errors = require("tidewire.runtime.errors")
local exports = require("tidewire.services.world.lua.exports")
local vector = require("tidewire.std.vector")

local Vector = vector.Vector

---@class tidewire.EntityRecord
---@field Id integer
---@field Kind string
---@field Owner? integer
---@field speed? number
---@field radius? number
---@field state? tidewire.State
---@field last? { position: tidewire.Point, heading: number } Once it is destroyed.

---@type table<table, tidewire.EntityRecord>
local records = setmetatable({}, { __mode = "k" })

---Each change of an entity needs its id, and one lookup here is quicker than three through its record.
---@type table<table, integer>
local livingIds = {}

local FIXED_FIELDS = { Id = true, Kind = true, Owner = true }

---The generated stubs fill these.
---@type table<string, function>, table<string, function>, table<string, function>
local methods, getters, setters = {}, {}, {}

---@param entity any
---@return tidewire.EntityRecord
local function recordOf(entity)
  return records[entity] or errors.raise("expected an entity; call its methods with a colon")
end

---@param entity table
---@return string
local function describe(entity)
  return ("entity %d (%s)"):format(records[entity].Id, records[entity].Kind)
end

---@param entity any
---@return integer id
local function livingIdOf(entity)
  local id = livingIds[entity]
  if not id and recordOf(entity) then
    errors.raise(describe(entity) .. " has been destroyed")
  end
  return id
end

local META = { __name = "Entity", __tostring = describe }

function META.__index(entity, key)
  local getter = getters[key]
  if getter then
    return getter(entity)
  elseif FIXED_FIELDS[key] then
    return records[entity][key]
  end
  return methods[key]
end

function META.__newindex(entity, key, value)
  local setter = setters[key]
  if key == "Radius" and not records[entity].radius then
    rawset(entity, key, value)
  elseif setter then
    setter(entity, value)
  elseif getters[key] or FIXED_FIELDS[key] then
    errors.raise(("an entity's %s cannot be changed"):format(key))
  else
    errors.checkKey(key)
    rawset(entity, key, value)
  end
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local list, states = EntityList.new(), createStates(host)
  exports.byId = list.byId
  local world = {
    classes = { ["DS.Entity"] = { methods = methods, getters = getters, setters = setters } },
    livingIdOf = livingIdOf,
    encodeStates = states.encodeChanges,
  }

  ---@param entity any
  ---@return integer
  function world.idOf(entity)
    return recordOf(entity).Id
  end

  ---@param given any An entity, or a list of them.
  ---@param label string
  ---@return integer[]
  function world.idsOf(given, label)
    errors.expect(given, "table", label)
    local ids = {}
    for _, entity in pairs(records[given] and { given } or given) do
      ids[#ids + 1] = (records[entity] or errors.raise(label .. " must be an entity or a list of entities")).Id
    end
    return ids
  end

  ---@param id integer
  ---@return table?
  function world.find(id)
    return list.byId[id]
  end
  world.entityWithId = world.find

  ---@param kind? string
  ---@return table[]
  function world.entities(kind)
    return list:list(kind)
  end

  ---@param options table With the keys that the host has.
  ---@param launcher? integer
  ---@return table entity
  function world.spawn(options, launcher)
    local message = options.state
    if message and not options.stateType then
      errors.raise("a State needs a StateType: the name of its message")
    end
    options.state = nil
    local entity, id = setmetatable({}, META), host.addEntity(options, launcher, message)
    local state = options.stateType and states.create(id, message)
    records[entity] = {
      Id = id,
      Kind = options.kind,
      Owner = options.owner,
      speed = options.speed,
      radius = options.radius,
      state = state,
    }
    livingIds[entity] = id
    list:add(entity)
    return entity
  end

  ---@param entity table
  ---@param options table
  ---@return table projectile
  function world.launch(entity, options)
    return world.spawn(options, livingIdOf(entity))
  end

  ---@param options? { asSeenBy?: integer, ignore?: integer[] }
  ---@return { Entity?: table, Point: tidewire.Point, Distance: number }?
  function world.trace(x, y, z, towardX, towardY, towardZ, most, options)
    local origin, direction = vector.new(x, y, z), vector.new(towardX, towardY, towardZ)
    local distance, id, hitX, hitY, hitZ =
      host.firstHit(origin, direction, most, options and options.asSeenBy, options and options.ignore)
    return distance and { Entity = list.byId[id], Point = vector.new(hitX, hitY, hitZ), Distance = distance }
  end

  ---@param entity table
  ---@param time number
  ---@return tidewire.Point
  function world.positionAt(entity, time)
    local record = recordOf(entity)
    return record.last and Vector(record.last.position) or host.pastPositionOf(record.Id, time)
  end

  ---@param entity table
  ---@return number?
  function world.radius(entity)
    return records[entity].radius
  end

  ---@param entity table
  ---@param radius number
  function world.setRadius(entity, radius)
    host.changeRadius(livingIdOf(entity), radius)
    records[entity].radius = radius
  end

  ---@param entity table
  ---@return tidewire.Point
  function world.position(entity)
    local record = records[entity]
    return record.last and Vector(record.last.position) or host.positionOf(record.Id)
  end

  ---@param entity table
  ---@return number
  function world.heading(entity)
    local record = records[entity]
    return record.last and record.last.heading or host.headingOf(record.Id)
  end

  ---@param entity table
  ---@return number?
  function world.speed(entity)
    return records[entity].speed
  end

  ---@param entity table
  ---@param speed number
  function world.setSpeed(entity, speed)
    host.changeSpeed(livingIdOf(entity), speed)
    records[entity].speed = speed
  end

  ---@param entity table
  ---@return table?
  function world.state(entity)
    local state = records[entity].state
    return state and (state.root.proxy or states.proxyOf(state.root))
  end

  ---@param entity table
  ---@param message table
  function world.setState(entity, message)
    local state = records[entity].state
      or errors.raise(describe(entity) .. " was spawned without a StateType")
    livingIdOf(entity)
    states.replace(state, message)
  end

  ---@param entity table
  ---@param target table A point, or an entity.
  ---@param callback? fun(result: string)
  ---@param options? { acceptanceRadius?: number }
  function world.moveTo(entity, target, callback, options)
    local id, radius = livingIdOf(entity), options and options.acceptanceRadius
    if records[target] then
      host.chase(id, records[target].Id, radius, callback)
    else
      host.walk(id, target, radius, callback)
    end
  end

  ---@param entity table
  function world.destroy(entity)
    local record = recordOf(entity)
    if not record.last then
      record.last = { position = world.position(entity), heading = world.heading(entity) }
      livingIds[entity] = nil
      list:remove(entity)
      if record.state then
        states.close(record.state, describe(entity) .. " has been destroyed")
      end
      host.removeEntity(record.Id)
    end
  end

  ---@param entity table
  ---@return boolean
  function world.isValid(entity)
    return not recordOf(entity).last
  end

  ---@param uid integer
  ---@param target? table|string An entity, a point, "All" or "None".
  ---@return boolean isInRoom
  function world.setView(uid, target)
    if target == nil or type(target) == "string" then
      return host.focusView(uid, target)
    elseif records[target] then
      return host.centreView(uid, world.position(target), records[target].Id)
    end
    return host.centreView(uid, target)
  end

  ---@param uid integer
  function world.destroyOwned(uid)
    for _, entity in ipairs(list:list()) do
      if records[entity].Owner == uid then
        world.destroy(entity)
      end
    end
  end

  function world.rereadStates()
    states.encodeChanges()
    for _, entity in ipairs(list:list()) do
      if records[entity].state then
        states.reread(records[entity].state)
      end
    end
  end

  return world
end
