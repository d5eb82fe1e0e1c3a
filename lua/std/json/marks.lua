-- Markers for what JSON distinguishes and Lua does not: null from absent, and an empty list from an empty object.

local errors = require("tidewire.runtime.errors")

local NULL = setmetatable({}, {
  __metatable = "Json.Null",
  __name = "Json.Null",
  __tostring = function()
    return "null"
  end,
  __newindex = function()
    errors.raise("Json.Null cannot be changed")
  end,
})

-- `__jsontype` is also how lua-rapidjson and dkjson mark their tables.
return { NULL = NULL, LIST = { __jsontype = "array" }, OBJECT = { __jsontype = "object" }, DEEPEST = 1000 }
