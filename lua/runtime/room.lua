-- The entry of a room's Lua.

local game = require("tidewire.runtime.game")

---@param host tidewire.Host
---@return table<string, function> entries
return function(host)
  return game(host, require("tidewire.api.room"))
end
