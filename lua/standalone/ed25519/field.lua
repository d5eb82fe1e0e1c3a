-- Numbers modulo the prime 2^255 - 19. Each is a list of 15 limbs of 17 bits, the lowest first, in floats.
-- A limb may be negative, or up to 16 times too large: the sums in a product then still stay below 2^53, and so are exact.

local LIMBS, LIMB_BITS = 15, 17
local BASE = 2 ^ LIMB_BITS
---2^255 is this much, modulo the prime.
local WRAP = 19

---@alias tidewire.FieldElement number[]

local field = {}

---@param small number
---@return tidewire.FieldElement
function field.of(small)
  return { small + 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0 }
end

---@param bits integer[] The lowest first. Only 255 are read.
---@return tidewire.FieldElement
function field.fromBits(bits)
  local element = field.of(0)
  for limb = 1, LIMBS do
    for bit = limb * LIMB_BITS, (limb - 1) * LIMB_BITS + 1, -1 do
      element[limb] = element[limb] * 2 + bits[bit]
    end
  end
  return element
end

---Brings each limb into its range.
---@param element tidewire.FieldElement
---@param carried number Is added.
---@return number overflow In units of 2^255.
local function carry(element, carried)
  for limb = 1, LIMBS do
    local sum = element[limb] + carried
    local rest = sum % BASE
    element[limb], carried = rest, (sum - rest) / BASE
  end
  return carried
end

---@param a tidewire.FieldElement
---@param b tidewire.FieldElement
---@param factor? number By default 1.
---@return tidewire.FieldElement sum `a + b * factor`
function field.add(a, b, factor)
  local sum = field.of(0)
  factor = factor or 1
  for limb = 1, LIMBS do
    sum[limb] = a[limb] + b[limb] * factor
  end
  return sum
end

---@param a tidewire.FieldElement
---@param b tidewire.FieldElement
---@return tidewire.FieldElement
function field.multiply(a, b)
  local product = field.of(0)
  local a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15 = table.unpack(a)
  local b1, b2, b3, b4, b5, b6, b7, b8, b9, b10, b11, b12, b13, b14, b15 = table.unpack(b)
  -- From the highest limb down, `b` moves along by one place, and the limb that leaves it wraps round.
  -- stylua: ignore
  for limb = LIMBS, 1, -1 do
    product[limb] = a1 * b15 + a2 * b14 + a3 * b13 + a4 * b12 + a5 * b11 + a6 * b10 + a7 * b9 + a8 * b8
      + a9 * b7 + a10 * b6 + a11 * b5 + a12 * b4 + a13 * b3 + a14 * b2 + a15 * b1
    b1, b2, b3, b4, b5, b6, b7, b8, b9, b10, b11, b12, b13, b14, b15 =
      b15 * WRAP, b1, b2, b3, b4, b5, b6, b7, b8, b9, b10, b11, b12, b13, b14
  end
  local wrapped = carry(product, 0) * WRAP + product[1]
  product[1] = wrapped % BASE
  wrapped = (wrapped - product[1]) / BASE + product[2]
  product[2] = wrapped % BASE
  product[3] = (wrapped - product[2]) / BASE + product[3]
  return product
end

---@param base tidewire.FieldElement
---@param exponent string In binary digits.
---@param pause fun()
---@return tidewire.FieldElement
function field.power(base, exponent, pause)
  local result = field.of(1)
  for digit in exponent:gmatch(".") do
    result = field.multiply(result, result)
    result = digit == "1" and field.multiply(result, base) or result
    pause()
  end
  return result
end

---@param element tidewire.FieldElement
---@return tidewire.FieldElement reduced The same number, from 0 up to the prime.
local function reduce(element)
  local reduced, overflow = field.add(element, element, 0), 0
  repeat
    overflow = carry(reduced, overflow * WRAP)
  until overflow == 0
  local lessPrime = field.add(reduced, reduced, 0)
  return carry(lessPrime, WRAP) == 1 and lessPrime or reduced
end

---@param element tidewire.FieldElement
---@return number bit
function field.lowestBit(element)
  return reduce(element)[1] % 2
end

---@param element tidewire.FieldElement
---@return boolean
function field.isZero(element)
  return math.max(table.unpack(reduce(element))) == 0
end

---Tells whether `written` is `element` in its only valid form, which is the one below the prime.
---@param written tidewire.FieldElement
---@param element tidewire.FieldElement
---@return boolean
function field.isFormOf(written, element)
  for limb, value in ipairs(reduce(element)) do
    if written[limb] ~= value then
      return false
    end
  end
  return true
end

return field
