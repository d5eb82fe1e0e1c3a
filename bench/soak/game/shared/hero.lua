-- A predicted entity whose state depends on every input that it has stepped, and on their order.

local checks = require("checks")

local PRIME = 1000003

---@param number integer
---@return integer
local function checksumOf(number)
  return number * 7919 % PRIME
end

Predict("hero", {
  Input = "HeroInput",
  Rate = 10,
  Sample = function(hero)
    if hero.isResting then
      return nil
    end
    hero.samples = (hero.samples or 0) + 1
    return { number = hero.samples, checksum = checksumOf(hero.samples) }
  end,
  Step = function(hero, input, dt, isResimulating)
    local state, number = hero.State, input.number
    if number == 0 then
      return
    end
    if DS then
      checks.expect("prediction", number > state.last, "input %d came after %d", number, state.last)
      checks.expect("prediction", input.checksum == checksumOf(number), "input %d is damaged", number)
    elseif isResimulating then
      hero.resimulations = (hero.resimulations or 0) + 1
    end
    state.last, state.steps = number, state.steps + 1
    state.hash = (state.hash * 31 + number) % PRIME
    hero:Slide(Vector(math.sin(number / 10), 0, math.cos(number / 10)) * dt)
  end,
})
