-- `Predict` in a room. One entry from the host steps all of a tick's inputs.

local registry = require("tidewire.services.prediction.lua.registry")
local world = require("tidewire.services.world.lua.exports")

local pack, unpack, run = string.pack, string.unpack, registry.run

---A field of a state that is a `float`, or that leads to one. float-fields.ts makes these.
---@class tidewire.FloatField
---@field name string
---@field isRepeated boolean
---@field fields? tidewire.FloatField[]

local roundFields

---@param container table
---@param key any
---@param value any
---@param fields? tidewire.FloatField[]
local function roundValue(container, key, value, fields)
  if fields then
    roundFields(value, fields)
  elseif value ~= 0 then
    local rounded = unpack("f", pack("f", value))
    if rounded ~= value then
      container[key] = rounded
    end
  end
end

---A client has its floats as the wire carries them, so a step must start from the same numbers here.
---@param message table
---@param fields tidewire.FloatField[]
function roundFields(message, fields)
  for index = 1, #fields do
    local field = fields[index]
    local value = message[field.name]
    if value and field.isRepeated then
      for key, item in pairs(value) do
        roundValue(value, key, item, field.fields)
      end
    elseif value then
      roundValue(message, field.name, value, field.fields)
    end
  end
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local predict, byKind = registry.create(host)
  local prediction, nextStep = { predict = predict }, host.nextStep

  ---The host sends these with an entity's first step, and again when they change.
  ---@type table<table, { kind: string, seconds: number, floats?: tidewire.FloatField[] }>
  local setUps = setmetatable({}, { __mode = "k" })

  function prediction.stepInputs()
    local byId = world.byId
    for id, input, newSetUp in nextStep do
      local entity = byId[id]
      local setUp = newSetUp or setUps[entity]
      setUps[entity] = setUp
      if setUp.floats then
        run(roundFields, entity.State, setUp.floats)
      end
      run(byKind[setUp.kind].step, entity, input, setUp.seconds, false)
    end
  end

  return prediction
end
