-- The town of ../../rules.ts.

local HALF_SIDE = 98
local HERO_SPEED = 6
local WALKER_SPEED = 2
local WALKERS = 200

local walkers, heroes = {}, 0

---@param index integer
local function spot(index)
  return Vector(index * 0.7548777 % 1 * 2 - 1, 0, index * 0.5698403 % 1 * 2 - 1) * HALF_SIDE
end

Predict("hero", {
  Input = "Input",
  Step = function(hero, input, dt)
    hero:Slide(Vector(input.x, 0, input.z):Normalized() * (HERO_SPEED * dt))
    hero.Heading = input.aim
  end,
})

function OnStart()
  for index = 1, WALKERS do
    local start = spot(1000 + index)
    walkers[index] = {
      x = start.X,
      z = start.Z,
      speedX = WALKER_SPEED * math.sin(index),
      speedZ = WALKER_SPEED * math.cos(index),
      entity = DS.World:Spawn({ Kind = "npc", Position = start }),
    }
  end
end

function OnPlayerJoin(uid)
  DS.World:Spawn({ Kind = "hero", Owner = uid, Position = spot(heroes // 2) })
  heroes = heroes + 1
end

function Update(dt)
  for _, walker in ipairs(walkers) do
    local x, z = walker.x + walker.speedX * dt, walker.z + walker.speedZ * dt
    if math.abs(x) > HALF_SIDE or math.abs(z) > HALF_SIDE then
      walker.speedX, walker.speedZ = -walker.speedX, -walker.speedZ
    else
      walker.x, walker.z = x, z
    end
    walker.entity.Position = Vector(walker.x, 0, walker.z)
  end
end
