-- Shows the game to a person. `View` comes from host.ts.
-- luacheck: read globals View

local Rules = require("rules")

local Screen = {}

local HELP = "Claim a cell for 1 energy, or take a rival's for %d. Surround an area and all of it is yours; "
  .. "diagonals count. Gold is worth %d points."

---@param game ClientGame
---@return string
local function result(game)
  local first, second = game.players[1], game.players[2]
  if not game.round.is_over or not first then
    return ""
  elseif not second then
    return ("You scored %d"):format(first.score)
  elseif first.score == second.score then
    return "A draw"
  end
  return first.uid == Client.UID and "You win!" or first.name .. " wins"
end

---@param game ClientGame
function Screen.Start(game)
  View.Create(
    Rules.SIZE,
    Rules.MAX_ENERGY,
    Rules.MAX_CHAT_LENGTH,
    HELP:format(Rules.STEAL_COST, Rules.GOLD_POINTS)
  )
  View.OnCell(function(cell)
    game:Claim(cell)
  end)
  View.OnChat(function(text)
    game:Say(text)
  end)
end

---@param game ClientGame
function Screen.Draw(game)
  local round, byUid = game.round, {}
  for _, player in ipairs(game.players) do
    byUid[player.uid] = player
  end
  for cell = 1, Rules.CELLS do
    local owner = byUid[round.owners[cell]]
    View.DrawCell(cell, round.gold[cell] == true, owner and owner.name, owner and owner.color)
  end
  View.DrawScores(game.players, Client.UID, round.best_score)
  View.DrawEnergy(game.energy)
  View.DrawClock(round.is_over and "Next round in" or "Time left", game.secondsLeft)
  View.DrawResult(result(game))
end

function Screen.ShowChat(chat)
  View.AddChat(chat.text, chat.from and chat.from.name, chat.from and chat.from.color)
end

---@param reason string
function Screen.ShowRefusal(reason)
  View.Flash(reason)
end

return Screen
