-- SHA-512 (FIPS 180-4) for short texts. Lua 5.1 has no bitwise operators, so a word is a list of its 64 bits, the lowest first.

local FIRST_STATE = [[
6a09e667f3bcc908 bb67ae8584caa73b 3c6ef372fe94f82b a54ff53a5f1d36f1
510e527fade682d1 9b05688c2b3e6c1f 1f83d9abfb41bd6b 5be0cd19137e2179]]

local ROUND_CONSTANTS = [[
428a2f98d728ae22 7137449123ef65cd b5c0fbcfec4d3b2f e9b5dba58189dbbc 3956c25bf348b538
59f111f1b605d019 923f82a4af194f9b ab1c5ed5da6d8118 d807aa98a3030242 12835b0145706fbe
243185be4ee4b28c 550c7dc3d5ffb4e2 72be5d74f27b896f 80deb1fe3b1696b1 9bdc06a725c71235
c19bf174cf692694 e49b69c19ef14ad2 efbe4786384f25e3 0fc19dc68b8cd5b5 240ca1cc77ac9c65
2de92c6f592b0275 4a7484aa6ea6e483 5cb0a9dcbd41fbd4 76f988da831153b5 983e5152ee66dfab
a831c66d2db43210 b00327c898fb213f bf597fc7beef0ee4 c6e00bf33da88fc2 d5a79147930aa725
06ca6351e003826f 142929670a0e6e70 27b70a8546d22ffc 2e1b21385c26c926 4d2c6dfc5ac42aed
53380d139d95b3df 650a73548baf63de 766a0abb3c77b2a8 81c2c92e47edaee6 92722c851482353b
a2bfe8a14cf10364 a81a664bbc423001 c24b8b70d0f89791 c76c51a30654be30 d192e819d6ef5218
d69906245565a910 f40e35855771202a 106aa07032bbd1b8 19a4c116b8d2d0c8 1e376c085141ab53
2748774cdf8eeb99 34b0bcb5e19b48a8 391c0cb3c5c95a63 4ed8aa4ae3418acb 5b9cca4f7763e373
682e6ff3d6b2b8a3 748f82ee5defb2fc 78a5636f43172f60 84c87814a1f0ab72 8cc702081a6439ec
90befffa23631e28 a4506cebde82bde9 bef9a3f7b2c67915 c67178f2e372532b ca273eceea26619c
d186b8c721c0c207 eada7dd6cde0eb1e f57d4f7fee6ed178 06f067aa72176fba 0a637dc5a2c898a6
113f9804bef90dae 1b710b35131c471b 28db77f523047d84 32caab7b40c72493 3c9ebe0a15c9bebc
431d67c49c100d4c 4cc5d4becb3e42b6 597f299cfc657e2a 5fcb6fab3ad6faec 6c44198c4a475817]]

local BLOCK_BYTES = 128

---@alias tidewire.Word integer[]

---@param bytes string
---@return tidewire.Word[] words Each is eight of the bytes, the highest first.
local function wordsOf(bytes)
  local words = {}
  for last = 8, #bytes, 8 do
    local word = {}
    for index = last, last - 7, -1 do
      local byte = bytes:byte(index)
      for _ = 1, 8 do
        word[#word + 1], byte = byte % 2, math.floor(byte / 2)
      end
    end
    words[#words + 1] = word
  end
  return words
end

---@param hex string
---@return tidewire.Word[]
local function parseWords(hex)
  return wordsOf((hex:gsub("%s*(%x%x)", function(digits)
    return string.char(tonumber(digits, 16))
  end)))
end

---@param word tidewire.Word
---@return string
local function bytesOf(word)
  local bytes = ""
  for lowest = 57, 1, -8 do
    local byte = 0
    for bit = lowest + 7, lowest, -1 do
      byte = byte * 2 + word[bit]
    end
    bytes = bytes .. string.char(math.floor(byte))
  end
  return bytes
end

---Turns the sums of several words' bits, place by place, into the bits of their sum.
---@param sums integer[]
---@return tidewire.Word
local function carry(sums)
  local carried = 0
  for bit = 1, 64 do
    local sum = sums[bit] + carried
    sums[bit] = sum % 2
    carried = (sum - sum % 2) / 2
  end
  return sums
end

---@param words tidewire.Word[] The block's 16, to which this adds the other 64.
local function extend(words)
  for round = 17, 80 do
    local early, late, sums = words[round - 15], words[round - 2], {}
    for bit = 1, 64 do
      sums[bit] = (early[bit % 64 + 1] + early[(bit + 7) % 64 + 1] + (early[bit + 7] or 0)) % 2
        + (late[(bit + 18) % 64 + 1] + late[(bit + 60) % 64 + 1] + (late[bit + 6] or 0)) % 2
        + words[round - 16][bit]
        + words[round - 7][bit]
    end
    words[round] = carry(sums)
  end
end

---@param state tidewire.Word[]
---@param words tidewire.Word[]
---@param constants tidewire.Word[]
---@param pause fun()
local function compress(state, words, constants, pause)
  local a, b, c, d, e, f, g, h = table.unpack(state)
  for round = 1, 80 do
    local word, constant, nextA, nextE = words[round], constants[round], {}, {}
    for bit = 1, 64 do
      local common = (e[(bit + 13) % 64 + 1] + e[(bit + 17) % 64 + 1] + e[(bit + 40) % 64 + 1]) % 2
        + (e[bit] * f[bit] + (1 - e[bit]) * g[bit])
        + h[bit]
        + constant[bit]
        + word[bit]
      local votes = a[bit] + b[bit] + c[bit]
      nextE[bit] = common + d[bit]
      nextA[bit] = common
        + (a[(bit + 27) % 64 + 1] + a[(bit + 33) % 64 + 1] + a[(bit + 38) % 64 + 1]) % 2
        + (votes - votes % 2) / 2
    end
    a, b, c, d, e, f, g, h = carry(nextA), a, b, c, carry(nextE), e, f, g
    pause()
  end
  for index, word in ipairs({ a, b, c, d, e, f, g, h }) do
    for bit = 1, 64 do
      state[index][bit] = state[index][bit] + word[bit]
    end
    carry(state[index])
  end
end

---@param text string
---@param pause fun() Is called often, and may yield.
---@return string digest 64 bytes.
return function(text, pause)
  local size = ""
  for place = 15, 0, -1 do
    size = size .. string.char(math.floor(#text * 8 / 256 ^ place) % 256)
  end
  local padded = text .. "\128" .. ("\0"):rep(-(#text + 1 + #size) % BLOCK_BYTES) .. size
  local state, constants = parseWords(FIRST_STATE), parseWords(ROUND_CONSTANTS)
  for last = BLOCK_BYTES, #padded, BLOCK_BYTES do
    local words = wordsOf(padded:sub(last - BLOCK_BYTES + 1, last))
    extend(words)
    compress(state, words, constants, pause)
  end
  local digest = ""
  for _, word in ipairs(state) do
    digest = digest .. bytesOf(word)
  end
  return digest
end
