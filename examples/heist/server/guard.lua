-- Walks its round until it sees a thief, and then gives chase until it has caught or lost them.

local Rules = require("rules")

---@class ServerGuard: Class.Object
---@field suspect? ServerThief
local Guard = Class("Guard")
Guard.stop = 1
Guard.unseenSeconds = 0

---@param route Vector[]
function Guard:Init(route)
  self.route = route
  self.body = DS.World:Spawn({
    Kind = "guard",
    Position = route[1],
    Speed = Rules.PATROL_SPEED,
    StateType = "Guard",
  })
  self:Patrol()
end

function Guard:Patrol()
  self.suspect, self.stop = nil, self.stop % #self.route + 1
  self.body.Speed, self.body.State.is_chasing = Rules.PATROL_SPEED, false
  self.body:MoveTo(self.route[self.stop], function(result)
    if result ~= "Aborted" and not self.suspect then
      self:Patrol()
    end
  end)
end

---@param thief ServerThief
function Guard:Chase(thief)
  self.suspect, self.unseenSeconds = thief, 0
  self.body.State.is_chasing = true
  self.body:MoveTo(thief.body, function(result)
    if result == "Aborted" then
      return
    elseif result == "Arrived" and thief.body:IsValid() and not thief:IsInCamp() then
      thief:Arrest()
    end
    self:Patrol()
  end, { AcceptanceRadius = Rules.REACH })
end

---@param thief ServerThief
---@return boolean
function Guard:Sees(thief)
  local from, to = self.body.Position, thief.body.Position
  local facing = Vector(math.sin(self.body.Heading), 0, math.cos(self.body.Heading))
  return from:Distance(to) < Rules.SIGHT_RANGE
    and facing:Dot((to - from):Normalized()) > math.cos(Rules.SIGHT_ANGLE / 2)
    and not thief:IsInCamp()
    and not DS.World:Raycast(from, to)
end

---@param dt number
---@param thieves table<integer, ServerThief>
function Guard:Update(dt, thieves)
  if self.suspect then
    self.body.Speed = math.min(self.body.Speed + Rules.ACCELERATION * dt, Rules.CHASE_SPEED)
    self.unseenSeconds = self:Sees(self.suspect) and 0 or self.unseenSeconds + dt
    if self.unseenSeconds > Rules.GIVE_UP_SECONDS or self.suspect:IsInCamp() then
      self:Patrol()
    end
    return
  end
  for _, thief in pairs(thieves) do
    if self:Sees(thief) then
      return self:Chase(thief)
    end
  end
end

return Guard
