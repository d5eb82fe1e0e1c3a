local HALF_SIDE = 145
local TRIP = 30
local SPAWNS_AT_ONCE = 500

local ticks, characters = 0, 0

---@param character DS.Entity
local function roam(character)
  character:MoveTo(DS.World:RandomPoint(character.Position, TRIP) or character.Position, function()
    character.State.trips = character.State.trips + 1
    roam(character)
  end)
end

---@param owner? integer
local function spawn(owner)
  local spot = Vector(math.random() * 2 - 1, 0, math.random() * 2 - 1) * HALF_SIDE
  local position = DS.World:NearestPoint(spot, 10)
  characters = characters + 1
  roam(
    DS.World:Spawn({ Kind = "npc", Position = position, Speed = 3, Owner = owner, StateType = "Character" })
  )
end

OnPlayerJoin = spawn

function Update()
  ticks = ticks + 1
end

DS.Network:RegisterMessage(MessageEnum.E_POPULATE, {}, function(_, _, wanted, reply)
  while characters < wanted.n do
    spawn()
    if characters % SPAWNS_AT_ONCE == 0 then
      Wait(0)
    end
  end
  reply(0, MessageEnum.E_POPULATE, { n = ticks })
end)
