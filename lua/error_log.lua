-- Logs scripts' errors, but not a flood of them: one that happens every tick is counted instead.

local port = require("tidewire.port")

local QUIET_MS = 10000
local MOST_REMEMBERED = 500

---@class tidewire.Repeats
---@field allowed integer
---@field skipped integer
---@field loggedAt number
---@field seenAt number

---@type table<string, tidewire.Repeats>
local seen, remembered = {}, 0

---@param key string
---@param burst integer How many are logged before counting begins.
---@return integer? skipped Nil if this one is to be skipped too.
local function admit(key, burst)
  local now, repeats = port.now(), seen[key]
  if not repeats then
    if remembered == MOST_REMEMBERED then
      seen, remembered = {}, 0
    end
    repeats = { allowed = burst, skipped = 0, loggedAt = now, seenAt = now }
    seen[key], remembered = repeats, remembered + 1
  end
  if now - repeats.seenAt > QUIET_MS then
    repeats.allowed = burst
  end
  repeats.seenAt = now
  if repeats.allowed == 0 and now - repeats.loggedAt < QUIET_MS then
    repeats.skipped = repeats.skipped + 1
    return nil
  end
  local skipped = repeats.skipped
  repeats.allowed, repeats.skipped, repeats.loggedAt = math.max(repeats.allowed - 1, 0), 0, now
  return skipped
end

---@param report string An error and its traceback.
return function(report)
  local traceback = report:match("\nstack traceback:.*") or ""
  -- The same error but for its numbers; or, with more patience, any error from the same place.
  local alike = admit(report:sub(1, math.min(#report - #traceback, 200)):gsub("%d+", "") .. traceback, 3)
  local nearby = alike and admit(traceback, 30)
  if nearby then
    local skipped = alike + nearby
    port.log(
      "error",
      skipped > 0 and ("%s\n(and %d more like it, not logged)"):format(report, skipped) or report
    )
  end
end
