-- A service that hears of each visit from the player's room, and tells every room.

local checks = require("checks")
local purses = require("purses")

local Registry = { visitsByUid = {}, published = 0 }

function Registry:OnVisit(_, visit, reply)
  local last = self.visitsByUid[visit.uid] or 0
  checks.expect(
    "services",
    visit.number == last + 1,
    "visit %d of %d came after %d",
    visit.number,
    visit.uid,
    last
  )
  self.visitsByUid[visit.uid] = visit.number
  -- The room has used this key, perhaps in another worker.
  local repeated = purses.countVisit(visit.uid, { Once = visit.key })
  checks.expect("store", repeated == visit.number, "%s was counted twice", visit.key)
  self.published = self.published + 1
  DS.Topics:Publish("visits", checks.numbered(0, self.published))
  reply(MessageError.E_SUCCESS, MessageEnum.E_VISIT, visit)
end

function Registry:Audit()
  local gold, transfers = purses.audit()
  checks.expect("store", gold == 0, "the shared purses add up to %d", gold)
  checks.report("audited", { transfers = transfers })
end

function OnStart()
  checks.report("started", { room = DS.Room })
  Timer.Every(2, Registry, Registry.Audit)
end

function OnStop()
  Registry:Audit()
  checks.report("stopped", { room = DS.Room })
end

DS.Rooms:RegisterMessage(MessageEnum.E_VISIT, Registry, Registry.OnVisit)
