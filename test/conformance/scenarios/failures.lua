-- luacheck: read globals Disconnect

local T = require("harness")

local ASK, OTHER, ANSWER, NEWS, GARBLED_UP, GARBLED_DOWN = 1, 2, 3, 4, 7, 8

describe("failures", function()
  local function succeed(_, _, reply)
    reply(0)
  end

  -- The request's code, which must come within one round trip and without a body.
  local function codeAtOnce(id, message)
    local calls = {}
    Client.Network:SendMessage(id, message, function(errorCode, reply)
      calls[#calls + 1] = reply == nil and errorCode
    end)
    assert.exactly({}, calls)
    Wait(0.15)
    assert.exactly(1, #calls)
    return calls[1]
  end

  local function nested(depth)
    return depth == 0 and {} or { notes = { nested(depth - 1) } }
  end

  it("a request with no handler, or with an id that the server has dropped, comes back at once", function()
    T.play({
      server = function()
        Wait(2)
        T.logged("E_ASK from player")
        T.logged("The unknown message 10")
      end,
      clients = {
        function()
          assert.exactly(NetError.E_NO_HANDLER, codeAtOnce(ASK, {}))
          assert.exactly(NetError.E_NO_HANDLER, codeAtOnce(MessageEnum.E_RETIRED, {}))
        end,
      },
    })
  end)

  it("bytes that cannot be decoded fail that message alone, in each direction", function()
    T.play({
      server = function()
        T.handle(GARBLED_UP, succeed)
        T.handle(ASK, function(uid, message, reply)
          DS.Network:SendMessage(uid, GARBLED_DOWN, "\255")
          DS.Network:SendMessage(uid, GARBLED_DOWN, "\8\9")
          reply(0, message.n, message.n == GARBLED_DOWN and "\18\5ab" or {})
        end)
        Wait(3)
        T.logged("not protobuf")
        T.logged("Note.text: this string is not valid UTF-8")
      end,
      clients = {
        function()
          local heard = T.listen(GARBLED_DOWN)
          assert.exactly(NetError.E_BAD_MESSAGE, codeAtOnce(GARBLED_UP, "\8"))
          assert.exactly(NetError.E_BAD_MESSAGE, codeAtOnce(GARBLED_UP, "\18\1\255"))
          assert.exactly(0, codeAtOnce(GARBLED_UP, "\8\1"))
          assert.exactly(NetError.E_BAD_REPLY, codeAtOnce(ASK, { n = GARBLED_DOWN }))
          assert.exactly(NetError.E_BAD_REPLY, codeAtOnce(ASK, { n = 9 }))
          assert.exactly({ 9, 9 }, heard)
          T.logged("A push of E_GARBLED_DOWN was dropped")
          T.logged("could not be read", 2)
        end,
      },
    })
  end)

  it("a handler that throws is answered for, its text stays on the server, and the queue moves on", function()
    T.play({
      server = function()
        local place
        T.handle(ASK, function(_, message, reply)
          if message.n == 2 then
            Wait(0.01)
          elseif message.n >= 3 then
            reply(0)
          end
          place = debug.getinfo(1, "S").short_src .. ":" .. debug.getinfo(1, "l").currentline + 1
          error(message.n == 4 and {} or "a secret")
        end)
        Wait(2)
        T.logged(place .. ": a secret", 3)
        T.logged("stack traceback", 4)
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1, 2, 3, 4)
          Wait(0.2)
          assert.exactly(
            { "1:" .. NetError.E_HANDLER_ERROR, "2:" .. NetError.E_HANDLER_ERROR, "3:0", "4:0" },
            results
          )
        end,
      },
    })
  end)

  it("a callback that throws disturbs no other", function()
    T.play({
      server = function()
        T.handle(ASK, succeed)
      end,
      clients = {
        function()
          Client.Network:SendMessage(ASK, {}, function()
            error("in a callback")
          end)
          assert.exactly(0, Client.Network:Request(ASK, {}))
          T.logged("in a callback")
        end,
      },
    })
  end)

  it("a message past a limit fails alone: the send says so, and so does its callback", function()
    T.play({
      server = function()
        T.handle(ASK, succeed)
        T.handle(OTHER, function(uid, message, reply)
          local body = { blob = ("x"):rep(message.n) }
          local expected = message.n < 0x100000 and { true } or { false, NetError.E_TOO_LARGE }
          assert.exactly(expected, { DS.Network:SendMessage(uid, NEWS, body) })
          assert.exactly(expected, { DS.Network:BroadcastMessage(NEWS, body) })
          assert.exactly(expected, { reply(0, ANSWER, body) })
        end)
        Wait(5)
        T.logged("limit of 1048576 bytes", 3)
      end,
      clients = {
        function()
          local many = { notes = {} }
          for index = 1, 20000 do
            many.notes[index] = {}
          end
          for _, fitting in ipairs({ { blob = ("x"):rep(256 * 1024 - 4) }, many, nested(100) }) do
            assert.exactly(0, Client.Network:Request(ASK, fitting))
          end
          many.notes[20001] = {}
          for _, passing in ipairs({ { blob = ("x"):rep(256 * 1024 - 3) }, many, nested(101) }) do
            assert.exactly({ false, NetError.E_TOO_LARGE }, { Client.Network:SendMessage(ASK, passing) })
            assert.exactly(NetError.E_TOO_LARGE, codeAtOnce(ASK, passing))
          end
          T.logged("E_ASK was not sent", 6)
          assert.exactly(NetError.E_TOO_LARGE, codeAtOnce(OTHER, { n = 0x100000 }))
          assert.exactly(0x100000 - 4, #select(2, Client.Network:Request(OTHER, { n = 0x100000 - 4 })).blob)
        end,
      },
    })
  end)

  it("the DS checks the limits itself", function()
    T.play({
      settings = '{ "limits": { "upNested": 3, "depth": 2 } }',
      server = function()
        T.handle(GARBLED_UP, succeed)
        Wait(2)
        T.logged("limit of 3 nested")
        T.logged("limit of 2 levels")
      end,
      clients = {
        function()
          assert.exactly(NetError.E_TOO_LARGE, codeAtOnce(GARBLED_UP, ("\34\0"):rep(4)))
          assert.exactly(NetError.E_TOO_LARGE, codeAtOnce(GARBLED_UP, "\34\4\34\2\34\0"))
          assert.exactly(0, codeAtOnce(GARBLED_UP, "\34\2\34\0\34\0"))
        end,
      },
    })
  end)

  it("only so many requests wait", function()
    T.play({
      settings = '{ "limits": { "waitingMessages": 2 } }',
      server = function()
        T.handle(ASK, succeed)
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1, 2, 3)
          Wait(1)
          assert.exactly({ "3:" .. NetError.E_QUEUE_FULL, "1:0", "2:0" }, results)
          T.logged("too many messages are waiting")
        end,
      },
    })
  end)

  it("when a session ends, each waiting callback runs once, and later sends fail", function()
    T.play({
      settings = '{ "maxInFlight": 2 }',
      server = function()
        local started, player, late = 0, nil, nil
        T.handle(ASK, function(uid, _, reply)
          started, player, late = started + 1, uid, reply
        end)
        Wait(3)
        assert.exactly({ false, NetError.E_DISCONNECTED }, { late(0) })
        assert.exactly({ false, NetError.E_DISCONNECTED }, { DS.Network:SendMessage(player, NEWS, {}) })
        Wait(30)
        assert.exactly(1, started)
      end,
      clients = {
        function()
          local results, gone = T.ask(ASK, 1, 2, 3), NetError.E_DISCONNECTED
          Wait(1)
          Disconnect()
          assert.exactly({}, results)
          assert.exactly({ false, gone }, { Client.Network:SendMessage(ASK, {}) })
          assert.exactly(gone, codeAtOnce(ASK, {}))
          Wait(30)
          assert.exactly({ "1:" .. gone, "2:" .. gone, "3:" .. gone }, results)
        end,
      },
    })
  end)

  it("with unknownKeys set to warn, extra keys are logged once and the rest is sent", function()
    T.play({
      settings = '{ "unknownKeys": "warn" }',
      server = function()
        T.handle(ASK, function(_, message, reply)
          reply(message.n)
        end)
      end,
      clients = {
        function()
          for n = 1, 3 do
            assert.exactly(n, Client.Network:Request(ASK, { n = n, cached = true }))
          end
          T.logged("cached", 1)
          T.raises(function()
            Client.Network:SendMessage(ASK, { n = "1" })
          end, "Note.n")
        end,
      },
    })
  end)
end)
