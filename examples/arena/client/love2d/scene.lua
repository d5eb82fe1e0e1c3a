-- Draws one frame of the arena, with a camera that follows the player's hero.

local Controls = require("love2d.controls")
local Effects = require("love2d.effects")
local Pen = require("love2d.pen")
local Sprites = require("love2d.sprites")

local graphics = love.graphics

---Every window shows as much ground as a square with this side, in metres.
local VIEW_SIDE = 22
---How far the camera looks past the arena's edge, in metres.
local MARGIN = 2.5
local FLASH_SECONDS = 0.09

local Scene = {
  camera = { x = 0, z = 0 },
  ---The range of each seat's shot since the last frame.
  shots = {},
}

function Scene.AddShot(seat, range)
  Scene.shots[seat] = range
end

local function isBlocked(x, z, shooter, heroes)
  for _, wall in ipairs(Scene.map.walls) do
    if math.abs(x - wall.x) < wall.width / 2 and math.abs(z - wall.z) < wall.depth / 2 then
      return true
    end
  end
  for _, hero in ipairs(heroes) do
    if hero.isAlly ~= shooter.isAlly and (x - hero.x) ^ 2 + (z - hero.z) ^ 2 < Scene.rules.RADIUS ^ 2 then
      return true
    end
  end
  return false
end

---How long to draw a beam. The server alone decides what a shot hits.
local function beamLength(shooter, heroes, range)
  local x, z = math.sin(shooter.heading), math.cos(shooter.heading)
  for length = 0, range, 0.1 do
    if isBlocked(shooter.x + x * length, shooter.z + z * length, shooter, heroes) then
      return length
    end
  end
  return range
end

local function aimCamera(own, seconds)
  local width, height = graphics.getDimensions()
  local camera, scale = Scene.camera, math.sqrt(width * height) / VIEW_SIDE
  local function follow(now, goal, arena, screen)
    local limit = math.max(arena / 2 + MARGIN - screen / scale / 2, 0)
    return now + (math.max(-limit, math.min(goal, limit)) - now) * (1 - 0.0005 ^ seconds)
  end
  camera.x = follow(camera.x, (own or camera).x, Scene.map.width, width)
  camera.z = follow(camera.z, (own or camera).z, Scene.map.depth, height)
  graphics.translate(width / 2, height / 2)
  graphics.scale(scale)
  graphics.translate(-camera.x, -camera.z)
  if own then
    Controls.heroX, Controls.heroY = graphics.transformPoint(own.x, own.z)
  end
  graphics.translate((math.random() - 0.5) * Effects.shake, (math.random() - 0.5) * Effects.shake)
end

local function drawGround(time)
  local width, depth = Scene.map.width, Scene.map.depth
  local left, top, surf = -width / 2, -depth / 2, 0.8 + 0.15 * math.sin(time * 1.5)
  graphics.clear(0.165, 0.616, 0.769)
  Pen.Slab(left - surf, top - surf, width + 2 * surf, depth + 2 * surf + 0.6, 1.2, "#6fd0e6")
  Pen.Slab(left - 0.15, top, width + 0.3, depth + 0.8, 0.5, "#b9814f", true)
  Pen.Slab(left - 0.15, top - 0.15, width + 0.3, depth + 0.3, 0.5, "#f4d9a0", true)
  Pen.Use("#eecf90")
  for x = 0, width - 1, 2 do
    for z = x % 4, depth - 1, 4 do
      graphics.rectangle("fill", left + x, top + z, 2, 2)
    end
  end
  Pen.Use("#fff7e0aa")
  graphics.setLineWidth(0.16)
  graphics.circle("line", 0, 0, 1.8)
  for side = -1, 1, 2 do
    graphics.rectangle("line", side * (left + 2.5) - 1.8, -3, 3.6, 6, 1.75)
  end
end

local function drawThing(thing, time)
  if thing.kind ~= "rocket" then
    return Sprites.Pickup(thing.kind, time)
  end
  Effects.Puff(
    thing.x - 0.7 * math.sin(thing.heading),
    thing.z - 0.7 * math.cos(thing.heading),
    0.22,
    "#ffffffaa"
  )
  Sprites.Rocket(Pen.ColourOf(thing.isAlly), thing.heading)
end

local function drawFighter(hero, time)
  local state, colour = hero.state, Pen.ColourOf(hero.isAlly)
  local isWounded = time - (Effects.woundedAt[state.seat] or -math.huge) < FLASH_SECONDS
  if state.dashing then
    Effects.Puff(hero.x, hero.z, 0.45, colour .. "55")
  end
  if hero.isOwn then
    for dot = 1.5, 4.4, 0.6 do
      Pen.Disc(dot * math.sin(hero.heading), dot * math.cos(hero.heading), 0.07, Pen.SHADOW)
    end
    Effects.shake = math.max(Effects.shake, isWounded and 0.18 or 0)
  end
  Pen.alpha = state.hidden and 0.55 or 1
  Sprites.Hero(isWounded and Pen.WHITE or colour, hero.heading, hero.hat)
  if state.shielded then
    Pen.Disc(0, 0, 0.85, "#ffffff66")
  end
end

local function drawBars(hero)
  Pen.Text(hero.isOwn and "You" or hero.name, 0, -1.5, 0.36, hero.isOwn and Pen.GOLD or Pen.WHITE, 0.5, true)
  Pen.Slab(-0.65, -1.24, 1.3, 0.24, 0.12, Pen.INK)
  local width = 1.2 * hero.state.health / Scene.rules.HEALTH
  Pen.Slab(-0.6, -1.19, width, 0.14, 0.07, hero.isOwn and "#4ee08a" or Pen.ColourOf(hero.isAlly))
end

---@return table? own The player's hero.
function Scene.Draw(heroes, things, seconds)
  local time, own = love.timer.getTime(), nil
  for _, hero in ipairs(heroes) do
    own = hero.isOwn and hero or own
  end
  table.sort(heroes, function(first, second)
    return first.z < second.z
  end)
  graphics.setLineStyle("rough")
  aimCamera(own, seconds)
  drawGround(time)
  for _, bush in ipairs(Scene.map.bushes) do
    Pen.At(bush.x, bush.z, Sprites.Bush, bush, time)
  end
  for _, wall in ipairs(Scene.map.walls) do
    Pen.At(wall.x, wall.z, Sprites.Wall, wall)
  end
  for _, thing in ipairs(things) do
    Pen.At(thing.x, thing.z, drawThing, thing, time)
  end
  for _, hero in ipairs(heroes) do
    local range = Scene.shots[hero.state.seat]
    if range then
      Effects.AddBeam(hero, beamLength(hero, heroes, range))
    end
    Pen.At(hero.x, hero.z, drawFighter, hero, time)
  end
  Scene.shots = {}
  Effects.Draw(seconds)
  for _, hero in ipairs(heroes) do
    Pen.At(hero.x, hero.z, drawBars, hero)
  end
  return own
end

return Scene
