-- The server's time. src/core/clock keeps it.

local port = require("tidewire.runtime.port")

---@class tidewire.Clock
local Clock = {}

---@return number milliseconds The server's Unix time. While the clock is ready it never runs backwards.
function Clock:Now()
  return port.serverTime()
end

---@return boolean isReady True from `OnClockReady` until the session ends, and always on the server.
function Clock:IsReady()
  return port.isClockReady()
end

---@return number seconds The median of the latest probes; 0 on the server.
function Clock:RoundTrip()
  return port.roundTrip()
end

---@return number seconds Half of the round trip.
function Clock:OneWayDelay()
  return port.oneWayDelay()
end

---@return number seconds `Now` is no further than this from the server's time; `math.huge` when that is unknown.
function Clock:ErrorBound()
  return port.clockErrorBound()
end

return Clock
