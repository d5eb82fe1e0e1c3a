-- The search for a rated match. Its rules are in tidewire.json.

local Party = require("lobby.party")
local Profiles = require("profiles")

local Search = {
  ---The players who have a ticket.
  ---@type table<integer, true>
  waiting = {},
}

---@param uids integer[]
---@param isSearching boolean
---@param reason? string
function Search.Tell(uids, isSearching, reason)
  for _, uid in ipairs(uids) do
    Search.waiting[uid] = isSearching or nil
  end
  DS.Network:MulticastMessage(uids, MessageEnum.E_SEARCH_STATUS, { searching = isSearching, reason = reason })
end

---@param uid integer
---@param room? string
---@param reason? string
local function finish(uid, room, reason)
  if room then
    reason = select(2, DS.Players:Move(uid, room))
  end
  Search.Tell({ uid }, false, reason)
end

---@param uid integer
function Search:OnSearch(uid, _, reply)
  local uids, total = Party.Of(uid), 0
  for _, member in ipairs(uids) do
    total = total + Profiles:Get(member).rating
  end
  -- These checks come after the last wait, so they still hold when the ticket is added.
  for _, member in ipairs(uids) do
    if not DS:GetPlayer(member) then
      return reply(MessageError.E_PARTNER_ELSEWHERE)
    elseif self.waiting[member] then
      return reply(MessageError.E_SEARCHING)
    end
  end
  DS.Matchmaker:Add("rated", { Players = uids, Rating = total / #uids }, function(room, reason)
    for _, member in ipairs(uids) do
      Async(finish, member, room, reason)
    end
  end)
  Search.Tell(uids, true)
  reply(MessageError.E_SUCCESS)
end

---The ticket's callback tells the party, since a match may have been found at the same moment.
---@param uid integer
function Search:OnCancel(uid, _, reply)
  DS.Matchmaker:Cancel(uid)
  reply(MessageError.E_SUCCESS)
end

return Search
