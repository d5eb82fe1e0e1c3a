-- The lobby: it shows the standings, and pairs those who seek a match.

local Records = require("records")
local Rules = require("rules")

local Lobby = { seekers = {} }

local function Invite(uid, room)
  DS.Network:SendMessage(uid, MessageEnum.E_INVITE, { room = room })
end

local function SendStandings(uids)
  local top = Records.Top()
  for _, uid in ipairs(uids) do
    local own = Records.StandingOf(uid)
    if DS:GetPlayer(uid) then
      DS.Network:SendMessage(uid, MessageEnum.E_STANDINGS, { top = top, own = own })
    end
  end
end

function Lobby:StopSeeking(uid)
  for index, seeker in ipairs(self.seekers) do
    if seeker == uid then
      return table.remove(self.seekers, index)
    end
  end
end

---One whose connection is down keeps its place in the queue, and is passed over until it is back.
function Lobby:Pair()
  local pair = {}
  for _, uid in ipairs(self.seekers) do
    local player = DS:GetPlayer(uid)
    if not player.Away and #pair < 2 then
      table.insert(pair, { uid = uid, name = player.Account.name })
    end
  end
  if #pair < 2 then
    return
  end
  local first, second = self:StopSeeking(pair[1].uid), self:StopSeeking(pair[2].uid)
  local room = assert(DS:CreateRoom("match", pair, { Seats = { first, second } }))
  Invite(first, room)
  Invite(second, room)
  Records.EnterMatch(first, room)
  Records.EnterMatch(second, room)
end

function Lobby:OnSeek(uid)
  self:StopSeeking(uid)
  table.insert(self.seekers, uid)
  self:Pair()
end

DS.Network:RegisterMessage(MessageEnum.E_SEEK, Lobby, Lobby.OnSeek)
DS.Network:RegisterMessage(MessageEnum.E_STOP_SEEKING, Lobby, Lobby.StopSeeking)

-- A player can seek a match even while the store fails, so the join does not wait for it.
function OnPlayerJoin(uid)
  Async(function()
    local match = Records.MatchOf(uid)
    if match and DS:GetPlayer(uid) then
      Invite(uid, match)
    end
    SendStandings({ uid })
  end)
end

function OnPlayerBack()
  Lobby:Pair()
end

function OnPlayerLeave(uid)
  Lobby:StopSeeking(uid)
end

OnPlayerDropped = OnPlayerLeave

Timer.Every(Rules.STANDINGS_SECONDS, function()
  if DS:GetPlayers()[1] then
    SendStandings(DS:GetPlayers())
  end
end)
