-- The libraries in pure Lua that every host gives a game, by their global names.

return {
  Class = require("tidewire.std.class"),
  Json = require("tidewire.std.json"),
  Log = require("tidewire.std.log"),
  Typed = require("tidewire.std.typed"),
  Vector = require("tidewire.std.vector").Vector,
}
