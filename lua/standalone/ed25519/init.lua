-- Checks an Ed25519 signature (RFC 8032), for hosts that cannot. Nothing here is secret, so its time may depend on the input.

local field = require("tidewire.standalone.ed25519.field")
local fromHex = require("tidewire.native.adapter").tools.fromHex
local sha512 = require("tidewire.standalone.ed25519.sha512")

local add, multiply = field.add, field.multiply

---In extended coordinates: the point is (x / z, y / z), and t is x * y / z.
---@alias tidewire.CurvePoint { x: number[], y: number[], z: number[], t: number[] }

---@param bytes string A number, with its lowest byte first.
---@return integer[] bits The lowest first.
local function bitsOf(bytes)
  local bits = {}
  for place = 0, #bytes * 8 - 1 do
    bits[place + 1] = math.floor(bytes:byte(math.floor(place / 8) + 1) / 2 ^ (place % 8)) % 2
  end
  return bits
end

---@param hex string With the highest digit first.
---@return integer[] bits
local function parse(hex)
  return bitsOf(fromHex(hex):reverse())
end

local ZERO, ONE = field.of(0), field.of(1)
local D = field.fromBits(parse("52036cee2b6ffe738cc740797779e89800700a4d4141d8ab75eb4dca135978a3"))
local ROOT_OF_MINUS_ONE =
  field.fromBits(parse("2b8324804fc1df0b2b4d00993dfbd7a72f431806ad2fe478c4ee1b274a0ea0b0"))
local BASE_X = field.fromBits(parse("216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a"))
local BASE_Y = field.fromBits(parse("6666666666666666666666666666666666666666666666666666666666666658"))
local BASE_POINT = { x = BASE_X, y = BASE_Y, z = ONE, t = multiply(BASE_X, BASE_Y) }
local ORDER = parse("1000000000000000000000000000000014def9dea2f79cd65812631a5cf5d3ed")

---With p as the prime, these are p - 2 and (p - 5) / 8.
local INVERSE_EXPONENT, ROOT_EXPONENT = ("1"):rep(250) .. "01011", ("1"):rep(250) .. "01"

---@param scalar integer[] 256 bits.
---@return boolean
local function isBelowOrder(scalar)
  for bit = 256, 1, -1 do
    if scalar[bit] ~= ORDER[bit] then
      return scalar[bit] < ORDER[bit]
    end
  end
  return false
end

---@param bits integer[]
---@param pause fun()
---@return integer[] rest 256 bits.
local function moduloOrder(bits, pause)
  local rest = parse(("00"):rep(32))
  for index = #bits, 1, -1 do
    table.insert(rest, 1, bits[index])
    rest[257] = nil
    if not isBelowOrder(rest) then
      local borrowed = 0
      for bit = 1, 256 do
        local difference = rest[bit] - ORDER[bit] - borrowed
        rest[bit], borrowed = difference % 2, difference < 0 and 1 or 0
      end
    end
    pause()
  end
  return rest
end

---Section 5.1.4. It is right for any two points, also for the same one twice.
---@param p tidewire.CurvePoint
---@param q tidewire.CurvePoint
---@return tidewire.CurvePoint
local function addPoints(p, q)
  local a = multiply(add(p.y, p.x, -1), add(q.y, q.x, -1))
  local b = multiply(add(p.y, p.x), add(q.y, q.x))
  local c = multiply(multiply(p.t, q.t), add(D, D))
  local d = multiply(p.z, add(q.z, q.z))
  local e, f, g, h = add(b, a, -1), add(d, c, -1), add(d, c), add(b, a)
  return { x = multiply(e, f), y = multiply(g, h), z = multiply(f, g), t = multiply(e, h) }
end

---Section 5.1.3, with the other sign of x.
---@param bits integer[]
---@param pause fun()
---@return tidewire.CurvePoint? negated Nil if the curve has no such point.
local function decodeNegated(bits, pause)
  local y = field.fromBits(bits)
  local square = multiply(y, y)
  local u, v = add(square, ONE, -1), add(multiply(square, D), ONE)
  local uv = multiply(u, v)
  local x = multiply(u, field.power(uv, ROOT_EXPONENT, pause))
  local reached = multiply(v, multiply(x, x))
  if field.isZero(add(reached, u)) then
    x = multiply(x, ROOT_OF_MINUS_ONE)
  elseif not field.isZero(add(reached, u, -1)) then
    return nil
  end
  x = field.lowestBit(x) == bits[256] and add(ZERO, x, -1) or x
  return { x = x, y = y, z = ONE, t = multiply(x, y) }
end

---Anybody can sign for such a key.
---@param point tidewire.CurvePoint
---@return boolean
local function hasSmallOrder(point)
  local twice = addPoints(point, point)
  return field.isZero(addPoints(twice, twice).x)
end

---@param key string
---@param signature string
---@param message string
---@param pause fun() Is called often, and may yield.
---@return boolean
return function(key, signature, message, pause)
  if #key ~= 32 or #signature ~= 64 then
    return false
  end
  local r, s = signature:sub(1, 32), bitsOf(signature:sub(33))
  local negatedKey = isBelowOrder(s) and decodeNegated(bitsOf(key), pause)
  if not negatedKey or hasSmallOrder(negatedKey) then
    return false
  end
  local k = moduloOrder(bitsOf(sha512(r .. key .. message, pause)), pause)

  -- The signature is good if s * base - k * key is the point r.
  local addends = { BASE_POINT, negatedKey, addPoints(BASE_POINT, negatedKey) }
  local sum = { x = ZERO, y = ONE, z = ONE, t = ZERO }
  for bit = 253, 1, -1 do
    local addend = addends[s[bit] + 2 * k[bit]]
    sum = addPoints(sum, sum)
    sum = addend and addPoints(sum, addend) or sum
    pause()
  end
  local inverse, written = field.power(sum.z, INVERSE_EXPONENT, pause), bitsOf(r)
  return field.isFormOf(field.fromBits(written), multiply(sum.y, inverse))
    and field.lowestBit(multiply(sum.x, inverse)) == written[256]
end
