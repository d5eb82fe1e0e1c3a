-- Runs once in each client. `View` comes from host.ts. A bot makes the same calls by itself.
-- luacheck: read globals View

local Rules = require("rules")

local RETRY_SECONDS = 2

local Game = {}

function Game.SignIn(name, password)
  View.Show("sign-in", "Signing in…")
  Client:SignIn({ Name = name, Password = password }, function(errorCode, reason)
    if errorCode ~= 0 then
      View.Show("sign-in", "Could not sign in: " .. reason)
    end
  end)
end

function Game.AskToSignIn(status)
  View.Show("sign-in", status)
  if Client.Headless then
    Client:SignIn({ Name = "Robot " .. math.random(10000, 99999), Password = tostring(math.random(0)) })
  end
end

function Game.SignOut()
  Client:SignOut()
  Game.AskToSignIn("You have signed out.")
end

function Game.Return()
  Client:Join({ Room = "main" })
end

function Game.Seek()
  Client.Network:SendMessage(MessageEnum.E_SEEK)
  View.Show("lobby seeking", "Looking for a rival…")
end

function Game.StopSeeking()
  Client.Network:SendMessage(MessageEnum.E_STOP_SEEKING)
  View.Show("lobby", "")
end

function Game.Play(index)
  Client.Network:SendMessage(MessageEnum.E_PLAY, { index = index })
end

---The lobby may name a match that is over, if the server has crashed or has yet to save the result.
---@param invite Invite
function Game:OnInvite(invite)
  if invite.room == self.endedMatch then
    return
  end
  Client:Join({ Room = invite.room }, function(errorCode)
    if errorCode == NetError.E_REFUSED then
      self.endedMatch = invite.room
    end
    if errorCode ~= 0 and Client:GetAccount() then
      self.Return()
    elseif errorCode ~= 0 then
      self.AskToSignIn("")
    end
  end)
end

---@param seat Seat
function Game:OnSeat(seat)
  local playable = seat.your_turn and Rules.Playable(seat.hand, seat.rival.played) or {}
  View.ShowSeat(seat, playable)
  if seat.won ~= nil then
    self.endedMatch = Client.Room
  end
  if Client.Headless and seat.won ~= nil then
    print(seat.you.name .. (seat.won and " beat " or " lost to ") .. seat.rival.name)
    self.Return()
  elseif Client.Headless and seat.your_turn then
    self.Play(playable[math.random(#playable)])
  end
end

function OnJoin(room)
  if Game.retry then
    Game.retry:Cancel()
  end
  if room == "main" then
    View.Show("lobby", ("Welcome, %s."):format(Client:GetAccount().Name))
  end
  if room == "main" and Client.Headless then
    Game.Seek()
  end
end

-- A join that is refused comes here too. The lobby sends a player on to a match that is still going.
function OnDisconnect(reason)
  if Game.retry then
    Game.retry:Cancel()
  end
  if reason == "left" then
    return
  elseif not Client:GetAccount() then
    Game.AskToSignIn("Please sign in again.")
  elseif reason:find("somewhere else") then
    View.Show("replaced", "You are playing in another tab, or on another device.")
  else
    View.Show("offline", ("Disconnected: %s. Returning to the lobby…"):format(reason))
    Game.retry = Timer.After(RETRY_SECONDS, Game.Return)
  end
end

function OnStart()
  Client.Network:RegisterMessage(MessageEnum.E_INVITE, Game, Game.OnInvite)
  Client.Network:RegisterMessage(MessageEnum.E_SEAT, Game, Game.OnSeat)
  Client.Network:RegisterMessage(MessageEnum.E_STANDINGS, Game, function(_, standings)
    View.ShowStandings(standings)
  end)
  View.OnSignIn(Game.SignIn)
  View.OnPlay(Game.Play)
  View.OnClick("seek", Game.Seek)
  View.OnClick("stop", Game.StopSeeking)
  View.OnClick("return", Game.Return)
  View.OnClick("resume", Game.Return)
  View.OnClick("sign-out", Game.SignOut)

  if not Client:GetAccount() then
    Client:Leave()
    Game.AskToSignIn("")
  end
end
