-- luacheck: read globals Disconnect

local ASK, OTHER, ANSWER = 1, 2, 3

-- A Unix time in milliseconds is too large for a message's `n`.
local function short(milliseconds)
  return math.floor(milliseconds) % 100000000
end

local function expectServersTime(T, id)
  local before, bound = Clock:Now(), Clock:ErrorBound() * 1000
  local _, reply = Client.Network:Request(id, {})
  local middle = (before + Clock:Now()) / 2
  T.equal(math.abs((reply.n - short(middle) + 50000000) % 100000000 - 50000000) <= bound, true)
end

local function tellTime(T, id)
  T.handle(id, function(_, _, reply)
    reply(0, ANSWER, { n = short(Clock:Now()) })
  end)
end

return function(T)
  local readings = {}
  function OnClockReady()
    readings[#readings + 1] = Clock:IsReady()
  end

  return {
    {
      "a client keeps the server's time, and never goes back",
      server = function()
        tellTime(T, ASK)
        T.equal({ Clock:IsReady(), Clock:RoundTrip() == 0, Clock:ErrorBound() == 0 }, { true, true, true })
        local start = Clock:Now()
        Wait(2)
        T.equal({ start > 1.7e12, math.abs(Clock:Now() - start - 2000) < 11 }, { true, true })
      end,
      clients = {
        function()
          Wait(5)
          T.equal(readings, { true })
          -- One host holds unreliable pushes back by up to half a second.
          T.equal(Clock:RoundTrip() > 0.099 and Clock:RoundTrip() < 0.65, true)
          T.equal(
            { Clock:OneWayDelay() * 2, Clock:ErrorBound() < Clock:RoundTrip() },
            { Clock:RoundTrip(), true }
          )
          local latest = 0
          for _ = 1, 100 do
            expectServersTime(T, ASK)
            T.equal(Clock:Now() > latest, true)
            latest = Clock:Now()
          end
        end,
      },
    },
    {
      "probes pass a request that holds up the others",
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
          T.equal({ results, hasShrunk }, { {}, true })
        end,
      },
    },
    {
      "after its session the clock runs on, and is not ready",
      server = function() end,
      clients = {
        function()
          Wait(5)
          local before = Clock:Now()
          Disconnect()
          Wait(10)
          T.equal({ Clock:IsReady(), Clock:ErrorBound() }, { false, math.huge })
          T.equal(math.abs(Clock:Now() - before - 10000) < 20, true)
        end,
      },
    },
  }
end
