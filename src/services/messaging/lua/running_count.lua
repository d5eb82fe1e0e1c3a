-- Counts each player's waiting handlers of messages without a callback, which no queue bounds.
-- A coroutine can end unseen, or be dropped, so they are counted afresh now and then.

local FEWEST_BETWEEN_COUNTS = 64

---@param report fun(uid: integer, count: integer)
---@return fun(thread: thread, uid: integer) add
return function(report)
  ---@type table<thread, integer>
  local owners = setmetatable({}, { __mode = "k" })
  local untilCount = FEWEST_BETWEEN_COUNTS

  return function(added, addedUid)
    owners[added], untilCount = addedUid, untilCount - 1
    if untilCount > 0 then
      return
    end
    local counts, total = {}, 0
    for thread, uid in pairs(owners) do
      if coroutine.status(thread) == "dead" then
        owners[thread] = nil
      else
        counts[uid], total = (counts[uid] or 0) + 1, total + 1
      end
    end
    untilCount = math.max(FEWEST_BETWEEN_COUNTS, math.floor(total / 4))
    for uid, count in pairs(counts) do
      report(uid, count)
    end
  end
end
