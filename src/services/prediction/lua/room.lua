-- `Predict` in a room. One entry from the host steps all of a tick's inputs.

local registry = require("tidewire.services.prediction.lua.registry")
local world = require("tidewire.services.world.lua.exports")

local pack, unpack, run = string.pack, string.unpack, registry.run

---A field of a state that is a `float`, or that leads to one. float-fields.ts makes these.
---@class tidewire.FloatField
---@field name string
---@field isRepeated boolean
---@field type? string The name of a message's type.

---@class tidewire.FloatFields
---@field root string
---@field byType table<string, tidewire.FloatField[]>

local roundFields

---@param container table
---@param key any
---@param value any
---@param floats tidewire.FloatFields
---@param messageType? string
local function roundValue(container, key, value, floats, messageType)
  if messageType then
    roundFields(value, floats, messageType)
  elseif value ~= 0 then
    local rounded = unpack("f", pack("f", value))
    if rounded ~= value then
      container[key] = rounded
    end
  end
end

---A client has its floats as the wire carries them, so a step must start from the same numbers here.
---@param message table
---@param floats tidewire.FloatFields
---@param messageType string
function roundFields(message, floats, messageType)
  local fields = floats.byType[messageType]
  for index = 1, #fields do
    local field = fields[index]
    local value = message[field.name]
    if value and field.isRepeated then
      for key, item in pairs(value) do
        roundValue(value, key, item, floats, field.type)
      end
    elseif value then
      roundValue(message, field.name, value, floats, field.type)
    end
  end
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local predict, byKind = registry.create(host)
  local prediction, nextStep = { predict = predict }, host.nextStep

  ---The host sends these with an entity's first step, and again when they change.
  ---@type table<table, { kind: string, seconds: number, floats?: tidewire.FloatFields }>
  local setUps = setmetatable({}, { __mode = "k" })

  function prediction.stepInputs()
    local byId = world.byId
    for id, input, newSetUp in nextStep do
      local entity = byId[id]
      local setUp = newSetUp or setUps[entity]
      setUps[entity] = setUp
      if setUp.floats then
        run(roundFields, entity.State, setUp.floats, setUp.floats.root)
      end
      run(byKind[setUp.kind].step, entity, input, setUp.seconds, false)
    end
  end

  return prediction
end
