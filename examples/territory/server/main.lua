-- Runs once in each room. Clients only ask: what happens is decided here.

local Board = require("board")
local Rules = require("rules")
local pickName = require("names")

local Game = {
  ---@type table<integer, { name: string, color: string, energy: integer, chatsLeft: integer }>
  players = {},
  board = Board.New(),
  secondsLeft = 0,
  isOver = true,
  bestScore = 0,
}

function Game:DescribeRound()
  local board = self.board
  return { owners = board.owners, gold = board.gold, is_over = self.isOver, best_score = self.bestScore }
end

function Game:DescribePlayer(uid)
  local player = self.players[uid]
  return { uid = uid, name = player.name, color = player.color, score = self.board:Score(uid) }
end

function Game:Ranking()
  local ranking = {}
  for uid in pairs(self.players) do
    table.insert(ranking, self:DescribePlayer(uid))
  end
  table.sort(ranking, function(a, b)
    return a.score > b.score or (a.score == b.score and a.uid < b.uid)
  end)
  return ranking
end

function Game:BroadcastScores()
  DS.Network:BroadcastMessage(MessageEnum.E_SCORES, { players = self:Ranking() })
end

function Game:Announce(text)
  DS.Network:BroadcastMessage(MessageEnum.E_CHAT, { text = text })
end

function Game:SendTick(uid)
  local tick = { seconds_left = self.secondsLeft, energy = self.players[uid].energy }
  DS.Network:SendMessage(uid, MessageEnum.E_TICK, tick)
end

function Game:StartRound()
  self.board, self.secondsLeft, self.isOver = Board.New(), Rules.ROUND_SECONDS, false
  for _, player in pairs(self.players) do
    player.energy = Rules.MAX_ENERGY
  end
  DS.Network:BroadcastMessage(MessageEnum.E_ROUND, self:DescribeRound())
  self:BroadcastScores()
end

function Game:EndRound()
  self.secondsLeft, self.isOver = Rules.BREAK_SECONDS, true
  self.bestScore = math.max(self.bestScore, self:Ranking()[1].score)
  DS.Network:BroadcastMessage(MessageEnum.E_ROUND, self:DescribeRound())
end

function Game:OnSecond()
  if next(self.players) == nil then
    return
  end
  self.secondsLeft = self.secondsLeft - 1
  if self.secondsLeft == 0 and self.isOver then
    self:StartRound()
  elseif self.secondsLeft == 0 then
    self:EndRound()
  end
  for uid, player in pairs(self.players) do
    player.energy = math.min(player.energy + 1, Rules.MAX_ENERGY)
    player.chatsLeft = math.min(player.chatsLeft + 1, Rules.MAX_CHAT_BURST)
    self:SendTick(uid)
  end
end

---@param uid integer
---@param claim { cell: integer }
function Game:OnClaim(uid, claim, reply)
  local player, owner = self.players[uid], self.board.owners[claim.cell]
  if claim.cell < 1 or claim.cell > Rules.CELLS then
    return reply(MessageError.E_NO_SUCH_CELL)
  elseif self.isOver then
    return reply(MessageError.E_ROUND_OVER)
  elseif owner == uid then
    return reply(MessageError.E_ALREADY_YOURS)
  elseif player.energy < Rules.Cost(owner) then
    return reply(MessageError.E_NO_ENERGY)
  end

  player.energy = player.energy - Rules.Cost(owner)
  DS.Network:BroadcastMessage(MessageEnum.E_CLAIMED, { uid = uid, cells = self.board:Claim(uid, claim.cell) })
  self:BroadcastScores()
  reply(MessageError.E_SUCCESS, MessageEnum.E_ENERGY, { energy = player.energy })
end

---@param uid integer
---@param say { text: string }
function Game:OnSay(uid, say, reply)
  local player = self.players[uid]
  if utf8.len(say.text) > Rules.MAX_CHAT_LENGTH or not say.text:find("%S") or say.text:find("%c") then
    return reply(MessageError.E_BAD_TEXT)
  elseif player.chatsLeft == 0 then
    return reply(MessageError.E_TOO_FAST)
  end

  player.chatsLeft = player.chatsLeft - 1
  DS.Network:BroadcastMessage(MessageEnum.E_CHAT, { from = self:DescribePlayer(uid), text = say.text })
  reply(MessageError.E_SUCCESS)
end

function OnStart()
  DS.Network:RegisterMessage(MessageEnum.E_CLAIM, Game, Game.OnClaim)
  DS.Network:RegisterMessage(MessageEnum.E_SAY, Game, Game.OnSay)
  Timer.Every(1, Game, Game.OnSecond)
end

function OnPlayerJoin(uid)
  local isFirst = next(Game.players) == nil
  local name, color = pickName(Game.players)
  Game.players[uid] =
    { name = name, color = color, energy = Rules.MAX_ENERGY, chatsLeft = Rules.MAX_CHAT_BURST }
  if isFirst then
    Game:StartRound()
  else
    DS.Network:SendMessage(uid, MessageEnum.E_ROUND, Game:DescribeRound())
    Game:BroadcastScores()
  end
  Game:SendTick(uid)
  Game:Announce(name .. " joined")
end

function OnPlayerLeave(uid)
  Game:Announce(Game.players[uid].name .. " left")
  Game.players[uid] = nil
  DS.Network:BroadcastMessage(MessageEnum.E_CLAIMED, { cells = Game.board:Release(uid) })
  Game:BroadcastScores()
end
