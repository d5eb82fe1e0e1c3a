-- A player's character: it picks up loot, and scores by carrying that to the camp.

local Loot = require("loot")
local Map = require("map")
local Rules = require("rules")
local pickName = require("names")

---@class ServerThief: Class.Object
local Thief = Class("Thief")
Thief.isSilenced = false

---@return Vector
local function placeInCamp()
  local angle = math.random() * 2 * math.pi
  return Map.CAMP + Vector(math.sin(angle), 0, math.cos(angle))
end

---@param uid integer
function Thief:Init(uid)
  local name, color = pickName()
  self.body = DS.World:Spawn({
    Kind = "thief",
    Owner = uid,
    Position = placeInCamp(),
    Speed = Rules.THIEF_SPEED,
    StateType = "Thief",
    State = { name = name, color = color },
  })
end

---@param text string
function Thief:Tell(text)
  DS.Network:SendMessage(self.body.Owner, MessageEnum.E_NOTICE, { text = text })
end

---@param point Vector
function Thief:WalkTo(point)
  self.body:MoveTo(point, function(result)
    if result == "Unreachable" or result == "OffMesh" then
      self:Tell("No way through")
    end
  end)
end

---@return boolean
function Thief:IsInCamp()
  return self.body.Position:Distance(Map.CAMP) < Rules.CAMP_RADIUS
end

---@param loot integer
function Thief:Carry(loot)
  self.body.State.loot = loot
  self.body.Speed = math.max(Rules.THIEF_SPEED - loot * Rules.SLOWDOWN_PER_LOOT, Rules.SLOWEST_SPEED)
end

function Thief:Arrest()
  self:Tell(self.body.State.loot > 0 and "Caught! Your loot is gone" or "Caught!")
  self:Carry(0)
  self.body:Teleport(placeInCamp())
end

function Thief:Update()
  local state = self.body.State
  local found = Loot.TakeAt(self.body.Position)
  if found > 0 then
    self:Carry(state.loot + found)
  elseif state.loot > 0 and self:IsInCamp() then
    self:Tell("+" .. state.loot)
    state.score = state.score + state.loot
    self:Carry(0)
  end
end

return Thief
