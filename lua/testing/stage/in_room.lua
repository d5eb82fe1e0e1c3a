-- The entry of what a test adds to a room's Lua.

local host = require("tidewire.testing.stage.host")
local openInside = require("tidewire.testing.stage.inside")
local rpc = require("tidewire.testing.stage.rpc")

---@param port tidewire.RpcPort
---@return table functions What the host calls.
return function(port)
  openInside(port)
  return { receive = rpc.receive, followHost = host.follow }
end
