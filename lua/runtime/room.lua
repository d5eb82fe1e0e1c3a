-- The entry of a room's Lua.

require("tidewire.runtime.late").isOn = true

local game = require("tidewire.runtime.game")
local rawFunctions = require("tidewire.runtime.raw_functions")

---@param host tidewire.Host
---@return table<string, function> entries
return function(host)
  return game(host, function(bind, globals, ...)
    for name, fn in pairs(rawFunctions.globals) do
      globals[name] = fn
    end
    require("tidewire.api.room")(bind, globals, ...)
  end)
end
