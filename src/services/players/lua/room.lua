-- The tables that `DS:GetPlayer` returns. The room decides who is a member, and tells this of each change.

local tasks = require("tidewire.runtime.tasks")

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type table<integer, { UID: integer, Account: any, Epoch: integer, Away: boolean }>
  local byUid = {}
  local players = {}

  local PLAYER = {
    __index = function(player, key)
      return key == "RoundTrip" and host.roundTrip(rawget(player, "UID")) or nil
    end,
  }

  ---@param uid integer
  ---@return table?
  function players.player(uid)
    return byUid[uid]
  end

  ---@param callback function
  ---@param uid integer
  ---@param account any
  ---@param epoch integer
  function players.onPlayerJoin(callback, uid, account, epoch)
    byUid[uid] = setmetatable({ UID = uid, Account = account, Epoch = epoch, Away = false }, PLAYER)
    tasks.setOrigin(tasks.running(), uid)
    callback(uid)
  end

  ---@param callback function
  ---@param uid integer
  ---@param reason string
  function players.onPlayerLeave(callback, uid, reason)
    tasks.setOrigin(tasks.running(), uid)
    callback(uid, reason)
  end

  ---@param callback function
  ---@param uid integer
  ---@param sent table
  function players.onClientError(callback, uid, sent)
    callback(
      uid,
      { Text = sent.text, Place = sent.place, Release = sent.release, Rollback = sent.isRollback }
    )
  end

  ---@param callback function
  ---@param uid integer
  function players.onPlayerAway(callback, uid)
    byUid[uid].Away = true
    callback(uid)
  end

  ---@param callback function
  ---@param uid integer
  function players.onPlayerBack(callback, uid)
    byUid[uid].Away = false
    callback(uid)
  end

  ---@param uid integer
  function players.forgetPlayer(uid)
    byUid[uid] = nil
  end

  return players
end
