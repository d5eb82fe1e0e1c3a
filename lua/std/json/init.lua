local errors = require("tidewire.runtime.errors")
local late = require("tidewire.runtime.late")
local marks = require("tidewire.std.json.marks")

---@param mark table
---@return fun(value?: table): table
local function marking(mark)
  return function(value)
    value = value == nil and {} or value
    errors.expect(value, "table", "the value")
    local metatable = getmetatable(value)
    if metatable ~= nil and metatable ~= marks.LIST and metatable ~= marks.OBJECT then
      errors.raise(
        ('this table has a metatable; give that the field __jsontype = "%s"'):format(mark.__jsontype)
      )
    end
    return setmetatable(value, mark)
  end
end

return {
  Decode = late.call(function()
    return require("tidewire.std.json.decode")
  end),
  Encode = late.call(function()
    return require("tidewire.std.json.encode")
  end),
  List = marking(marks.LIST),
  Null = marks.NULL,
  Object = marking(marks.OBJECT),
}
