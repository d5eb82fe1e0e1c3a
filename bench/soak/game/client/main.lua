-- A bot that goes from room to room until the plan's end. Its token is its UID.

local Session = require("session")
local checks = require("checks")
local plan = require("plan")
require("hero")

local ARENAS = 16

local Bot = { sessions = 0, sessionsClosed = 0, joins = 0, joinsAnswered = 0 }

---@return string
local function chooseRoom()
  local roll = math.random()
  if roll < 0.04 then
    return "doomed"
  elseif roll < 0.08 then
    return ("solo-%d-%d"):format(Client.Bot, Bot.sessions)
  end
  return roll < 0.2 and "main" or "arena-" .. math.random(ARENAS)
end

function Bot:EndSession()
  local session = self.session
  self.session, self.isAway = nil, false
  if session then
    session.hasEnded = true
    Async(function()
      session:Close()
      self.sessionsClosed = self.sessionsClosed + 1
    end)
  end
end

---@param room string
function Bot:Join(room)
  self:EndSession()
  self.joins = self.joins + 1
  local join = self.joins
  Client:Join({ Room = room }, function(code)
    checks.expect("callbacks", join == self.joinsAnswered + 1, "join %d was answered out of turn", join)
    self.joinsAnswered = join
    if code ~= 0 then
      self:Rest()
    end
  end)
end

function Bot:Rest()
  Timer.After(math.random() * 3, self, self.MoveOn)
end

---The last visit is to the room that has seen every reload.
function Bot:MoveOn()
  self.isLastVisit = os.time() >= plan.endsAt
  self:Join(self.isLastVisit and "main" or chooseRoom())
end

---@param roomEdition integer
function Bot:Finish(roomEdition)
  self.isFinished = true
  self:EndSession()
  Client:Leave()
  repeat
    Wait(0.5)
  until self.sessionsClosed == self.sessions
  checks.report("finished", { uid = Client.Bot, edition = plan.edition, roomEdition = roomEdition })
  os.exit(0)
end

function Bot:Step()
  local session = self.session
  if not session or session.isSettling then
    return
  end
  session:Send()
  if os.time() < self.staysUntil then
    return
  end
  if self.isLastVisit then
    session:Settle(function(roomEdition)
      self:Finish(roomEdition)
    end)
  elseif math.random() < 0.2 then
    -- With requests on the way.
    self:MoveOn()
  else
    session:Settle(function()
      if math.random() < 0.5 then
        return self:MoveOn()
      end
      self:EndSession()
      Client:Leave()
    end)
  end
end

function Bot:OnPush(push)
  self.session:OnPush(push)
end

function Bot:OnNews(news)
  self.session:OnNews(news)
end

function Bot:LookForRelease()
  -- Two checks that overlapped would both find a release, which only one can take.
  if self.isUpdating then
    return
  end
  self.isUpdating = true
  Client:CheckForUpdate(function(release)
    self.isUpdating = release ~= nil
    if release then
      Client:ApplyUpdate(function(wasTaken, problem)
        self.isUpdating = false
        checks.expect("release", wasTaken, "release %d was not taken: %s", release, problem)
      end)
    end
  end)
end

function OnStart()
  Timer.Every(2, Bot, Bot.Step)
  if Client.Release then
    Timer.Every(5, Bot, Bot.LookForRelease)
  end
  Bot:MoveOn()
end

function OnJoin()
  checks.expect("callbacks", not Bot.session, "a session began before the last had ended")
  Bot.sessions = Bot.sessions + 1
  Bot.session = Session:New(Bot.sessions)
  Bot.staysUntil = math.min(os.time() + math.random(2, 80), plan.endsAt)
end

function OnEntityAdded(entity)
  if entity.Kind == "hero" and entity.Owner == Client.Bot then
    Bot.session.hero = entity
  end
end

function OnAway()
  checks.expect("callbacks", not Bot.isAway, "OnAway came twice")
  Bot.isAway = true
end

function OnBack()
  checks.expect("callbacks", Bot.isAway, "OnBack came without OnAway")
  Bot.isAway = false
  checks.report("resumed", {})
end

function OnDisconnect(reason)
  if reason ~= "left" then
    local room = Bot.session and Bot.session.room or ""
    checks.report("lost", { uid = Client.Bot, room = room, reason = reason })
  end
  Bot:EndSession()
  -- After a lost link the client joins afresh by itself.
  if not Bot.isFinished and (reason == "left" or reason:find("^the room has stopped")) then
    Bot:Rest()
  end
end

Client.Network:RegisterMessage(MessageEnum.E_PUSH, Bot, Bot.OnPush)
Client.Network:RegisterMessage(MessageEnum.E_NEWS, Bot, Bot.OnNews)
