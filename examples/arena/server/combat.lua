-- Shots, rockets, wounds and hiding.

local Map = require("map")
local Rules = require("rules")

local Combat = {
  ---The match sets this. Both arguments are numbers of seats.
  ---@type fun(killer: integer, victim: integer)
  OnKill = nil,
}

local CHEST = Vector(0, 0.8, 0)
local ROCKET_SECONDS = 1.2

---@param team integer
---@return DS.Entity[] allies
---@return DS.Entity[] enemies
function Combat.Sides(team)
  local allies, enemies = {}, {}
  for _, hero in ipairs(DS.World:GetEntities("hero")) do
    table.insert(hero.State.team == team and allies or enemies, hero)
  end
  return allies, enemies
end

---Whether no wall stands between two points on the ground.
---@param from Vector
---@param to Vector
---@return boolean
function Combat.IsClear(from, to)
  local options = { Ignore = DS.World:GetEntities("hero") }
  return not DS.World:Trace(from + CHEST, to - from, from:Distance(to), options)
end

---@param victim DS.Entity
---@param damage integer
---@param attacker integer A seat.
local function wound(victim, damage, attacker)
  if victim.State.shielded then
    return
  end
  victim.exposed = Rules.EXPOSED_SECONDS
  victim.State.health = math.max(victim.State.health - damage, 0)
  if victim.State.health == 0 then
    Combat.OnKill(attacker, victim.State.seat)
  end
end

---@param hero DS.Entity
---@param aim Vector
function Combat.Shoot(hero, aim)
  hero.exposed, hero.shield = Rules.EXPOSED_SECONDS, 0
  local options = { AsSeenBy = hero.Owner, Ignore = Combat.Sides(hero.State.team) }
  local hit = DS.World:Trace(hero.Position + CHEST, aim, Rules.SHOT_RANGE, options)
  if hit and hit.Entity then
    wound(hit.Entity, Rules.SHOT_DAMAGE, hero.State.seat)
  end
end

---@param hero DS.Entity
---@param rocket DS.Entity
---@param velocity Vector
function Combat.OnLaunch(hero, rocket, velocity)
  hero.exposed, hero.shield = Rules.EXPOSED_SECONDS, 0
  rocket.seat, rocket.velocity, rocket.fuel = hero.State.seat, velocity, ROCKET_SECONDS
end

---@param rocket DS.Entity
---@param at Vector
local function explode(rocket, at)
  rocket:Destroy()
  DS.Network:BroadcastMessage(MessageEnum.E_BLAST, { x = at.X, z = at.Z })
  for _, hero in ipairs(DS.World:FindWithin(at, Rules.BLAST_RADIUS, "hero")) do
    if hero:IsValid() and hero.State.team ~= rocket.State.team and Combat.IsClear(at, hero.Position) then
      local strength = 1 - 0.6 * at:Distance(hero.Position) / Rules.BLAST_RADIUS
      wound(hero, math.floor(Rules.BLAST_DAMAGE * strength), rocket.seat)
    end
  end
end

---@param rocket DS.Entity
---@param dt number
local function fly(rocket, dt)
  local options = { Ignore = Combat.Sides(rocket.State.team) }
  local hit = DS.World:Trace(rocket.Position + CHEST, rocket.velocity, Rules.ROCKET_SPEED * dt, options)
  rocket.fuel = rocket.fuel - dt
  if hit then
    -- A blast on the very face of a wall would count as behind it.
    explode(rocket, hit.Point - CHEST - rocket.velocity:Normalized() * 0.1)
  elseif rocket.fuel <= 0 then
    explode(rocket, rocket.Position)
  end
end

---A hidden hero is not sent to its enemies at all, so no changed client can find it.
---@param hero DS.Entity
---@param teammates integer[] UIDs.
local function hide(hero, teammates)
  local _, enemies = Combat.Sides(hero.State.team)
  local isHidden = hero.exposed <= 0 and Map.IsInBush(hero.Position)
  for _, enemy in ipairs(enemies) do
    isHidden = isHidden and enemy.Position:Distance(hero.Position) > Rules.SPOT_DISTANCE
  end
  hero.State.hidden = isHidden
  hero:SetVisibleTo(isHidden and teammates or nil)
end

---@param dt number
---@param uidsByTeam integer[][]
function Combat.Update(dt, uidsByTeam)
  for _, rocket in ipairs(DS.World:GetEntities("rocket")) do
    if rocket:IsValid() then
      fly(rocket, dt)
    end
  end
  for _, hero in ipairs(DS.World:GetEntities("hero")) do
    hero.exposed, hero.shield = hero.exposed - dt, hero.shield - dt
    hero.State.shielded = hero.shield > 0
    hide(hero, uidsByTeam[hero.State.team])
  end
end

return Combat
