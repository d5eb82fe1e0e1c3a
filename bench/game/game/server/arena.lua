-- The arena of ../../rules.ts.

local HALF_SIDE = 15
local HERO_SPEED = 6
local CHASER_SPEED = 3
local CHASERS = 24

local Arena = {}
local heroes, heroOf, chasers = {}, {}, {}

---@param value number
local function clamp(value)
  return math.max(-HALF_SIDE, math.min(value, HALF_SIDE))
end

function OnStart()
  for index = 1, CHASERS do
    local x, z = HALF_SIDE * math.sin(index), HALF_SIDE * math.cos(index)
    chasers[index] = { x = x, z = z, entity = DS.World:Spawn({ Kind = "npc", Position = Vector(x, 0, z) }) }
  end
end

function OnPlayerJoin(uid)
  local entity = DS.World:Spawn({ Kind = "hero", Owner = uid })
  heroOf[uid] = { x = 0, z = 0, input = { x = 0, z = 0 }, entity = entity }
  table.insert(heroes, heroOf[uid])
end

function Arena:OnInput(uid, input)
  local hero = heroOf[uid]
  hero.input = input
  hero.entity.Heading = input.aim
end

function Update(dt)
  for _, hero in ipairs(heroes) do
    local input = hero.input
    local scale = HERO_SPEED * dt / math.max(math.sqrt(input.x * input.x + input.z * input.z), 1)
    hero.x, hero.z = clamp(hero.x + input.x * scale), clamp(hero.z + input.z * scale)
    hero.entity.Position = Vector(hero.x, 0, hero.z)
  end
  for _, chaser in ipairs(chasers) do
    local least, towardsX, towardsZ = math.huge, 0, 0
    for _, hero in ipairs(heroes) do
      local x, z = hero.x - chaser.x, hero.z - chaser.z
      local squared = x * x + z * z
      if squared < least then
        least, towardsX, towardsZ = squared, x, z
      end
    end
    local scale = CHASER_SPEED * dt / math.max(math.sqrt(least), 1)
    chaser.x, chaser.z = chaser.x + towardsX * scale, chaser.z + towardsZ * scale
    chaser.entity.Position = Vector(chaser.x, 0, chaser.z)
  end
end

DS.Network:RegisterMessage(MessageEnum.E_INPUT, Arena, Arena.OnInput)
