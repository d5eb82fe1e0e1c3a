-- The types of states' tables, as state-types.ts describes them. Each is fetched when a state first needs it.

local MOST_BYTES = require("tidewire.services.world.lua.state_tree").MOST_BYTES

local mathType, utf8Length = math.type, utf8.len

---A message has `fields`. A list or a map has `item`, and is the field of a message that holds it.
---@class tidewire.StateType
---@field kind "message"|"list"|"map"|"integerMap"
---@field name string
---@field id integer The host's id of the message, or of the message that has this field.
---@field fields? table<string, tidewire.StateField>
---@field oneofs? table<string, table<string, any>> For each oneof, the zero value of each member.
---@field item? tidewire.StateField
---@field key? tidewire.StateField Only a map has one.
---@field index? integer
---@field childType fun(self: tidewire.StateType, key: any): tidewire.StateType

---A field, or the items or keys of one.
---@class tidewire.StateField: tidewire.StateType
---@field oneof? string
---@field message? integer The id of its message's type.
---@field min? number
---@field max? number
---@field integer? true
---@field float? true
---@field choices? table<any, true> An enum's names, or the booleans.
---@field string? "text"|"bytes"

local stateTypes = {}

---A shortcut past the codec for the scalars that are plainly right. The codec judges every other value.
---@param field tidewire.StateField
---@param value any
---@return integer? bytes An upper bound on the value's encoded size, if the field can store it unchanged.
function stateTypes.measureScalar(field, value)
  if field.min then
    return field[mathType(value)] and value >= field.min and value <= field.max and MOST_BYTES or nil
  elseif field.choices then
    return field.choices[value] and MOST_BYTES
  elseif field.string and type(value) == "string" and (field.string == "bytes" or utf8Length(value)) then
    return #value + MOST_BYTES
  end
  return nil
end

---@param describe fun(id: integer): tidewire.StateType
---@return fun(id: integer): tidewire.StateType
function stateTypes.createCache(describe)
  local known, typeWithId = {}, nil

  local function childType(self, key)
    local field = self.item or self.fields[key]
    return field.item and field or typeWithId(field.message)
  end

  function typeWithId(id)
    if not known[id] then
      local message = describe(id)
      message.childType = childType
      for _, field in next, message.fields do
        field.childType = childType
      end
      known[id] = message
    end
    return known[id]
  end
  return typeWithId
end

return stateTypes
