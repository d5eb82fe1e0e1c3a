-- Logs scripts' errors, but not a flood of them: one that happens every tick is counted instead.

local effects = require("tidewire.runtime.effects")
local port = require("tidewire.runtime.port")

local QUIET_MS = 10000
local MOST_REMEMBERED = 500

---@class tidewire.Repeats
---@field allowed integer
---@field skipped integer
---@field loggedAt number
---@field seenAt number

---@class tidewire.RepeatTable
---@field burst integer How many are logged before counting begins.
---@field seen table<string, tidewire.Repeats>
---@field size integer

-- Apart, so that errors whose text is always new cannot make us forget their place.
---@type tidewire.RepeatTable, tidewire.RepeatTable
local byText, byPlace = { burst = 3, seen = {}, size = 0 }, { burst = 30, seen = {}, size = 0 }

-- An error that an edit has not mended must show again at once, or the developer would take it for mended.
table.insert(effects.afterReload, function()
  byText.seen, byText.size, byPlace.seen, byPlace.size = {}, 0, {}, 0
end)

---@param repeatTable tidewire.RepeatTable
---@param key string
---@return integer? skipped Nil if this one is to be skipped too.
local function admit(repeatTable, key)
  local now, burst, repeats = port.now(), repeatTable.burst, repeatTable.seen[key]
  if not repeats then
    if repeatTable.size == MOST_REMEMBERED then
      repeatTable.seen, repeatTable.size = {}, 0
    end
    repeats = { allowed = burst, skipped = 0, loggedAt = now, seenAt = now }
    repeatTable.seen[key], repeatTable.size = repeats, repeatTable.size + 1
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
---@param uid? integer
---@param messageId? integer
return function(report, uid, messageId)
  local traceback = report:match("\nstack traceback:.*") or ""
  -- The same error but for its numbers; or, with a higher limit, any error from the same place.
  local text = report:sub(1, math.min(#report - #traceback, 200)):gsub("0x%x+", ""):gsub("%d+", "")
  local alike = admit(byText, text .. traceback)
  local nearby = alike and admit(byPlace, traceback)
  if nearby then
    local skipped = alike + nearby
    port.log(
      "error",
      skipped > 0 and ("%s\n(and %d more like it, not logged)"):format(report, skipped) or report,
      uid,
      messageId
    )
  elseif port.countError then
    port.countError(report, uid)
  end
end
