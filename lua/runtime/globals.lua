-- What every host gives a game, by name.

local tasks = require("tidewire.runtime.tasks")
local timers = require("tidewire.services.clock.lua.timers")

return {
  Async = tasks.Async,
  Class = require("tidewire.std.class"),
  Clock = require("tidewire.runtime.clock"),
  Json = require("tidewire.std.json"),
  Log = require("tidewire.std.log"),
  Timer = timers.Timer,
  Typed = require("tidewire.std.typed"),
  Vector = require("tidewire.std.vector").Vector,
  Wait = timers.Wait,
}
