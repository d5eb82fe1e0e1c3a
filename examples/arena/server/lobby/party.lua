-- A party is two friends who play in one team. It is in the store, so that it lasts from match to match.

local Contacts = require("lobby.friends").Contacts
local notify = require("lobby.notify")

local Party = {}

---@param uid integer
---@return integer[] uids The player, and the partner if there is one.
function Party.Of(uid)
  local partner = Contacts:Get(uid).partner
  return partner == 0 and { uid } or { uid, partner }
end

---Follows a change to a party. A ticket of these players is for the party as it was.
---@param ... integer
local function onChanged(...)
  for _, uid in ipairs({ ... }) do
    DS.Matchmaker:Cancel(uid)
  end
  notify(...)
end

---@param uid integer
---@param other Player
function Party:OnInvite(uid, other, reply)
  local errorCode, hasFormed = DS.Store:Transact(function(tx)
    local mine, theirs = tx:Get(Contacts, uid), tx:Get(Contacts, other.uid)
    if not mine.friends[other.uid] then
      return MessageError.E_NOT_A_FRIEND
    elseif mine.partner ~= 0 or theirs.partner ~= 0 then
      return MessageError.E_IN_A_PARTY
    elseif mine.inviter == other.uid then
      mine.inviter, mine.partner, theirs.partner = 0, other.uid, uid
    else
      theirs.inviter = uid
    end
    return MessageError.E_SUCCESS, mine.partner ~= 0
  end)
  if hasFormed then
    onChanged(uid, other.uid)
  elseif errorCode == MessageError.E_SUCCESS then
    notify(other.uid)
  end
  reply(errorCode)
end

---@param uid integer
function Party:OnLeave(uid, _, reply)
  local errorCode, partner = DS.Store:Transact(function(tx)
    local mine = tx:Get(Contacts, uid)
    local former = mine.partner
    if former ~= 0 then
      mine.partner, tx:Get(Contacts, former).partner = 0, 0
    end
    return MessageError.E_SUCCESS, former
  end)
  if partner ~= 0 then
    onChanged(uid, partner)
  end
  reply(errorCode)
end

return Party
