-- The entry of a client's Lua, in a page, a bot or a native host.

local game = require("tidewire.runtime.game")

---@param host tidewire.Host
---@return table<string, function> entries
return function(host)
  return game(host, require("tidewire.api.client"))
end
