local Rules = require("rules")

local Loot = {}

---@param kind "gem"|"crown"
---@param position Vector
function Loot.Place(kind, position)
  DS.World:Spawn({ Kind = kind, Position = position })
end

---@param item DS.Entity A destroyed entity keeps its last values.
local function putBack(item)
  Loot.Place(item.Kind, item.Position)
end

---Takes what lies within reach of a point. It comes back after a while.
---@param position Vector
---@return integer worth
function Loot.TakeAt(position)
  local worth = 0
  for _, item in ipairs(DS.World:FindWithin(position, Rules.REACH)) do
    if Rules.WORTH[item.Kind] then
      worth = worth + Rules.WORTH[item.Kind]
      item:Destroy()
      Timer.After(Rules.RESPAWN_SECONDS, item, putBack)
    end
  end
  return worth
end

return Loot
