-- `DS.Players`.

local errors = require("tidewire.runtime.errors")

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local presence = {}

  ---@param id any
  ---@return integer
  function presence.checkId(id)
    errors.checkOutcome(host.checkId(math.type(id) and id or nil) or 0)
    return id
  end

  ---@param uids integer[]
  ---@return table<integer, string> rooms
  ---@return string? problem
  function presence.findPlayers(_, uids)
    local players, problem = host.locate(uids)
    local rooms = {}
    for _, player in ipairs(players or {}) do
      rooms[player.uid] = player.room
    end
    return rooms, problem
  end

  ---@param uid integer
  ---@param id integer
  ---@param message? table|string
  ---@return boolean sent
  ---@return integer? errorCode
  function presence.sendToPlayer(uid, id, message)
    return errors.checkOutcome(host.push(uid, id, host.encode(id, message)))
  end

  return presence
end
