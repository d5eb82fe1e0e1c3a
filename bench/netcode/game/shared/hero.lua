local Hero = { resimulated = 0 }

Predict("hero", {
  Input = "HeroInput",
  Sample = function(hero)
    local position = hero.Position
    local aim = Clock:Now() / 1000 % (2 * math.pi)
    return { x = position.Z > 0 and -1 or 1, z = position.X > 0 and 1 or -1, aim = aim, fire = true }
  end,
  Step = function(hero, input, dt, isResimulating)
    local state = hero.State
    hero:Slide(Vector(input.x, 0, input.z):Normalized() * 6 * dt)
    hero.Heading = input.aim
    state.cooldown = math.max(state.cooldown - dt, 0)
    if input.fire and state.cooldown == 0 then
      state.cooldown, state.ammo = 0.25, state.ammo - 1
    end
    if isResimulating then
      Hero.resimulated = Hero.resimulated + 1
    end
  end,
})

return Hero
