-- The tables that `DS:GetPlayer` returns. The room decides who is a member, and tells this of each change.

---@return table
return function()
  ---@type table<integer, { UID: integer, Account: any, Epoch: integer, Away: boolean }>
  local byUid = {}
  local players = {}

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
    byUid[uid] = { UID = uid, Account = account, Epoch = epoch, Away = false }
    callback(uid)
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
