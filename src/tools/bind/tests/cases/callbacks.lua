local check, kit, host = require("check"), require("fixture").kit, _G.host
local case, equal, fails, alive = check.case, check.equal, check.fails, check.alive

local Loud = kit.Listener:Extend()

function Loud:hear(amount)
  self.heard = (self.heard or 0) + 1
  return kit.Listener.hear(self, amount) * 10 + self.level
end

function Loud:name()
  return "loud"
end

local function speakerWith(methods)
  local speaker = kit.Speaker()
  speaker:setListener(kit.Listener:Extend(methods)())
  check.collect()
  return speaker
end

case("a Lua class overrides virtual methods, and calls the base's", function()
  local speaker = kit.Speaker()
  speaker:setListener(Loud(3))
  check.collect()
  equal(
    { speaker:say(1), speaker:ask(), speaker:current().heard, speaker:current():secretly() },
    { 23, "loud", 1, 1 }
  )
  speaker:setListener(Loud:Extend({
    hidden = function()
      return 2
    end,
  })())
  equal({ speaker:say(1), speaker:current():secretly() }, { 20, 2 })
  equal(
    coroutine.wrap(function()
      return speaker:say(2)
    end)(),
    30
  )
end)

case("what is not overridden is C++'s, and a pure method is an error", function()
  local speaker = speakerWith({})
  equal({ speaker:say(1), speaker:current():hear(4) }, { 2, 5 })
  fails("kit.Listener.name is pure virtual", speaker.ask, speaker)
end)

case("a reference is lent only for the callback", function()
  local saved, where
  local speaker = speakerWith({
    touch = function(_, body, point, count)
      saved, where, body.at.x = body, point, 100
      return count + 1
    end,
  })
  equal({ speaker:poke(), where.y }, { 102, 4 })
  fails("destroyed", saved.position, saved)
end)

case("an error in a callback lets C++ finish, and then reaches the caller", function()
  local thrown = {}
  local speaker = speakerWith({
    hear = function()
      error(thrown)
    end,
    name = function()
      return 1
    end,
  })
  equal(rawequal(select(2, pcall(speaker.say, speaker, 1)), thrown), true)
  equal({ speaker.finished, alive() }, { 1, 1 })
  fails("a callback cannot return integer 1", speaker.ask, speaker)
  fails(
    "yield",
    coroutine.wrap(function()
      kit.apply(coroutine.yield)
    end)
  )
end)

case("a failed callback gives C++ no null before its error shows", function()
  local function wrong()
    return "tree"
  end
  local nursery = kit.Nursery:Extend({ grow = wrong, find = wrong })()
  local message = ("callbacks.lua:%d: a callback cannot return string"):format(
    debug.getinfo(wrong).linedefined
  )
  fails(message, kit.hasBody, nursery)
  assert(host.lastError():find(message, 1, true))
  if host.hasRtti then
    fails(message, kit.grownAt, nursery)
    fails(message, kit.pickedAt, wrong)
    fails("grow is pure virtual", kit.grownAt, kit.Nursery:Extend()())
    local thrown = {}
    local _, caught = pcall(kit.pickedAt, function()
      error(thrown)
    end)
    equal(rawequal(caught, thrown), true)
    fails("wilted", nursery.wilt, nursery)
  end
  equal(
    kit.pickedAt(function()
      return kit.Body()
    end),
    2
  )
end)

case("a Lua object that C++ owns or shares keeps its methods", function()
  for _, give in ipairs({ "own", "share" }) do
    local speaker = kit.Speaker()
    speaker[give](speaker, Loud())
    equal({ alive(), speaker:say(0) }, { 1, 10 })
    speaker:drop()
    equal(alive(), 0)
  end
  local speaker, listener = kit.Speaker(), Loud()
  speaker:own(listener)
  speaker:drop()
  fails("destroyed", listener.secretly, listener)
end)

case("functions cross both ways", function()
  equal(kit.apply(string.rep), "aa")
  equal(kit.adder(2)(3), 5)
  local speaker = kit.Speaker()
  speaker.filter = function(value)
    return -value
  end
  check.collect()
  equal(speaker.filter(4), -4)
  speaker.filter = nil
  equal(speaker.filter, nil)
end)

case("the host is told of an error that no call waits for", function()
  kit.store(function()
    error("unheard")
  end)
  assert(host.runStored():find("unheard.*stack traceback"))
end)
