local T = require("harness")

local ASK, OTHER = 1, 2

describe("order", function()
  -- Answers after `seconds`, and notes each start and answer.
  local function slowly(events, seconds)
    return function(_, message, reply)
      events[#events + 1] = "start " .. message.n
      Wait(seconds)
      reply(0)
      events[#events + 1] = "end " .. message.n
    end
  end

  local function oneAtATime(name, settings)
    it(name, function()
      T.play({
        settings = settings,
        server = function()
          local events = {}
          T.handle(ASK, slowly(events, 1))
          T.handle(OTHER, function(_, message)
            events[#events + 1] = "note " .. message.n
          end)
          Wait(6)
          assert.exactly(
            { "note 0", "start 1", "note 4", "end 1", "start 2", "end 2", "start 3", "end 3" },
            events
          )
        end,
        clients = {
          function()
            Client.Network:SendMessage(OTHER, { n = 0 })
            local results = T.ask(ASK, 1, 2, 3)
            Client.Network:SendMessage(OTHER, { n = 4 })
            Wait(5)
            assert.exactly({ "1:0", "2:0", "3:0" }, results)
          end,
        },
      })
    end)
  end

  local function tenRequests(name, settings, answeredInOneTrip)
    it(name, function()
      T.play({
        settings = settings,
        server = function()
          T.handle(ASK, function(_, _, reply)
            reply(0)
          end)
        end,
        clients = {
          function()
            local results = T.ask(ASK, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10)
            Wait(0.15)
            assert.exactly(answeredInOneTrip, #results)
            Wait(2)
            assert.exactly("1:0 2:0 3:0 4:0 5:0 6:0 7:0 8:0 9:0 10:0", table.concat(results, " "))
          end,
        },
      })
    end)
  end

  oneAtATime("requests run one at a time, and a message without a callback passes the held ones")
  oneAtATime("the order is the same with the queue on the client", '{ "maxInFlight": 1 }')
  tenRequests("ten requests cost one round trip", nil, 10)
  tenRequests("maxInFlight 1 sends each request when the last is answered", '{ "maxInFlight": 1 }', 1)
  tenRequests("maxInFlight 4 sends four at a time", '{ "maxInFlight": 4 }', 4)

  it("the next request starts after ReplyMessage has returned, from wherever that is called", function()
    T.play({
      server = function()
        local events, last = {}, nil
        T.handle(ASK, function(uid, message, _, replyId)
          events[#events + 1] = message.n
          last = { uid, replyId }
        end)
        T.handle(OTHER, function()
          DS.Network:ReplyMessage(last[1], last[2], 0)
          events[#events + 1] = "answered"
        end)
        Wait(2)
        DS.Network:ReplyMessage(last[1], last[2], 0)
        assert.exactly({ 1, "answered", 2, "answered", 3 }, events)
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1, 2, 3)
          Client.Network:SendMessage(OTHER, {})
          Client.Network:SendMessage(OTHER, {})
          Wait(2)
          assert.exactly({ "1:0", "2:0", "3:0" }, results)
        end,
      },
    })
  end)

  it("one player's unanswered request holds up nobody else", function()
    T.play({
      server = function()
        T.handle(ASK, function(_, message, reply)
          Wait(message.n)
          reply(0)
        end)
      end,
      clients = {
        function()
          assert.exactly(0, Client.Network:Request(ASK, { n = 2 }))
        end,
        function()
          Wait(0.5)
          local results = T.ask(ASK, 0)
          Wait(0.2)
          assert.exactly({ "0:0" }, results)
        end,
      },
    })
  end)

  it("a concurrent handler starts in its turn, and holds up nothing", function()
    T.play({
      server = function()
        local events = {}
        T.handle(ASK, slowly(events, 0.5))
        T.handle(OTHER, slowly(events, 2), { Concurrent = true })
        Wait(5)
        assert.exactly(
          { "start 1", "end 1", "start 2", "start 3", "start 4", "end 4", "end 2", "end 3" },
          events
        )
      end,
      clients = {
        function()
          local first, concurrent, last = T.ask(ASK, 1), T.ask(OTHER, 2, 3), T.ask(ASK, 4)
          Wait(1.5)
          assert.exactly({ { "1:0" }, {}, { "4:0" } }, { first, concurrent, last })
          Wait(2)
          assert.exactly({ "2:0", "3:0" }, concurrent)
        end,
      },
    })
  end)

  it("thousands of held requests all start, in order", function()
    T.play({
      server = function()
        local expected = 1
        T.handle(ASK, function(_, message, reply)
          if message.n == 1 then
            Wait(1)
          end
          reply(message.n - expected)
          expected = expected + 1
        end)
      end,
      clients = {
        function()
          local answered = 0
          for n = 1, 3000 do
            Client.Network:SendMessage(ASK, { n = n }, function(errorCode)
              answered = answered + (errorCode == 0 and answered == n - 1 and 1 or 0)
            end)
          end
          -- In an engine, only 128 are on their way at a time.
          Wait(5)
          assert.exactly(3000, answered)
        end,
      },
    })
  end)
end)
