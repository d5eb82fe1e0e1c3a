-- luacheck: read globals Disconnect

local T = require("harness")

local ASK, OTHER, ANSWER = 1, 2, 3

-- A Unix time in milliseconds is too large for a message's `n`.
local function short(milliseconds)
  return math.floor(milliseconds) % 100000000
end

local function expectServersTime(id)
  local before, bound = Clock:Now(), Clock:ErrorBound() * 1000
  local _, reply = Client.Network:Request(id, {})
  local middle = (before + Clock:Now()) / 2
  assert.is_true(math.abs((reply.n - short(middle) + 50000000) % 100000000 - 50000000) <= bound)
end

local function tellTime(id)
  T.handle(id, function(_, _, reply)
    reply(0, ANSWER, { n = short(Clock:Now()) })
  end)
end

describe("clock", function()
  local readings = {}
  function OnClockReady()
    readings[#readings + 1] = Clock:IsReady()
  end

  it("a client keeps the server's time, and never goes back", function()
    T.play({
      server = function()
        tellTime(ASK)
        assert.exactly(
          { true, true, true },
          { Clock:IsReady(), Clock:RoundTrip() == 0, Clock:ErrorBound() == 0 }
        )
        local start = Clock:Now()
        Wait(2)
        assert.exactly({ true, true }, { start > 1.7e12, math.abs(Clock:Now() - start - 2000) < 11 })
      end,
      clients = {
        function()
          Wait(5)
          assert.exactly({ true }, readings)
          -- One host holds unreliable pushes back by up to half a second.
          assert.is_true(Clock:RoundTrip() > 0.099 and Clock:RoundTrip() < 0.65)
          assert.exactly(
            { Clock:RoundTrip(), true },
            { Clock:OneWayDelay() * 2, Clock:ErrorBound() < Clock:RoundTrip() }
          )
          local latest = 0
          for _ = 1, 100 do
            expectServersTime(ASK)
            assert.is_true(Clock:Now() > latest)
            latest = Clock:Now()
          end
        end,
      },
    })
  end)

  it("probes pass a request that holds up the others", function()
    T.play({
      settings = '{ "maxInFlight": 1 }',
      server = function()
        T.handle(OTHER, function(_, _, reply)
          Wait(20)
          reply(0)
        end, { WarnAfter = 30, Timeout = 30 })
      end,
      clients = {
        function()
          local results = T.ask(OTHER, 1, 2)
          Wait(4)
          -- Between answers the bound only grows.
          local hasShrunk = false
          for _ = 1, 150 do
            local bound = Clock:ErrorBound()
            Wait(0.1)
            hasShrunk = hasShrunk or Clock:ErrorBound() < bound
          end
          assert.exactly({ {}, true }, { results, hasShrunk })
        end,
      },
    })
  end)

  it("after its session the clock runs on, and is not ready", function()
    T.play({
      server = function() end,
      clients = {
        function()
          Wait(5)
          local before = Clock:Now()
          Disconnect()
          Wait(10)
          assert.exactly({ false, math.huge }, { Clock:IsReady(), Clock:ErrorBound() })
          assert.is_true(math.abs(Clock:Now() - before - 10000) < 20)
        end,
      },
    })
  end)
end)
