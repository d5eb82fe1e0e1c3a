---@param schema table The core's `Schema`.
---@return table<string, table> tables By the name of their global.
return function(schema)
  local enum, names, errors = { E_NONE = 0 }, {}, {}
  for _, entry in ipairs(schema.ids) do
    enum[entry.constant], names[entry.id] = entry.id, entry.name
  end
  for _, entry in ipairs(schema.errors) do
    errors[entry.name] = entry.number
  end
  return { MessageEnum = enum, MessageName = names, MessageError = errors }
end
