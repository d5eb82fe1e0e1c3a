local checks = require("checks")
local plan = require("plan")
local purses = require("purses")
require("hero")

local Room = { players = {}, news = 0, transfers = 0, published = 0 }

---@param uid integer
---@param message table
---@return table? player Nil for a message that was meant for an earlier session.
function Room:SenderOf(uid, message)
  local player = self.players[uid]
  checks.expect("callbacks", player, "a message of %d came outside its join and leave", uid)
  return player and player.session == message.session and player or nil
end

function Room:OnBegin(uid, message)
  local player = self.players[uid]
  if not player.session then
    player.session, player.isListening = message.session, true
  else
    checks.expect("up", player.session ~= message.session, "%d began its session twice", uid)
  end
end

function Room:OnAsk(uid, message, reply)
  local player = self:SenderOf(uid, message)
  if not player then
    return reply(MessageError.E_STRAY)
  end
  player.asks = checks.expectNext("up", "request", message, player.asks)
  if message.number % 7 == 0 then
    Wait(0.1)
  end
  if message.number % 11 == 0 then
    purses.transfer()
    self.transfers = self.transfers + 1
  end
  if message.number % 23 == 0 then
    error("on purpose")
  end
  reply(MessageError.E_SUCCESS, MessageEnum.E_ANSWER, message)
end

function Room:OnNote(uid, message)
  local player = self:SenderOf(uid, message)
  if player then
    player.notes = checks.expectNext("up", "note", message, player.notes)
  end
end

function Room:OnTotals(uid, totals, reply)
  local player = self:SenderOf(uid, totals)
  if not player then
    return reply(MessageError.E_STRAY)
  end
  checks.expect("up", player.notes == totals.notes, "%d notes came of %d", player.notes, totals.notes)
  player.isListening = false
  local sent = { pushes = player.pushes, news = self.news - player.newsBefore, edition = plan.edition }
  reply(MessageError.E_SUCCESS, MessageEnum.E_TOTALS, sent)
end

function Room:OnAskHero(uid, message, reply)
  local player = self:SenderOf(uid, message)
  if not player then
    return reply(MessageError.E_STRAY)
  end
  player.isShoved = false
  local state = player.body.State
  reply(
    MessageError.E_SUCCESS,
    MessageEnum.E_HERO,
    { last = state.last, steps = state.steps, hash = state.hash }
  )
end

function Room:OnVisitPublished(news)
  self.lastVisit = checks.expectNext("services", "published value", news, self.lastVisit or news.number - 1)
  self.published = self.published + 1
end

---Counts a visit in the store, and tells the service.
---@param uid integer
---@param epoch integer
---@return integer visits
function Room:SaveVisit(uid, epoch)
  local key = ("%d/%d"):format(uid, epoch)
  local visit = { uid = uid, key = key, number = purses.countVisit(uid, { Once = key }) }
  local code, answer = DS.Rooms:Request("registry", MessageEnum.E_VISIT, visit)
  checks.expect("services", code == 0 and answer.key == key, "the request for %s ended in %d", key, code)
  return visit.number
end

function Room:Push()
  for uid, player in pairs(self.players) do
    -- No client can predict this, so each has to correct itself.
    if player.isShoved then
      player.body.State.hash = player.body.State.hash + 1
    end
    if player.isListening then
      player.pushes = player.pushes + 1
      DS.Network:SendMessage(uid, MessageEnum.E_PUSH, checks.numbered(player.session, player.pushes))
    end
  end
  self.news = self.news + 1
  DS.Network:BroadcastMessage(MessageEnum.E_NEWS, checks.numbered(0, self.news))
end

function Room:Fail()
  checks.report("failing", { room = DS.Room })
  local hoard = {}
  while true do
    hoard[#hoard + 1] = ("x"):rep(1000):rep(1000)
  end
end

function Room:Weigh()
  collectgarbage()
  checks.report("weighed", { bytes = collectgarbage("count") * 1024 })
end

function OnStart()
  checks.report("started", { room = DS.Room })
  Timer.Every(2, Room, Room.Push)
  DS.Topics:Subscribe("visits", Room, Room.OnVisitPublished)
  if DS.Room == "main" then
    Timer.Every(2, Room, Room.Weigh)
  elseif DS.Room == "doomed" then
    Timer.After(10, Room, Room.Fail)
  end
end

function OnPlayerJoin(uid)
  checks.expect("callbacks", not Room.players[uid], "%d joined twice", uid)
  local isHero = checks.hasHero(uid)
  Room.players[uid] = {
    body = DS.World:Spawn({ Kind = isHero and "hero" or "player", Owner = uid, StateType = "Hero" }),
    isShoved = isHero,
    epoch = DS:GetPlayer(uid).Epoch,
    asks = 0,
    notes = 0,
    pushes = 0,
    newsBefore = Room.news,
  }
  checks.report("joined", { room = DS.Room, uid = uid })
end

function OnPlayerAway(uid)
  checks.expect("callbacks", not Room.players[uid].isAway, "%d went away twice", uid)
  Room.players[uid].isAway = true
end

function OnPlayerBack(uid)
  checks.expect("callbacks", Room.players[uid].isAway, "%d came back without going away", uid)
  Room.players[uid].isAway = false
end

function OnPlayerLeave(uid)
  local player = Room.players[uid]
  local inputs = player.body.State.steps
  player.body:Destroy()
  Room.players[uid] = nil
  -- A room that fails between the save and the report would make a true count look wrong.
  local visits = DS.Room ~= "doomed" and Room:SaveVisit(uid, player.epoch) or nil
  checks.report("left", { room = DS.Room, uid = uid, visits = visits, inputs = inputs })
end

function OnStop()
  checks.report("stopped", { room = DS.Room, transfers = Room.transfers, published = Room.published })
end

DS.Network:RegisterMessage(MessageEnum.E_BEGIN, Room, Room.OnBegin)
DS.Network:RegisterMessage(MessageEnum.E_ASK, Room, Room.OnAsk)
DS.Network:RegisterMessage(MessageEnum.E_ASK_HERO, Room, Room.OnAskHero)
DS.Network:RegisterMessage(MessageEnum.E_NOTE, Room, Room.OnNote)
DS.Network:RegisterMessage(MessageEnum.E_TOTALS, Room, Room.OnTotals)
