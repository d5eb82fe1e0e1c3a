-- A switch upstairs opens the vault's door for a while.

local Chat = require("chat")
local Map = require("map")
local Rules = require("rules")

---@class Vault: Class.Object
local Vault = Class("Vault")
Vault.secondsLeft = 0

function Vault:Init()
  DS.World:Spawn({ Kind = "switch", Position = Map.SWITCH })
  self.door = DS.World:Spawn({ Kind = "door", Position = Map.DOOR, StateType = "Door" })
  self:Shut()
end

function Vault:Shut()
  self.obstacle = DS.World:AddObstacle({ Position = Map.DOOR, Size = Map.DOOR_SIZE })
  self.door.State.is_open = false
end

function Vault:Open()
  self.obstacle:Remove()
  self.door.State.is_open = true
end

---@return boolean
local function isAnyoneInside()
  for _, entity in ipairs(DS.World:FindWithin(Map.CROWN, Map.VAULT_RADIUS)) do
    if entity.Kind == "thief" or entity.Kind == "guard" then
      return true
    end
  end
  return false
end

---@param dt number
function Vault:Update(dt)
  local thief = DS.World:FindWithin(Map.SWITCH, Rules.REACH, "thief")[1]
  local isOpen = self.door.State.is_open
  self.secondsLeft = thief and Rules.DOOR_SECONDS or self.secondsLeft - dt
  if thief and not isOpen then
    Chat.Announce(thief.State.name .. " opened the vault")
    self:Open()
  elseif isOpen and self.secondsLeft <= 0 and not isAnyoneInside() then
    self:Shut()
  end
end

return Vault
