-- Runs once in each client: it keeps a copy of the game, and sends the player's requests.

local Rules = require("rules")

-- Under `tidewire bot` there is no page, and a script takes the place of the person.
local Seat = require(Client.Headless and "bot" or "screen")

local REASONS = {
  [MessageError.E_ALREADY_YOURS] = "That cell is yours already",
  [MessageError.E_NO_ENERGY] = "Not enough energy",
  [MessageError.E_ROUND_OVER] = "Wait for the next round",
  [MessageError.E_BAD_TEXT] = ("Write 1 to %d characters"):format(Rules.MAX_CHAT_LENGTH),
  [MessageError.E_TOO_FAST] = "Slow down a little",
  [NetError.E_DISCONNECTED] = "Not connected",
}

local function showRefusal(errorCode)
  Seat.ShowRefusal(REASONS[errorCode] or ("That did not work (error %d)"):format(errorCode))
end

---@class ClientGame
local Game = {
  round = { owners = {}, gold = {}, is_over = false, best_score = 0 },
  ---@type { uid: integer, name: string, color: string, score: integer }[]
  players = {},
  secondsLeft = 0,
  energy = 0,
}

---@param cell integer
function Game:Claim(cell)
  Client.Network:SendMessage(MessageEnum.E_CLAIM, { cell = cell }, function(errorCode, reply)
    if errorCode ~= MessageError.E_SUCCESS then
      return showRefusal(errorCode)
    end
    self.energy = reply.energy
    Seat.Draw(self)
  end)
end

---@param text string
function Game:Say(text)
  Client.Network:SendMessage(MessageEnum.E_SAY, { text = text }, function(errorCode)
    if errorCode ~= MessageError.E_SUCCESS then
      showRefusal(errorCode)
    end
  end)
end

function Game:OnRound(round)
  self.round = round
  Seat.Draw(self)
end

function Game:OnTick(tick)
  self.secondsLeft, self.energy = tick.seconds_left, tick.energy
  Seat.Draw(self)
end

function Game:OnClaimed(claimed)
  for _, cell in ipairs(claimed.cells) do
    self.round.owners[cell] = claimed.uid
  end
  Seat.Draw(self)
end

function Game:OnScores(scores)
  self.players = scores.players
  Seat.Draw(self)
end

function Game:OnChat(chat)
  Seat.ShowChat(chat)
end

function OnStart()
  Client.Network:RegisterMessage(MessageEnum.E_ROUND, Game, Game.OnRound)
  Client.Network:RegisterMessage(MessageEnum.E_TICK, Game, Game.OnTick)
  Client.Network:RegisterMessage(MessageEnum.E_CLAIMED, Game, Game.OnClaimed)
  Client.Network:RegisterMessage(MessageEnum.E_SCORES, Game, Game.OnScores)
  Client.Network:RegisterMessage(MessageEnum.E_CHAT, Game, Game.OnChat)
end

function OnJoin()
  Seat.Start(Game)
end
