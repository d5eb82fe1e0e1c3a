-- Sends the navmesh and the paths to players who watch them. A timer does it, so asking often gains nothing.

---@class Overlays.Watch
---@field navmesh boolean
---@field paths boolean
---@field wasOpen? boolean The door, when the navmesh was last sent.

---@class Overlays: Class.Object
---@field watches table<integer, Overlays.Watch> By UID.
local Overlays = Class("Overlays")
Overlays.watches = {}

---@param vault Vault
function Overlays:Init(vault)
  self.vault = vault
  Timer.Every(0.2, self, self.Send)
end

---@return { points: Vector[] }[]
local function listPaths()
  local paths = {}
  for _, entity in ipairs(DS.World:GetEntities()) do
    if entity:IsMoving() then
      table.insert(paths, { points = { entity.Position, table.unpack(entity:GetPath()) } })
    end
  end
  return paths
end

function Overlays:Send()
  local isOpen, paths = self.vault.door.State.is_open, nil
  for uid, watch in pairs(self.watches) do
    -- The navmesh changes only with the door.
    if watch.navmesh and watch.wasOpen ~= isOpen then
      watch.wasOpen = isOpen
      DS.Network:SendMessage(uid, MessageEnum.E_NAVMESH, { triangles = DS.World:GetTriangles() })
    end
    if watch.paths then
      paths = paths or listPaths()
      DS.Network:SendMessage(uid, MessageEnum.E_PATHS, { paths = paths })
    end
  end
end

return Overlays
