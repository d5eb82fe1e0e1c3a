-- One session of one bot: what it sends, and the checks of all that it gets.

local checks = require("checks")

local CALLBACK_SECONDS = 45
local AGREEMENT_TRIES = 20

local Session = Class("Session")

---@param id integer
function Session:Init(id)
  self.id, self.room = id, Client.Room
  self.asks, self.answers, self.notes, self.pushes, self.news = 0, 0, 0, 0, 0
  Client.Network:SendMessage(MessageEnum.E_BEGIN, { session = id })
end

function Session:Send()
  self.notes = self.notes + 1
  Client.Network:SendMessage(MessageEnum.E_NOTE, checks.numbered(self.id, self.notes))
  for _ = 1, math.random() < 0.1 and 5 or 1 do
    self.asks = self.asks + 1
    local number = self.asks
    Client.Network:SendMessage(MessageEnum.E_ASK, checks.numbered(self.id, number), function(code, answer)
      self:OnAnswer(number, code, answer)
    end)
  end
end

---@param number integer
---@param code integer
---@param answer table?
function Session:OnAnswer(number, code, answer)
  checks.expect("callbacks", number == self.answers + 1, "callback %d ran after %d", number, self.answers)
  self.answers = number
  if code == NetError.E_DISCONNECTED or code == MessageError.E_STRAY then
    self.hasBroken = true
  elseif answer then
    checks.expectNext("down", "answer", answer, number - 1)
  else
    local isPlanned = code == NetError.E_HANDLER_ERROR and number % 23 == 0
    checks.expect("down", isPlanned, "request %d ended in %d", number, code)
  end
end

function Session:OnPush(push)
  checks.expect("down", push.session == self.id, "session %d got a push of %d", self.id, push.session)
  self.pushes = checks.expectNext("down", "push", push, self.pushes)
end

function Session:OnNews(news)
  self.lastNews = checks.expectNext("down", "news", news, self.lastNews or news.number - 1)
  self.news = self.news + 1
end

---Stops steering, and waits until the hero that the client predicts is the one that the server has.
---@return boolean goesOn False if the session has ended meanwhile.
function Session:RestHero()
  for _ = 1, AGREEMENT_TRIES do
    if self.hero then
      self.hero.isResting = true
    end
    Wait(0.5)
    if self.hasEnded then
      return false
    end
    local code, truth = Client.Network:Request(MessageEnum.E_ASK_HERO, { session = self.id })
    if not truth then
      local hasEnded = code == NetError.E_DISCONNECTED or code == MessageError.E_STRAY
      checks.expect("down", hasEnded, "the request for the hero ended in %d", code)
      return false
    end
    local state = self.hero and self.hero.State
    if state and state.hash == truth.hash and state.steps == truth.steps then
      checks.report("agreed", { resimulations = self.hero.resimulations or 0 })
      return true
    end
  end
  checks.expect("prediction", false, "%d never agreed with the server on its hero", Client.Bot)
  return true
end

---Numbers show a gap, but not that the last messages are missing. So both ends say what they have sent.
---@param done fun(roomEdition: integer)
function Session:Settle(done)
  self.isSettling = true
  if checks.hasHero(Client.Bot) and not self:RestHero() then
    return
  end
  local totals = { session = self.id, notes = self.notes }
  Client.Network:SendMessage(MessageEnum.E_TOTALS, totals, function(code, sent)
    if not sent then
      local hasEnded = code == NetError.E_DISCONNECTED or code == MessageError.E_STRAY
      return checks.expect("down", hasEnded, "the totals ended in %d", code)
    end
    checks.expect("down", self.pushes == sent.pushes, "%d pushes came of %d", self.pushes, sent.pushes)
    checks.expect("down", self.news == sent.news, "%d broadcasts came of %d", self.news, sent.news)
    checks.expect("callbacks", not self.hasBroken, "a request failed in a session that went on")
    done(sent.edition)
  end)
end

---Waits for the callbacks that are still to come. A stray request's comes in the next session.
function Session:Close()
  local givesUpAt = os.time() + CALLBACK_SECONDS
  repeat
    Wait(0.5)
  until self.answers >= self.asks or os.time() > givesUpAt
  checks.expect("callbacks", self.answers == self.asks, "%d callbacks ran of %d", self.answers, self.asks)
  local down = self.answers + self.pushes + self.news
  checks.report("session", { uid = Client.Bot, room = self.room, up = self.asks + self.notes, down = down })
end

return Session
