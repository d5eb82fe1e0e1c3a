-- One match. The hands stay here: each player is told its own, and the size of the other.

local Records = require("records")
local Rules = require("rules")

local SECONDS_BETWEEN_SAVES = 2

local Match = { players = {} }

local function Deck()
  local deck = {}
  for _, suit in ipairs({ "♠", "♥", "♣", "♦" }) do
    for rank = 9, 14 do
      table.insert(deck, math.random(#deck + 1), { suit = suit, rank = rank })
    end
  end
  return deck
end

local function Visible(player)
  local seated = DS:GetPlayer(player.uid)
  local away = not seated or seated.Away
  return {
    name = player.name,
    cards = #player.hand,
    tricks = player.tricks,
    played = player.played,
    away = away,
  }
end

function Match.Tell()
  for _, uid in ipairs(DS:GetPlayers()) do
    local player = Match.players[uid]
    DS.Network:SendMessage(uid, MessageEnum.E_SEAT, {
      you = Visible(player),
      rival = Visible(player.rival),
      hand = player.hand,
      your_turn = Match.turn == player,
      seconds_left = Match.turn and (Match.turnEndsAt - Clock:Now()) / 1000,
      has_begun = Match.hasBegun,
      won = Match.winner and Match.winner == player,
    })
  end
end

---When the time is up, a card is played for the player. Its turns are then short, until it plays one itself.
function Match:GiveTurn(player)
  self.turn = player
  self.clock:Cancel()
  if player then
    local seconds = player.isIdle and Rules.IDLE_TURN_SECONDS or Rules.TURN_SECONDS
    self.turnEndsAt = Clock:Now() + seconds * 1000
    self.clock = Timer.After(seconds, function()
      player.isIdle = true
      self:Play(player, Rules.Playable(player.hand, player.rival.played)[1])
    end)
  end
  self.Tell()
end

---The players hear the result first, and may leave while a store that has failed is tried again.
function Match:End(winner)
  self.winner = winner
  self.Tell()
  while true do
    local isSaved, problem = pcall(Records.SaveResult, DS.Room, winner.uid, winner.rival.uid)
    if isSaved then
      return
    end
    Log.Warn("The result is not saved yet: " .. problem)
    Wait(SECONDS_BETWEEN_SAVES)
  end
end

function Match:Play(player, index)
  local lead = player.rival.played
  player.played = table.remove(player.hand, index)
  if not lead then
    return self:GiveTurn(player.rival)
  end

  local taker = Rules.Beats(player.played, lead) and player or player.rival
  taker.tricks = taker.tricks + 1
  self:GiveTurn(nil)
  Wait(Rules.PAUSE_SECONDS)
  player.played, player.rival.played = nil, nil
  if taker.tricks > Rules.HAND / 2 then
    self:End(taker)
  else
    self:GiveTurn(taker)
  end
end

function Match:OnPlay(uid, play, reply)
  local player = self.players[uid]
  if self.turn ~= player then
    return reply(MessageError.E_NOT_YOUR_TURN)
  elseif not Rules.CanPlay(player.hand, play.index, player.rival.played) then
    return reply(MessageError.E_NOT_PLAYABLE)
  end
  reply(MessageError.E_SUCCESS)
  player.isIdle = false
  self:Play(player, play.index)
end

function OnStart(pair)
  local deck = Deck()
  for i, player in ipairs(pair) do
    player.rival, player.tricks = pair[3 - i], 0
    player.hand = table.move(deck, (i - 1) * Rules.HAND + 1, i * Rules.HAND, 1, {})
    table.sort(player.hand, function(a, b)
      return a.suit < b.suit or a.suit == b.suit and a.rank < b.rank
    end)
    Match.players[player.uid] = player
  end
  DS:LockRoom() -- Only the two get in, also after reloading a page.
  Match.leader = pair[1]
  -- A player's connection may have died just before it was paired. It must not lose a match that it never saw.
  Match.clock = Timer.After(Rules.ARRIVAL_SECONDS, function()
    DS:CloseRoom("your rival did not come")
  end)
end

function OnPlayerJoin()
  if not Match.hasBegun and #DS:GetPlayers() == 2 then
    Match.hasBegun = true
    return Match:GiveTurn(Match.leader)
  end
  Match.Tell()
end

OnPlayerLeave, OnPlayerAway, OnPlayerBack = Match.Tell, Match.Tell, Match.Tell

function OnStop()
  for uid in pairs(Match.players) do
    Records.LeaveMatch(uid, DS.Room)
  end
end

DS.Network:RegisterMessage(MessageEnum.E_PLAY, Match, Match.OnPlay)
