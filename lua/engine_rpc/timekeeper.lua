-- Whose time `Clock` tells. A process may start both sides, and only its components show which one it is.

local core = require("tidewire.core.native")
local frame = require("tidewire.engine_rpc.frame")

local ownClock = core.serverClock(frame.scheduler)

local timekeeper = {
  ---The core's `ClientClock`, once that side has started.
  ---@type table?
  client = nil,
  clientHasAttached = false,
  ---The DS's, once that side has started.
  ---@type tidewire.Roster?
  roster = nil,
}

---@return table clock The core's `Clock`.
function timekeeper.clock()
  local roster = timekeeper.roster
  local isServer = roster and (not timekeeper.clientHasAttached or not roster:isEmpty())
  return not isServer and timekeeper.client or ownClock
end

return timekeeper
