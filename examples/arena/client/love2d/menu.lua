-- The lobby's left half: the shop, and the ways into a match.

local Pen = require("love2d.pen")
local Social = require("love2d.social")
local Sprites = require("love2d.sprites")
local Widgets = require("love2d.widgets")

local NOTE_SECONDS = 4

local Menu = { isSearching = false }

function Menu.Notify(text)
  Menu.note = { text = text, at = love.timer.getTime() }
end

local function drawPortrait(hat)
  love.graphics.scale(46)
  Sprites.Hero(Pen.ColourOf(true), 1.1, hat)
end

local function drawOffer(hat, left)
  local profile, isOwned = Menu.profile, false
  for _, name in ipairs(profile.hats) do
    isOwned = isOwned or name == hat.name
  end
  local isWorn, canWear = profile.hat == hat.name, isOwned or hat.price <= profile.coins
  Widgets.Button(left, -95, 118, 160, isWorn and "#2fa8ff55" or Widgets.WELL, canWear and function()
    Menu.wear(hat.name)
  end or nil)
  Pen.At(left + 56, -36, drawPortrait, hat.name)
  Pen.Text(hat.name, left + 59, 18, 16, canWear and Pen.WHITE or Widgets.DIM)
  local tag = isWorn and "Worn" or isOwned and "Wear" or hat.price .. " coins"
  Pen.Text(tag, left + 59, 43, 14, canWear and Pen.GOLD or Widgets.DIM)
end

local function toggleSearch()
  Social.actions[Menu.isSearching and "cancelSearch" or "search"]({})
end

local function drawHome()
  local profile = Menu.profile
  Widgets.Panel(-290, -260, 580, 520)
  Pen.Text("Arena", 0, -200, 60, Pen.GOLD)
  local record = ("%s   ·   %d coins   ·   %d kills   ·   %d wins"):format(
    Social.overview and Social.overview.name or "You",
    profile.coins,
    profile.kills,
    profile.wins
  )
  Pen.Text(record, 0, -135, 17, Pen.WHITE)
  for index, hat in ipairs(Menu.hats) do
    drawOffer(hat, 130 * index - 384)
  end
  Widgets.Button(-254, 92, 248, 64, Pen.GOLD, Menu.play)
  Pen.Text("Play 2 v 2", -130, 124, 24, Pen.INK)
  Widgets.Button(6, 92, 248, 64, Menu.isSearching and "#565d99" or "#2fa8ff", toggleSearch)
  Pen.Text(Menu.isSearching and "Searching… Cancel" or "Rated match", 130, 124, 22, Pen.WHITE)
  Pen.Text("WASD walks, the mouse fires, E launches a rocket,", 0, 196, 15, Widgets.DIM)
  Pen.Text("and Space dashes. Bushes hide you.", 0, 218, 15, Widgets.DIM)
end

function Menu.Draw()
  Pen.At(-195, 0, drawHome)
  Pen.At(135, 0, Social.Draw)
  if Menu.note and love.timer.getTime() - Menu.note.at < NOTE_SECONDS then
    local width = Pen.Measure(Menu.note.text, 17) + 40
    Pen.Slab(-width / 2, 285, width, 40, 20, Pen.INK)
    Pen.Text(Menu.note.text, 0, 305, 17, Pen.GOLD)
  end
end

return Menu
