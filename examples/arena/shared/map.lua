-- The arena. Each list is written for the left half, and turned half a circle to make the right one, so both teams have the same ground.

---@class Box
---@field x number The middle.
---@field z number
---@field width number
---@field depth number

---@param rows number[][] Each has x, z, and for a box its width and depth.
---@return Box[]
local function bothHalves(rows)
  local boxes = {}
  for _, row in ipairs(rows) do
    table.insert(boxes, { x = row[1], z = row[2], width = row[3], depth = row[4] })
    table.insert(boxes, { x = -row[1], z = -row[2], width = row[3], depth = row[4] })
  end
  return boxes
end

local Map = {
  width = 36,
  depth = 22,
  walls = bothHalves({
    { -12.5, 0, 1, 4 },
    { -7, -5, 4, 1 },
    { -7.5, 5, 1, 4 },
    { -3, 0.5, 1, 3 },
    { -1, 6.5, 4, 1 },
  }),
  bushes = bothHalves({ { -7, -7, 4, 3 }, { -5.5, 5, 3, 4 }, { 0, -9.5, 6, 3 }, { -13, 9, 4, 2 } }),
  -- By seat. Odd seats are team 1.
  starts = bothHalves({ { -15.5, -1.5 }, { -15.5, 1.5 } }),
  crates = { { x = 0, z = 0 }, table.unpack(bothHalves({ { -10, 7.5 } })) },
  medkits = bothHalves({ { -11.5, -8 } }),
}

---@param point Vector
---@return boolean
function Map.IsInBush(point)
  for _, bush in ipairs(Map.bushes) do
    if math.abs(point.X - bush.x) < bush.width / 2 and math.abs(point.Z - bush.z) < bush.depth / 2 then
      return true
    end
  end
  return false
end

return Map
