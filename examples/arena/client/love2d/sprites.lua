-- How each thing looks. The unit is a metre, and a sprite is drawn around the origin.

local Pen = require("love2d.pen")

local graphics = love.graphics
local disc, slab, polygon = Pen.Disc, Pen.Slab, Pen.Polygon

local WALL_HEIGHT = 0.55
local LEAVES = { { 0.68, 0, "#17734d" }, { 0.53, 0.09, "#25a05a" }, { 0.24, 0.24, "#4cc76a" } }

local Sprites = {}
local Hats = {}

function Hats.cap()
  slab(-0.1, -0.45, 0.7, 0.15, 0.07, "#f5f7ff", true)
  polygon({ -0.38, -0.3, -0.3, -0.6, 0, -0.7, 0.28, -0.6, 0.34, -0.3 }, "#7a5cff")
end

function Hats.flower()
  for petal = 0, 4 do
    disc(0.2 + 0.2 * math.sin(petal * 1.257), -0.52 + 0.2 * math.cos(petal * 1.257), 0.14, "#ffc2e2", true)
  end
  disc(0.2, -0.52, 0.12, Pen.GOLD, true)
end

function Hats.horns()
  for side = -1, 1, 2 do
    polygon(
      { side * 0.16, -0.42, side * 0.42, -0.56, side * 0.52, -0.88, side * 0.64, -0.48, side * 0.42, -0.22 },
      "#fff4dc"
    )
  end
end

function Hats.crown()
  polygon({ -0.32, -0.34, -0.42, -0.8, -0.17, -0.6, 0, -0.88, 0.17, -0.6, 0.42, -0.8, 0.32, -0.34 }, Pen.GOLD)
end

function Sprites.Hero(colour, heading, hat)
  local x, y = math.sin(heading), math.cos(heading)
  disc(0.06, 0.18, 0.54, Pen.SHADOW)
  graphics.push()
  graphics.rotate(math.pi / 2 - heading)
  slab(0.2, -0.13, 0.72, 0.26, 0.06, "#4a5080", true)
  slab(0.78, -0.17, 0.18, 0.34, 0.05, "#dfe4ff", true)
  graphics.pop()
  disc(0, 0, 0.5, colour, true)
  disc(-0.13, -0.17, 0.24, "#ffffff38")
  for side = -1, 1, 2 do
    disc(side * 0.17 + 0.13 * x, 0.12 * y, 0.15, Pen.WHITE)
    disc(side * 0.17 + 0.19 * x, 0.18 * y, 0.075, Pen.INK)
  end
  if Hats[hat] then
    Hats[hat]()
  end
end

function Sprites.Rocket(colour, heading)
  graphics.rotate(math.pi / 2 - heading)
  disc(-0.5, 0, 0.16 + 0.1 * math.random(), Pen.GOLD)
  polygon({ -0.1, 0, -0.45, -0.3, -0.45, 0.3 }, colour)
  polygon({ -0.35, -0.15, 0.2, -0.15, 0.5, 0, 0.2, 0.15, -0.35, 0.15 }, "#f5f7ff")
end

function Sprites.Pickup(kind, time)
  disc(0, 0.1, 0.72 + 0.06 * math.sin(time * 4), "#ffffff55")
  graphics.translate(0, 0.07 * math.sin(time * 3) - 0.05)
  slab(-0.42, -0.38, 0.84, 0.76, 0.14, kind == "crate" and "#ff9f1c" or "#f5f7ff", true)
  if kind == "crate" then
    for slot = 0, 2 do
      slab(-0.28 + 0.21 * slot, -0.22, 0.14, 0.44, 0.07, Pen.INK)
    end
  else
    slab(-0.26, -0.09, 0.52, 0.18, 0.04, "#18b368")
    slab(-0.09, -0.26, 0.18, 0.52, 0.04, "#18b368")
  end
end

---@param wall Box
function Sprites.Wall(wall)
  local width, depth = wall.width, wall.depth
  local left, top = -width / 2, -depth / 2 - WALL_HEIGHT / 2
  slab(left + 0.2, top + 0.5, width + 0.1, depth + 0.3, 0.2, Pen.SHADOW)
  slab(left, top, width, depth + WALL_HEIGHT, 0.14, "#565d99", true)
  for across = 0, width - 1 do
    for down = 0, depth - 1 do
      local colour = (across + down) % 2 == 1 and "#9aa3e0" or "#aab2ea"
      slab(left + across + 0.06, top + down + 0.06, 0.88, 0.88, 0.1, colour)
    end
  end
end

---@param bush Box
function Sprites.Bush(bush, time)
  local width, depth = bush.width, bush.depth
  slab(-width / 2, -depth / 2, width + 0.15, depth + 0.25, 0.5, Pen.SHADOW)
  slab(-width / 2, -depth / 2, width, depth, 0.5, "#17734d")
  for _, layer in ipairs(LEAVES) do
    local radius, rise = layer[1], layer[2]
    Pen.Use(layer[3])
    for left = 0.5 - width / 2, width / 2 do
      for top = 0.5 - depth / 2, depth / 2 do
        local sway = rise
          * (0.25 * math.sin(time * 1.7 + left + top * 2) + 0.7 * math.sin(left * 7 + top * 13))
        graphics.circle("fill", left + sway, top - rise, radius)
      end
    end
  end
end

return Sprites
