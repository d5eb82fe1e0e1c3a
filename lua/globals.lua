-- What every host gives a game, by name.

local tasks = require("tidewire.tasks")
local timers = require("tidewire.timers")

return {
  Async = tasks.Async,
  Log = require("tidewire.log"),
  Timer = timers.Timer,
  Wait = timers.Wait,
}
