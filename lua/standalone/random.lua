-- Random numbers apart from `math.random`: a game that seeds that must not put all its players in one cohort, nor have
-- its own sequence disturbed. This is L'Ecuyer's combined generator of 1988, whose products are exact in a double.

local FIRST_MODULUS, SECOND_MODULUS = 2147483563, 2147483399

local random = { LIMIT = FIRST_MODULUS - 1 }

---@param seed string
---@return fun(): integer next From 0 up to `random.LIMIT`, which it never reaches.
function random.new(seed)
  local first, second = 1, 1
  local function step()
    first, second = first * 40014 % FIRST_MODULUS, second * 40692 % SECOND_MODULUS
    return (first - second) % random.LIMIT
  end
  for index = 1, #seed do
    step()
    first, second =
      (first + seed:byte(index)) % (FIRST_MODULUS - 1) + 1, (second + first) % (SECOND_MODULUS - 1) + 1
  end
  step()
  return step
end

---Returns a generator whose numbers differ in each process.
---@param primitives tidewire.Primitives
---@return fun(): integer next
function random.fromHost(primitives)
  return random.new(("%.17g %.17g %s"):format(primitives.UnixTime(), primitives.Now(), tostring({})))
end

return random
