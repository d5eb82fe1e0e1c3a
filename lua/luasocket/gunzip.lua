-- Unpacks gzip (RFC 1952 and RFC 1951) in a coroutine, a little in each frame. An engine's own zlib seldom takes a
-- limit, and a forged download could then fill the memory. The updater checks the result's hash, so the CRC is not read.

local BUDGET_MS = 2
local WINDOW = 32768
---How many bytes become a string at once. They are one call's arguments.
local PIECE = 4096
local CODE_LENGTH_ORDER = { 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15 }

local byte, char, floor, unpack = string.byte, string.char, math.floor, table.unpack

local POWERS = { [0] = 1 }
for exponent = 1, 24 do
  POWERS[exponent] = POWERS[exponent - 1] * 2
end

---@param condition any
local function expect(condition)
  if not condition then
    error("it is not gzip of the expected size", 0)
  end
end

---A canonical Huffman code.
---@param lengths integer[] Each symbol's length in bits, with symbol 0 at `first`.
---@param first integer
---@param last integer
---@return { counts: integer[], symbols: integer[] } code The number of codes of each length, and the symbols in their codes' order.
local function createCode(lengths, first, last)
  local counts, symbols = {}, {}
  for length = 1, 15 do
    local before = #symbols
    for index = first, last do
      if lengths[index] == length then
        symbols[#symbols + 1] = index - first
      end
    end
    counts[length] = #symbols - before
  end
  return { counts = counts, symbols = symbols }
end

---@param packed string
---@param size integer
---@param now fun(): number
---@return string bytes
return function(packed, size, now)
  local at, bits, bitCount = 1, 0, 0
  local window, made, pieces = {}, 0, {}
  local deadline = now() + BUDGET_MS

  local function rest()
    if now() > deadline then
      coroutine.yield()
      deadline = now() + BUDGET_MS
    end
  end

  local function read(count)
    while bitCount < count do
      expect(at <= #packed)
      at, bits, bitCount = at + 1, bits + byte(packed, at) * POWERS[bitCount], bitCount + 8
    end
    local value = bits % POWERS[count]
    bits, bitCount = floor(bits / POWERS[count]), bitCount - count
    return value
  end

  local function readSymbol(code)
    local counts, offset, skipped = code.counts, 0, 0
    for length = 1, 15 do
      offset = offset * 2 + read(1)
      local count = counts[length]
      if offset < count then
        return code.symbols[skipped + offset + 1]
      end
      offset, skipped = offset - count, skipped + count
    end
    expect(false)
  end

  local function write(value)
    expect(made < size)
    local place = made % WINDOW + 1
    window[place], made = value, made + 1
    if place % PIECE == 0 or made == size then
      pieces[#pieces + 1] = char(unpack(window, place - (place - 1) % PIECE, place))
      rest()
    end
  end

  ---Lengths and distances are both coded in groups of symbols, and each group has one more extra bit than the last.
  local function readRange(symbol, group)
    if symbol < 2 * group then
      return symbol
    end
    local extra = floor(symbol / group) - 1
    return (group + symbol % group) * POWERS[extra] + read(extra)
  end

  local function readFixedCodes()
    local lengths = {}
    for symbol = 0, 317 do
      lengths[symbol + 1] = symbol > 287 and 5
        or (symbol < 144 or symbol > 279) and 8
        or symbol < 256 and 9
        or 7
    end
    return createCode(lengths, 1, 288), createCode(lengths, 289, 318)
  end

  local function readDynamicCodes()
    local literals = read(5) + 257
    local total, lengths = literals + read(5) + 1, {}
    for index = 1, read(4) + 4 do
      lengths[CODE_LENGTH_ORDER[index] + 1] = read(3)
    end
    local code = createCode(lengths, 1, 19)
    lengths = {}
    while #lengths < total do
      local symbol = readSymbol(code)
      local length = symbol < 16 and symbol or symbol == 16 and lengths[#lengths] or 0
      for _ = 1, symbol < 16 and 1 or symbol < 18 and 3 + read(symbol - 14) or 11 + read(7) do
        lengths[#lengths + 1] = length
      end
    end
    return createCode(lengths, 1, literals), createCode(lengths, literals + 1, total)
  end

  local function readCompressed(literals, distances)
    local symbol = readSymbol(literals)
    while symbol ~= 256 do
      if symbol < 256 then
        write(symbol)
      else
        local length = symbol == 285 and 258 or 3 + readRange(symbol - 257, 4)
        local distance = 1 + readRange(readSymbol(distances), 2)
        expect(distance <= made and distance <= WINDOW)
        for _ = 1, length do
          write(window[(made - distance) % WINDOW + 1])
        end
      end
      symbol = readSymbol(literals)
    end
  end

  local function readStored()
    read(bitCount)
    local length = read(16)
    expect(length + read(16) == 0xffff and at + length <= #packed)
    for index = at, at + length - 1 do
      write(byte(packed, index))
    end
    at = at + length
  end

  local function skipHeader()
    expect(read(16) == 0x8b1f and read(8) == 8)
    local _, hasCrc, hasExtra, hasName, hasComment = read(1), read(1), read(1), read(1), read(1)
    read(3)
    at = at + 6
    local extraSize = hasExtra == 1 and read(16) or 0
    at = at + extraSize
    for _ = 1, hasName + hasComment do
      at = (packed:find("\0", at, true) or #packed) + 1
    end
    at = at + 2 * hasCrc
  end

  skipHeader()
  repeat
    local isLast, kind = read(1) == 1, read(2)
    expect(kind < 3)
    if kind == 0 then
      readStored()
    else
      readCompressed((kind == 1 and readFixedCodes or readDynamicCodes)())
    end
    rest()
  until isLast
  expect(made == size)
  return table.concat(pieces)
end
