-- Plays an empty seat. A bot makes the same inputs as a player, and cannot see into bushes either.

local Combat = require("combat")
local Map = require("map")
local Rules = require("rules")

---@class Bot: Class.Object
local Bot = Class("Bot")
Bot.thinkIn = 0
Bot.side = 1
Bot.path = {}

local REACTION_SECONDS = 0.3
-- In radians, and radians a second. These two decide how well a bot shoots.
local AIM_ERROR = 0.2
local TURN_SPEED = 5
local FIGHT_DISTANCE = 8.5
local DETOUR = 9

---@param hero DS.Entity
function Bot:Init(hero)
  self.hero, self.aim = hero, hero.Heading
end

---@param kind string
---@return DS.Entity?
function Bot:Nearest(kind)
  for _, entity in ipairs(DS.World:FindWithin(self.hero.Position, Map.width, kind)) do
    if kind ~= "hero" or entity.State.team ~= self.hero.State.team and not entity.State.hidden then
      return entity
    end
  end
end

---@param enemy? DS.Entity
---@return Vector
function Bot:ChooseGoal(enemy)
  local at, state = self.hero.Position, self.hero.State
  local need = state.health < 40 and self:Nearest("medkit") or state.ammo < 3 and self:Nearest("crate")
  if need and at:Distance(need.Position) < DETOUR then
    return need.Position
  elseif self.isFighting then
    local towards = (enemy.Position - at):Normalized()
    local approach = at:Distance(enemy.Position) > 6 and 1 or -1
    return at + towards * approach + towards:Cross(Vector(0, 2.5 * self.side, 0))
  elseif enemy and at:Distance(enemy.Position) < 1.5 * Rules.SHOT_RANGE then
    return enemy.Position
  end
  if not self.post or at:Distance(self.post) < 1.5 then
    local spots = math.random() < 0.5 and Map.bushes or Map.crates
    local spot = spots[math.random(#spots)]
    self.post = enemy and math.random() < 0.6 and enemy.Position or Vector(spot.x, 0, spot.z)
  end
  return self.post
end

function Bot:Think()
  local at, enemy = self.hero.Position, self:Nearest("hero")
  self.isFighting = enemy
    and at:Distance(enemy.Position) < FIGHT_DISTANCE
    and Combat.IsClear(at, enemy.Position)
  self.side = math.random() < 0.25 and -self.side or self.side
  self.path = DS.World:FindPath(at, DS.World:NearestPoint(self:ChooseGoal(enemy)) or at)
  self.enemy, self.aimError = enemy, AIM_ERROR * (2 * math.random() - 1)
end

---@param dt number
---@return HeroInput
function Bot:Input(dt)
  local hero = self.hero
  self.thinkIn = self.thinkIn - dt
  if self.thinkIn <= 0 then
    self.thinkIn = REACTION_SECONDS
    self:Think()
  end
  while self.path[1] and hero.Position:Distance(self.path[1]) < 0.3 do
    table.remove(self.path, 1)
  end
  local course = self.path[1] and self.path[1] - hero.Position or Vector()
  if self.isFighting then
    local towards = self.enemy.Position - hero.Position
    self.aim = math.atan(towards.X, towards.Z) + self.aimError
  elseif self.path[1] then
    self.aim = math.atan(course.X, course.Z)
  end
  local turn = (self.aim - hero.Heading + math.pi) % (2 * math.pi) - math.pi
  local isAimed = self.isFighting and math.abs(turn) < 0.2
  return {
    x = course.X,
    z = course.Z,
    aim = hero.Heading + math.max(-TURN_SPEED * dt, math.min(turn, TURN_SPEED * dt)),
    fire = isAimed and math.random() < 5 * dt,
    rocket = isAimed and math.random() < 0.3 * dt,
    dash = hero.exposed > 0 and math.random() < 0.4 * dt,
  }
end

return Bot
