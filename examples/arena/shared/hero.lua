-- What one input does to a hero. A player's page runs this at once, the server runs it for real, and bots use it too.

local Combat = DS and require("combat")
local Rules = require("rules")

local Hero = {}

---@param input HeroInput
---@param aim Vector
---@param dt number
local function move(hero, input, aim, dt)
  local state = hero.State
  local course = Vector(input.x, 0, input.z):Normalized()
  state.dash = math.max(state.dash - dt, 0)
  if input.dash and state.dash == 0 then
    state.dash = Rules.DASH_COOLDOWN
  end
  state.dashing = state.dash > Rules.DASH_COOLDOWN - Rules.DASH_SECONDS
  if state.dashing then
    hero:Slide((course == Vector() and aim or course) * Rules.DASH_SPEED * dt)
  else
    hero:Slide(course * Rules.SPEED * dt)
  end
end

---@param state Hero
---@param dt number
local function reload(state, dt)
  state.cooldown = math.max(state.cooldown - dt, 0)
  state.reload = math.max(state.reload - dt, 0)
  if state.reload == 0 and state.ammo < Rules.AMMO then
    state.ammo, state.reload = state.ammo + 1, Rules.RELOAD_SECONDS / 2
  end
end

---@param input HeroInput
---@param aim Vector
local function attack(hero, input, aim)
  local state = hero.State
  if input.rocket and state.rockets > 0 then
    state.rockets, state.cooldown = state.rockets - 1, Rules.ROCKET_COOLDOWN
    local velocity = aim * Rules.ROCKET_SPEED
    local rocket = hero:Launch({
      Kind = "rocket",
      Velocity = velocity,
      StateType = "Rocket",
      State = { team = state.team },
    })
    if Combat then
      Combat.OnLaunch(hero, rocket, velocity)
    end
  elseif input.fire and state.ammo > 0 then
    state.ammo, state.shots = state.ammo - 1, state.shots + 1
    state.cooldown, state.reload = Rules.SHOT_COOLDOWN, Rules.RELOAD_SECONDS
    if Combat then
      Combat.Shoot(hero, aim)
    end
  end
end

---@param input HeroInput
---@param dt number
function Hero.Step(hero, input, dt)
  local aim = Vector(math.sin(input.aim), 0, math.cos(input.aim))
  hero.Heading = input.aim
  move(hero, input, aim, dt)
  reload(hero.State, dt)
  if hero.State.cooldown == 0 then
    attack(hero, input, aim)
  end
end

Predict("hero", {
  Input = "HeroInput",
  Sample = function()
    return View.Input()
  end,
  Step = Hero.Step,
})

return Hero
