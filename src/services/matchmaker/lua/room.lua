-- The check of a ticket's tags.

local errors = require("tidewire.runtime.errors")

local IS_ALLOWED = { string = true, number = true, boolean = true }

---@return table
return function()
  local matchmaker = {}

  ---@param tags any
  ---@param label string
  ---@return table<string, string|number|boolean>
  function matchmaker.checkTags(tags, label)
    errors.expect(tags, "table", label)
    local copy = {}
    for name, value in pairs(tags) do
      errors.expect(name, "string", "each name in " .. label)
      if not IS_ALLOWED[type(value)] then
        errors.raise(("the tag %s must be a string, a number or a boolean, not %s"):format(name, type(value)))
      end
      copy[name] = value
    end
    return copy
  end

  return matchmaker
end
