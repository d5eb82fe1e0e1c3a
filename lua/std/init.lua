-- The libraries in pure Lua that every host gives a game, by their global names.

local late = require("tidewire.runtime.late")

local Class = {
  Shared = late.call(function()
    return require("tidewire.std.class").share
  end),
}

return {
  Class = setmetatable(Class, {
    __call = late.call(function()
      return require("tidewire.std.class").define
    end),
  }),
  Json = require("tidewire.std.json"),
  Log = require("tidewire.std.log"),
  Typed = late.call(function()
    return require("tidewire.std.typed")
  end),
  Vector = require("tidewire.std.vector").Vector,
}
