-- Crates of ammunition and medkits, which come back a while after they are taken.

local Map = require("map")
local Rules = require("rules")

local Pickups = {}

local REACH = 1.1

---By kind. Each returns whether the hero had a use for it.
---@type table<string, fun(state: Hero): boolean>
local USES = {
  crate = function(state)
    local isNeeded = state.ammo < Rules.AMMO or state.rockets < Rules.ROCKETS
    state.ammo, state.rockets = Rules.AMMO, math.min(state.rockets + 1, Rules.ROCKETS)
    return isNeeded
  end,
  medkit = function(state)
    local isNeeded = state.health < Rules.HEALTH
    state.health = Rules.HEALTH
    return isNeeded
  end,
}

function Pickups.Start()
  for kind, spots in pairs({ crate = Map.crates, medkit = Map.medkits }) do
    for _, spot in ipairs(spots) do
      DS.World:Spawn({ Kind = kind, Position = Vector(spot.x, 0, spot.z) })
    end
  end
end

---@param hero DS.Entity
function Pickups.Collect(hero)
  for _, item in ipairs(DS.World:FindWithin(hero.Position, REACH)) do
    if USES[item.Kind] and USES[item.Kind](hero.State) then
      item:Destroy()
      Timer.After(Rules.PICKUP_SECONDS, function()
        DS.World:Spawn({ Kind = item.Kind, Position = item.Position })
      end)
    end
  end
end

return Pickups
