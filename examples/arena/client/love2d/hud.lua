-- What a match shows over the arena: the score, the kills, the supplies and the results.

local Pen = require("love2d.pen")
local Widgets = require("love2d.widgets")

local FEED_SECONDS = 4
local COLUMNS = { { "Player", -200, 0 }, { "Kills", 30, 1 }, { "Deaths", 120, 1 }, { "Coins", 200, 1 } }

---`match` is nil in the lobby.
local Hud = { feed = {} }

function Hud.AddToFeed(killer, victim, isOurs)
  table.insert(Hud.feed, { killer = killer, victim = victim, isOurs = isOurs, at = love.timer.getTime() })
end

local function drawScore(match)
  local top = 14 - Widgets.bottom
  Pen.Slab(-130, top, 260, 60, 16, "#1d2140e6")
  Pen.Text(tostring(match.ours), -88, top + 30, 34, Pen.ColourOf(true))
  Pen.Text(tostring(match.theirs), 88, top + 30, 34, Pen.ColourOf(false))
  Pen.Text(("%d:%02d"):format(math.floor(match.seconds / 60), match.seconds % 60), 0, top + 22, 22, Pen.WHITE)
  Pen.Text(match.isOver and "next round" or "first to " .. match.goal, 0, top + 45, 13, Widgets.DIM)
  Widgets.Button(14 - Widgets.right, top, 90, 38, "#1d2140e6", Hud.leave)
  Pen.Text("Leave", 59 - Widgets.right, top + 19, 16, Pen.WHITE)
end

local function drawFeed()
  while Hud.feed[1] and love.timer.getTime() - Hud.feed[1].at > FEED_SECONDS do
    table.remove(Hud.feed, 1)
  end
  for index, kill in ipairs(Hud.feed) do
    local right, y = Widgets.right - 26, 34 * index - 4 - Widgets.bottom
    local width = Pen.Measure(kill.killer .. " got " .. kill.victim, 15)
    Pen.Slab(right - width - 12, y - 14, width + 24, 28, 14, "#1d2140e6")
    Pen.Text(kill.killer, right - width, y, 15, Pen.ColourOf(kill.isOurs), 0)
    Pen.Text("got ", right - Pen.Measure(kill.victim, 15), y, 15, Pen.WHITE, 1)
    Pen.Text(kill.victim, right, y, 15, Pen.ColourOf(not kill.isOurs), 1)
  end
end

local function drawDial(place, name, share, text)
  local x, y = Widgets.right + 34 - 92 * place, Widgets.bottom - 58
  Pen.Disc(x, y, 40, "#1d2140e6")
  if share > 0.01 then
    Pen.Use(Pen.GOLD)
    love.graphics.setLineWidth(5)
    love.graphics.arc("line", "open", x, y, 35, -math.pi / 2, (2 * share - 0.5) * math.pi)
  end
  Pen.Text(text, x, y - 7, 22, Pen.WHITE)
  Pen.Text(name, x, y + 14, 12, Widgets.DIM)
end

local function drawRow(cells, y, size, colour)
  for index, column in ipairs(COLUMNS) do
    Pen.Text(tostring(cells and cells[index] or column[1]), column[2], y, size, colour, column[3])
  end
end

local function drawResults(match)
  local verdict = match.ours > match.theirs and "Victory!"
    or match.ours < match.theirs and "Defeat"
    or "A draw"
  Widgets.Panel(-240, -160, 480, 320)
  Pen.Text(verdict, 0, -110, 44, Pen.GOLD)
  drawRow(nil, -50, 14, Widgets.DIM)
  table.sort(match.seats, function(first, second)
    if first.isAlly ~= second.isAlly then
      return first.isAlly
    end
    return first.seat.kills > second.seat.kills
  end)
  for index, row in ipairs(match.seats) do
    local seat = row.seat
    local cells = { row.isOwn and "You" or seat.name, seat.kills, seat.deaths, "+" .. seat.coins }
    drawRow(cells, 42 * index - 52, 19, Pen.ColourOf(row.isAlly))
  end
end

---@param state? Hero Nil while the player has no hero.
function Hud.Draw(state, rules)
  drawScore(Hud.match)
  drawFeed()
  if Hud.match.isOver then
    drawResults(Hud.match)
  elseif state then
    drawDial(3, "Ammo", state.ammo / rules.AMMO, tostring(state.ammo))
    drawDial(2, "Rocket", state.rockets / rules.ROCKETS, tostring(state.rockets))
    drawDial(1, "Dash", 1 - state.dash / rules.DASH_COOLDOWN, "»")
  else
    Pen.Text("Back in a moment…", 0, -80, 30, Pen.WHITE, 0.5, true)
  end
end

return Hud
