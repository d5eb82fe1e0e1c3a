-- Each sound is one wave that slides from one pitch to another as it fades.

local RATE = 22050

local Waves = {}

function Waves.sine(phase)
  return math.sin(2 * math.pi * phase)
end

function Waves.square(phase)
  return phase < 0.5 and 1 or -1
end

function Waves.triangle(phase)
  return 4 * math.abs(phase - 0.5) - 1
end

function Waves.sawtooth(phase)
  return 2 * phase - 1
end

local SOUNDS = {
  shot = { wave = "square", from = 900, to = 160, seconds = 0.09, volume = 0.025 },
  wound = { wave = "triangle", from = 320, to = 110, seconds = 0.1, volume = 0.12 },
  blast = { wave = "sawtooth", from = 130, to = 24, seconds = 0.5, volume = 0.14 },
  score = { wave = "sine", from = 520, to = 1300, seconds = 0.3, volume = 0.12 },
  loss = { wave = "sine", from = 420, to = 90, seconds = 0.45, volume = 0.14 },
}

local Sounds = { sources = {} }

local function synthesize(sound)
  local count, phase = math.floor(sound.seconds * RATE), 0
  local samples = love.sound.newSoundData(count, RATE, 16, 1)
  for index = 0, count - 1 do
    local age = index / count
    phase = (phase + sound.from * (sound.to / sound.from) ^ age / RATE) % 1
    samples:setSample(index, Waves[sound.wave](phase) * sound.volume * (0.001 / sound.volume) ^ age)
  end
  return love.audio.newSource(samples)
end

---@param name string
function Sounds.Play(name)
  Sounds.sources[name] = Sounds.sources[name] or synthesize(SOUNDS[name])
  Sounds.sources[name]:clone():play()
end

return Sounds
