-- The lobby. What lasts is in the store, so any number of these rooms can run, and each can start afresh.

local Board = require("lobby.board")
local Chat = require("lobby.chat")
local Friends = require("lobby.friends")
local Mail = require("lobby.mail")
local Party = require("lobby.party")
local Profiles = require("profiles")
local Search = require("lobby.search")
local Shop = require("lobby.shop")
local nameOf = require("names")

local Lobby = {}

---@param uid integer
function Lobby.Show(uid)
  local contacts = Friends.Contacts:Get(uid)
  DS.Network:SendMessage(uid, MessageEnum.E_PROFILE, Profiles:Get(uid))
  DS.Network:SendMessage(uid, MessageEnum.E_OVERVIEW, {
    name = nameOf(uid),
    friends = Friends.Describe(contacts.friends),
    requests = Friends.Describe(contacts.requests),
    partner = contacts.partner,
    inviter = contacts.inviter,
    letters = Mail.Boxes:Get(uid).letters,
    standings = Board.Describe(uid),
  })
end

---@param uid integer
function Lobby:OnRefresh(uid, _, reply)
  Lobby.Show(uid)
  reply(MessageError.E_SUCCESS)
end

DS.Network:RegisterMessage(MessageEnum.E_REFRESH, Lobby, Lobby.OnRefresh)
DS.Network:RegisterMessage(MessageEnum.E_WEAR, Shop, Shop.OnWear)
DS.Network:RegisterMessage(MessageEnum.E_BEFRIEND, Friends, Friends.OnBefriend)
DS.Network:RegisterMessage(MessageEnum.E_UNFRIEND, Friends, Friends.OnUnfriend)
DS.Network:RegisterMessage(MessageEnum.E_INVITE, Party, Party.OnInvite)
DS.Network:RegisterMessage(MessageEnum.E_LEAVE_PARTY, Party, Party.OnLeave)
DS.Network:RegisterMessage(MessageEnum.E_SEARCH, Search, Search.OnSearch)
DS.Network:RegisterMessage(MessageEnum.E_CANCEL_SEARCH, Search, Search.OnCancel)
DS.Network:RegisterMessage(MessageEnum.E_SAY, Chat, Chat.OnSay)
DS.Network:RegisterMessage(MessageEnum.E_SEND_LETTER, Mail, Mail.OnSend)
DS.Network:RegisterMessage(MessageEnum.E_TAKE_LETTER, Mail, Mail.OnTake)
DS.Topics:Subscribe("chat", Chat, Chat.OnLine)

function OnPlayerJoin(uid)
  Search.Tell({ uid }, false)
  Chat:Welcome(uid)
  Lobby.Show(uid)
  Friends.Announce(uid, true)
end

function OnPlayerLeave(uid)
  Friends.Announce(uid, false)
end

function OnAnnouncement(text)
  Chat:OnLine({ name = "Arena", text = text })
end
