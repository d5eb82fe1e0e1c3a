-- Tells `LobbyView`, which lobby.ts makes, what the lobby has to show, and sends the player's requests.

local Lobby = {
  ---The room that sent the overview. The player is in a match while `Client.Room` is another.
  ---@type string?
  room = nil,
  ---@type Overview?
  overview = nil,
}

local LETTER_TRIES = 5
local RETRY_SECONDS = 2

local PROBLEMS = {
  [MessageError.E_TOO_FEW_COINS] = "You have too few coins.",
  [MessageError.E_BAD_TEXT] = "That text is empty or too long.",
  [MessageError.E_TOO_SOON] = "Wait a moment before you say more.",
  [MessageError.E_NOT_ONLINE] = "No player with that number is online.",
  [MessageError.E_YOURSELF] = "That is your own number.",
  [MessageError.E_NOT_A_FRIEND] = "That player is not your friend.",
  [MessageError.E_TOO_MANY_FRIENDS] = "One of you has too many friends.",
  [MessageError.E_IN_A_PARTY] = "One of you is in a party.",
  [MessageError.E_PARTNER_ELSEWHERE] = "Your partner is not in this lobby.",
  [MessageError.E_SEARCHING] = "Your party is searching already.",
  [MessageError.E_MAILBOX_FULL] = "Your friend's mailbox is full.",
  [MessageError.E_NO_SUCH_LETTER] = "You have taken that letter already.",
}

---@param errorCode integer
---@param success? string
---@return boolean hasWorked
local function report(errorCode, success)
  local hasWorked = errorCode == MessageError.E_SUCCESS
  if not hasWorked then
    LobbyView.Notify(PROBLEMS[errorCode] or "That did not work. Please try again.")
  elseif success then
    LobbyView.Notify(success)
  end
  return hasWorked
end

---@param id integer
---@param success? string
---@return fun(message: table): boolean
local function requester(id, success)
  return function(message)
    local errorCode = Client.Network:Request(id, message)
    return report(errorCode, success)
  end
end

---Repeats a request whose answer was lost. The key makes the server send the letter only once.
---@param letter SendLetter
---@return boolean hasWorked
local function sendLetter(letter)
  letter.key = math.random(2147483647)
  local errorCode
  for _ = 1, LETTER_TRIES do
    errorCode = Client.Network:Request(MessageEnum.E_SEND_LETTER, letter)
    if errorCode >= 0 then
      break
    end
    Wait(RETRY_SECONDS)
  end
  return report(errorCode, "Your letter is on its way.")
end

---@param overview Overview
function Lobby:OnOverview(overview)
  self.room, self.overview = Client.Room, overview
  LobbyView.Show(Client.UID, overview)
end

function Lobby:OnChanged()
  if Client.Room == self.room then
    Client.Network:SendMessage(MessageEnum.E_REFRESH, {})
  end
end

---@param presence Friend
function Lobby:OnPresence(presence)
  for _, friend in ipairs(self.overview and self.overview.friends or {}) do
    if friend.uid == presence.uid then
      friend.online = presence.online
      LobbyView.Show(Client.UID, self.overview)
    end
  end
end

---@param status SearchStatus
function Lobby:OnSearchStatus(status)
  LobbyView.ShowSearch(status.searching)
  if status.reason ~= "" and status.reason ~= "cancelled" then
    LobbyView.Notify(status.reason == "left" and "Your partner has left." or "No match was found.")
  end
end

---@param chat Chat
function Lobby:OnChat(chat)
  LobbyView.ShowChat(Client.UID, chat.lines, chat.replaces)
  -- Only an operator's announcement has no player. It must be seen in a match too, where the chat is hidden.
  local line = chat.lines[1]
  if not chat.replaces and line.uid == 0 then
    LobbyView.Notify(line.text)
  end
end

Client.Network:RegisterMessage(MessageEnum.E_OVERVIEW, Lobby, Lobby.OnOverview)
Client.Network:RegisterMessage(MessageEnum.E_CHANGED, Lobby, Lobby.OnChanged)
Client.Network:RegisterMessage(MessageEnum.E_PRESENCE, Lobby, Lobby.OnPresence)
Client.Network:RegisterMessage(MessageEnum.E_SEARCH_STATUS, Lobby, Lobby.OnSearchStatus)
Client.Network:RegisterMessage(MessageEnum.E_CHAT, Lobby, Lobby.OnChat)

LobbyView.OnActions({
  refresh = requester(MessageEnum.E_REFRESH),
  befriend = requester(MessageEnum.E_BEFRIEND, "You have asked to be friends."),
  accept = requester(MessageEnum.E_BEFRIEND),
  unfriend = requester(MessageEnum.E_UNFRIEND),
  invite = requester(MessageEnum.E_INVITE, "Your friend has the invitation."),
  joinParty = requester(MessageEnum.E_INVITE),
  leaveParty = requester(MessageEnum.E_LEAVE_PARTY),
  search = requester(MessageEnum.E_SEARCH),
  cancelSearch = requester(MessageEnum.E_CANCEL_SEARCH),
  say = requester(MessageEnum.E_SAY),
  takeLetter = requester(MessageEnum.E_TAKE_LETTER),
  sendLetter = sendLetter,
})
