-- Chooses the time that `Clock` gives: the server's own, or a client's estimate of it. A process may start both sides,
-- and only its attached components show which side it really is.

local core = require("tidewire.core.native")
local frame = require("tidewire.engine_rpc.frame")

local ownClock = core.serverClock(frame.scheduler)

local clockSource = {
  ---The core's `ClientClock`, once that side has started.
  ---@type table?
  client = nil,
  clientHasAttached = false,
  ---The DS's components, once that side has started.
  ---@type tidewire.ComponentRegistry?
  registry = nil,
}

---@return table clock The core's `Clock`.
function clockSource.clock()
  local registry = clockSource.registry
  local isServer = registry and (not clockSource.clientHasAttached or not registry:isEmpty())
  return not isServer and clockSource.client or ownClock
end

return clockSource
