-- All that the library can do outside Lua. The host fills this table before anything else runs;
-- src/core/port.ts is its other side.

---@alias tidewire.Outcome integer|string 0, a NetError code, or the text of a mistake in the calling code

---@class tidewire.Port
---@field log fun(level: "info"|"warn"|"error", text: string)
---@field now fun(): number
---@field startTimer fun(handle: integer, deadline: number)
---@field stopTimer fun(handle: integer)
---@field checkId fun(id: any): string?
---@field serverTime fun(): number
---@field isClockReady fun(): boolean
---@field roundTrip fun(): number
---@field oneWayDelay fun(): number
---@field clockErrorBound fun(): number
local port = {}

return port
