-- `Client.World`: the entities in a client's view.

local EntityList = require("tidewire.services.world.lua.entity_list")
local Vector = require("tidewire.std.vector").Vector
local callbacks = require("tidewire.runtime.callbacks")
local errors = require("tidewire.runtime.errors")
local exports = require("tidewire.services.world.lua.exports")

local setmetatable, type = setmetatable, type

---Each frame reads every position, and the numbers need none of the checks that `Vector(...)` makes.
local VECTOR = getmetatable(Vector(0, 0, 0))

---@class tidewire.SeenEntity
---@field Id integer
---@field Kind string
---@field Owner? integer
---@field State? table

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local entityList, methods, poseOf = EntityList.new(), exports.methods, host.poseOf
  local byId = entityList.byId
  exports.byId = byId
  ---The projectiles that this client has launched, by the server's ids; and those ids, by the projectiles.
  ---@type table<integer, tidewire.SeenEntity>, table<tidewire.SeenEntity, integer>
  local byServerId, serverIds = {}, {}
  local world = { classes = { ["Client.Entity"] = { methods = methods } } }

  ---@param id integer
  ---@return tidewire.SeenEntity?
  function world.find(id)
    return byId[id] or byServerId[id]
  end

  ---@param kind? string
  ---@return tidewire.SeenEntity[]
  function world.entities(kind)
    return entityList:list(kind)
  end

  local META = { __name = "Entity" }

  ---@param entity tidewire.SeenEntity
  ---@return number x, number y, number z, number heading
  function world.pose(entity)
    if type(entity) ~= "table" then
      errors.raise("call it with a colon: entity:GetPose()")
    elseif byId[entity.Id] == entity then
      return poseOf(entity.Id)
    end
    local last = entity.Position
    return last.X, last.Y, last.Z, entity.Heading
  end

  function META.__index(entity, key)
    if key == "Position" then
      local x, y, z = poseOf(entity.Id)
      return setmetatable({ X = x, Y = y, Z = z }, VECTOR)
    elseif key == "Heading" then
      local _, _, _, heading = poseOf(entity.Id)
      return heading
    end
    return methods[key]
  end

  function META.__newindex(entity, key, value)
    if key == "Position" or key == "Heading" then
      return exports.setters[key](entity, value)
    end
    errors.checkKey(key)
    rawset(entity, key, value)
  end

  ---A whole tick is in place before the game hears of any of it, so that a state can name another entity.
  ---@type { [1]: string, [2]: tidewire.SeenEntity }[]
  local news = {}
  ---@type table<tidewire.SeenEntity, true>
  local isNew = {}

  ---@param id integer
  ---@param kind string
  ---@param owner? integer
  function world.addEntity(id, kind, owner)
    local entity = setmetatable({ Id = id, Kind = kind, Owner = owner }, META)
    entityList:add(entity)
    news[#news + 1], isNew[entity] = { "OnEntityAdded", entity }, true
  end

  ---@param id integer
  ---@param state table
  function world.setEntityState(id, state)
    local entity = byId[id]
    entity.State = state
    if not isNew[entity] then
      news[#news + 1] = { "OnEntityChanged", entity }
    end
  end

  ---@param id integer
  ---@param serverId integer
  function world.setServerId(id, serverId)
    local entity = byId[id]
    entity.ServerId, byServerId[serverId], serverIds[entity] = serverId, entity, serverId
  end

  ---@param id integer
  function world.removeEntity(id)
    local entity = byId[id]
    if serverIds[entity] then
      byServerId[serverIds[entity]], serverIds[entity] = nil, nil
    end
    rawset(entity, "Position", entity.Position)
    rawset(entity, "Heading", entity.Heading)
    entityList:remove(entity)
    news[#news + 1] = { "OnEntityRemoved", entity }
  end

  function world.announceEntities()
    local items = news
    news, isNew = {}, {}
    for _, item in ipairs(items) do
      callbacks.start(item[1], item[2])
    end
  end

  return world
end
