require("hero")

local hero

function OnStart()
  for x = -12, 12, 4 do
    for z = -12, 12, 4 do
      DS.World:AddObstacle({ Position = Vector(x, 0, z), Size = Vector(1, 2, 1), Heading = 0.3 })
    end
  end
end

function OnPlayerJoin(uid)
  hero = DS.World:Spawn({ Kind = "hero", Owner = uid, Position = Vector(6, 0, 2), StateType = "Hero" })
end

-- The client cannot foresee this, so every tick is a correction.
function Update()
  if hero then
    hero.State.health = hero.State.health + 1
  end
end
