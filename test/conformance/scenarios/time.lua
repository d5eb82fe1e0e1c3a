local T = require("harness")

local ASK, OTHER, ANSWER = 1, 2, 3

describe("time", function()
  local function neverAnswered(name, settings)
    it(name, function()
      T.play({
        settings = settings,
        server = function()
          local started, late = {}, nil
          local function handler(_, _, message, reply)
            started[#started + 1] = message.n
            late = late or reply
            return message.n == 4 and reply(0)
          end
          DS.Network:RegisterMessage(ASK, T, handler)
          local warning = "still unanswered after 3 s; its handler is at " .. T.lineAbove()
          Wait(3.9)
          T.logged(warning, 0)
          Wait(0.3)
          T.logged(warning, 1)
          Wait(8)
          T.logged("timed out after 10 s")
          assert.exactly({ false, NetError.E_BAD_REPLY }, { late(0, ANSWER, {}) })
          T.logged("it is late")
          assert.exactly({ 1, 4 }, started)
        end,
        clients = {
          function()
            local results = T.ask(ASK, 1, 2, 3)
            Wait(9.9)
            assert.exactly({}, results)
            Wait(0.4)
            local expected =
              { "1:" .. NetError.E_TIMEOUT, "2:" .. NetError.E_CANCELLED, "3:" .. NetError.E_CANCELLED }
            assert.exactly(expected, results)
            assert.exactly(0, Client.Network:Request(ASK, { n = 4 }))
            Wait(30)
            assert.exactly(expected, results)
          end,
        },
      })
    end)
  end

  neverAnswered(
    "an unanswered request is logged after 3 s, times out after 10 s, and cancels those behind it"
  )
  neverAnswered("those that wait on the client are cancelled too", '{ "maxInFlight": 1 }')

  it("both times are settings", function()
    T.play({
      settings = '{ "requestWarnAfter": 0.5, "requestTimeout": 1 }',
      server = function()
        T.handle(ASK, function() end)
        Wait(3)
        T.logged("unanswered after 0.5 s")
        T.logged("timed out after 1 s")
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1)
          Wait(1.3)
          assert.exactly({ "1:" .. NetError.E_TIMEOUT }, results)
        end,
      },
    })
  end)

  it("a handler that is allowed longer is waited for, and so are the requests behind it", function()
    T.play({
      server = function()
        T.handle(ASK, function(_, message, reply)
          Wait(message.n)
          reply(0)
        end, { Timeout = 60, WarnAfter = 45 })
        Wait(46.5)
        T.logged("unanswered after 45 s")
      end,
      clients = {
        function()
          local results = T.ask(ASK, 50, 1)
          Wait(52)
          assert.exactly({ "50:0", "1:0" }, results)
        end,
      },
    })
  end)

  it("a long queue of slow requests never meets the client's backstop", function()
    T.play({
      server = function()
        T.handle(ASK, function(_, _, reply)
          Wait(2.5)
          reply(0)
        end)
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
          Wait(31)
          assert.exactly({ 12, "7:0", "12:0" }, { #results, results[7], results[12] })
        end,
      },
    })
  end)

  it("a concurrent request that times out cancels nothing", function()
    T.play({
      server = function()
        T.handle(OTHER, function() end, { Concurrent = true, Timeout = 1 })
        T.handle(ASK, function(_, _, reply)
          Wait(2)
          reply(0)
        end)
        Wait(3)
        T.logged("timed out after 1 s")
      end,
      clients = {
        function()
          local concurrent, others = T.ask(OTHER, 1), T.ask(ASK, 2, 3)
          Wait(5)
          assert.exactly({ { "1:" .. NetError.E_TIMEOUT }, { "2:0", "3:0" } }, { concurrent, others })
        end,
      },
    })
  end)

  it("a second or foreign reply reaches no callback, and is logged", function()
    T.play({
      server = function()
        local first
        T.handle(ASK, function(uid, _, reply, replyId)
          if first then
            assert.is_false(first(3))
          end
          first = first or reply
          assert.is_false(DS.Network:ReplyMessage(uid, replyId + 100, 4))
          assert.exactly({ false, NetError.E_DISCONNECTED }, { DS.Network:ReplyMessage(-uid, replyId, 5) })
          assert.exactly({ true, false }, { reply(1), (reply(2)) })
        end)
        Wait(2)
        T.logged("was dropped", 7)
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1, 2)
          Wait(30)
          assert.exactly({ "1:1", "2:1" }, results)
        end,
      },
    })
  end)

  it("timers fire in order, repeat and can be cancelled", function()
    T.play({
      server = function()
        local events = {}
        local function note(scope)
          events[#events + 1] = scope
        end
        local every = Timer.Every(1, "every", note)
        Timer.After(1.5, "late", note)
        Timer.After(0.5, "early", note)
        Timer.After(0.5, "same moment", note)
        Timer.After(0.7, "cancelled", note):Cancel()
        Timer.After(2.5, function()
          every:Cancel()
        end)
        Wait(10)
        assert.exactly({ "early", "same moment", "every", "late", "every" }, events)
      end,
      clients = {},
    })
  end)
end)
