-- Beams, sparks, smoke and numbers. Each lasts a moment, and changes nothing in the game.

local Pen = require("love2d.pen")
local Sounds = require("love2d.sounds")

local Effects = {
  ---@type { age: number, seconds: number, draw: fun(age: number) }[] An age runs from 0 to 1.
  running = {},
  ---When each seat's hero was last wounded.
  woundedAt = {},
  ---How far the screen shakes, in metres.
  shake = 0,
}

local function add(seconds, draw)
  table.insert(Effects.running, { age = 0, seconds = seconds, draw = draw })
end

function Effects.Puff(x, z, radius, colour)
  add(0.35, function(age)
    Pen.Disc(x, z, radius * (1 - 0.6 * age), colour)
  end)
end

function Effects.Burst(x, z, colour, count, speed)
  for _ = 1, count do
    local angle, reach = math.random() * 2 * math.pi, (0.1 + 0.25 * math.random()) * speed
    add(0.25 + 0.05 * speed * math.random(), function(age)
      local distance, radius = reach * (1 - (1 - age) ^ 2), (0.05 + 0.02 * speed) * (1 - age)
      Pen.Disc(x + distance * math.sin(angle), z + distance * math.cos(angle), radius, colour)
    end)
  end
end

function Effects.AddBeam(hero, length)
  local muzzle = math.min(1, length)
  add(0.18, function(age)
    local width = 0.26 * (1 - age)
    Pen.At(hero.x, hero.z, function()
      love.graphics.rotate(math.pi / 2 - hero.heading)
      Pen.Slab(muzzle, -width / 2, length - muzzle, width, width, Pen.ColourOf(hero.isAlly))
      Pen.Slab(muzzle, -width / 6, length - muzzle, width / 3, width, Pen.WHITE)
      Pen.Disc(muzzle, 0, 1.2 * width, Pen.WHITE)
    end)
  end)
  Effects.Burst(
    hero.x + math.sin(hero.heading) * length,
    hero.z + math.cos(hero.heading) * length,
    Pen.WHITE,
    5,
    3
  )
  Sounds.Play("shot")
end

---A negative damage is healing.
function Effects.AddWound(seat, damage, x, z)
  local text, drift = (damage > 0 and "" or "+") .. math.abs(damage), math.random() - 0.5
  add(0.7, function(age)
    local colour = damage > 0 and Pen.GOLD or "#6dffb0"
    Pen.Text(text, x + 0.7 + drift * age, z - 0.4 - 1.2 * math.sqrt(age), 0.6, colour, 0.5, true)
  end)
  Sounds.Play(damage > 0 and "wound" or "score")
  if damage > 0 then
    Effects.woundedAt[seat] = love.timer.getTime()
  end
end

function Effects.AddBlast(x, z, radius)
  add(0.45, function(age)
    local size = radius * (1 - (1 - age) ^ 4)
    Pen.Disc(x, z, size, "#ff7b2eaa")
    Pen.Disc(x, z, size * 0.7, Pen.GOLD)
    Pen.Disc(x, z, size * 0.45 * (1 - age), Pen.WHITE)
  end)
  Effects.Burst(x, z, "#5b4a55", 16, 10)
  Effects.shake = 0.3
  Sounds.Play("blast")
end

function Effects.Draw(seconds)
  local lasting = {}
  for _, effect in ipairs(Effects.running) do
    Pen.alpha = 1 - effect.age ^ 2
    effect.draw(effect.age)
    effect.age = effect.age + seconds / effect.seconds
    lasting[#lasting + 1] = effect.age < 1 and effect or nil
  end
  Pen.alpha, Effects.running, Effects.shake = 1, lasting, Effects.shake * 0.001 ^ seconds
end

return Effects
