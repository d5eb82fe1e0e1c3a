-- What every host gives a game, by name.

local tasks = require("tidewire.tasks")
local timers = require("tidewire.timers")

return {
  Async = tasks.Async,
  Class = require("tidewire.class"),
  Clock = require("tidewire.clock"),
  Json = require("tidewire.json"),
  Log = require("tidewire.log"),
  Timer = timers.Timer,
  Typed = require("tidewire.typed"),
  Vector = require("tidewire.vector").Vector,
  Wait = timers.Wait,
}
