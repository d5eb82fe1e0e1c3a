-- Friends, and which of them are online. A friendship needs both players' consent, and is in both documents.

local Rules = require("rules")
local nameOf = require("names")
local notify = require("lobby.notify")

---@type DS.Collection<Contacts>
local Contacts = DS.Store:Collection("contacts", { Type = "Contacts" })

local Friends = { Contacts = Contacts }

---@param set table<integer, boolean>
---@return integer[]
local function uidsOf(set)
  local uids = {}
  for uid in pairs(set) do
    table.insert(uids, uid)
  end
  table.sort(uids)
  return uids
end

---@param set table<integer, boolean>
---@return boolean
local function isFull(set)
  return #uidsOf(set) >= Rules.MOST_FRIENDS
end

---@param set table<integer, boolean>
---@return Friend[]
function Friends.Describe(set)
  local uids, friends = uidsOf(set), {}
  local rooms = DS.Players:FindAll(uids)
  for index, uid in ipairs(uids) do
    friends[index] = { uid = uid, name = nameOf(uid), online = rooms[uid] ~= nil }
  end
  return friends
end

---Every room that has players calls this as they come and go.
---@param uid integer
---@param isOnline boolean
function Friends.Announce(uid, isOnline)
  for friend in pairs(Contacts:Get(uid).friends) do
    DS.Players:SendMessage(friend, MessageEnum.E_PRESENCE, { uid = uid, online = isOnline })
  end
end

---@param uid integer
---@param other Player
function Friends:OnBefriend(uid, other, reply)
  if other.uid == uid then
    return reply(MessageError.E_YOURSELF)
  end
  -- Only a player who is online can be asked, so a mistyped number leaves no document behind.
  local isOnline = DS.Players:Find(other.uid) ~= nil
  local errorCode = DS.Store:Transact(function(tx)
    local mine, theirs = tx:Get(Contacts, uid), tx:Get(Contacts, other.uid)
    if mine.friends[other.uid] then
      return MessageError.E_SUCCESS
    elseif isFull(mine.friends) or isFull(theirs.friends) then
      return MessageError.E_TOO_MANY_FRIENDS
    elseif mine.requests[other.uid] then
      mine.requests[other.uid] = nil
      mine.friends[other.uid], theirs.friends[uid] = true, true
    elseif not isOnline then
      return MessageError.E_NOT_ONLINE
    elseif isFull(theirs.requests) then
      return MessageError.E_TOO_MANY_FRIENDS
    else
      theirs.requests[uid] = true
    end
  end)
  if errorCode == MessageError.E_SUCCESS then
    notify(uid, other.uid)
  end
  reply(errorCode)
end

---@param uid integer
---@param other Player
function Friends:OnUnfriend(uid, other, reply)
  local errorCode = DS.Store:Transact(function(tx)
    local mine, theirs = tx:Get(Contacts, uid), tx:Get(Contacts, other.uid)
    if mine.partner ~= 0 and mine.partner == other.uid then
      return MessageError.E_IN_A_PARTY
    elseif not (mine.friends[other.uid] or mine.requests[other.uid]) then
      return MessageError.E_NOT_A_FRIEND
    end
    mine.friends[other.uid], mine.requests[other.uid], theirs.friends[uid] = nil, nil, nil
  end)
  if errorCode == MessageError.E_SUCCESS then
    notify(uid, other.uid)
  end
  reply(errorCode)
end

return Friends
