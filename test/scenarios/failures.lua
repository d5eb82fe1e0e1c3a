-- luacheck: read globals Disconnect

local ASK, OTHER, ANSWER, NEWS, GARBLED_UP, GARBLED_DOWN = 1, 2, 3, 4, 7, 8

return function(T)
  local function succeed(_, _, reply)
    reply(0)
  end

  -- The request's code, which must come within one round trip and without a body.
  local function codeAtOnce(id, message)
    local calls = {}
    Client.Network:SendMessage(id, message, function(errorCode, reply)
      calls[#calls + 1] = reply == nil and errorCode
    end)
    T.equal(calls, {})
    Wait(0.15)
    T.equal(#calls, 1)
    return calls[1]
  end

  local function nested(depth)
    return depth == 0 and {} or { notes = { nested(depth - 1) } }
  end

  return {
    {
      "a request with no handler, or with an id that the server has dropped, comes back at once",
      server = function()
        Wait(2)
        T.logged("E_ASK from player")
        T.logged("The unknown message 10")
      end,
      clients = {
        function()
          T.equal(codeAtOnce(ASK, {}), NetError.E_NO_HANDLER)
          T.equal(codeAtOnce(MessageEnum.E_RETIRED, {}), NetError.E_NO_HANDLER)
        end,
      },
    },
    {
      "bytes that cannot be decoded fail that message alone, in each direction",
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
          T.equal(codeAtOnce(GARBLED_UP, "\8"), NetError.E_BAD_MESSAGE)
          T.equal(codeAtOnce(GARBLED_UP, "\18\1\255"), NetError.E_BAD_MESSAGE)
          T.equal(codeAtOnce(GARBLED_UP, "\8\1"), 0)
          T.equal(codeAtOnce(ASK, { n = GARBLED_DOWN }), NetError.E_BAD_REPLY)
          T.equal(codeAtOnce(ASK, { n = 9 }), NetError.E_BAD_REPLY)
          T.equal(heard, { 9, 9 })
          T.logged("A push of E_GARBLED_DOWN was dropped")
          T.logged("could not be read", 2)
        end,
      },
    },
    {
      "a handler that throws is answered for, its text stays on the server, and the queue moves on",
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
          T.equal(
            results,
            { "1:" .. NetError.E_HANDLER_ERROR, "2:" .. NetError.E_HANDLER_ERROR, "3:0", "4:0" }
          )
        end,
      },
    },
    {
      "a callback that throws disturbs no other",
      server = function()
        T.handle(ASK, succeed)
      end,
      clients = {
        function()
          Client.Network:SendMessage(ASK, {}, function()
            error("in a callback")
          end)
          T.equal(Client.Network:Request(ASK, {}), 0)
          T.logged("in a callback")
        end,
      },
    },
    {
      "a message past a limit fails alone: the send says so, and so does its callback",
      server = function()
        T.handle(ASK, succeed)
        T.handle(OTHER, function(uid, message, reply)
          local body = { blob = ("x"):rep(message.n) }
          local expected = message.n < 1 << 20 and { true } or { false, NetError.E_TOO_LARGE }
          T.equal({ DS.Network:SendMessage(uid, NEWS, body) }, expected)
          T.equal({ DS.Network:BroadcastMessage(NEWS, body) }, expected)
          T.equal({ reply(0, ANSWER, body) }, expected)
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
            T.equal(Client.Network:Request(ASK, fitting), 0)
          end
          many.notes[20001] = {}
          for _, passing in ipairs({ { blob = ("x"):rep(256 * 1024 - 3) }, many, nested(101) }) do
            T.equal({ Client.Network:SendMessage(ASK, passing) }, { false, NetError.E_TOO_LARGE })
            T.equal(codeAtOnce(ASK, passing), NetError.E_TOO_LARGE)
          end
          T.logged("E_ASK was not sent", 6)
          T.equal(codeAtOnce(OTHER, { n = 1 << 20 }), NetError.E_TOO_LARGE)
          T.equal(#select(2, Client.Network:Request(OTHER, { n = (1 << 20) - 4 })).blob, (1 << 20) - 4)
        end,
      },
    },
    {
      "the DS checks the limits itself",
      settings = '{ "limits": { "upNested": 3, "depth": 2 } }',
      server = function()
        T.handle(GARBLED_UP, succeed)
        Wait(2)
        T.logged("limit of 3 nested")
        T.logged("limit of 2 levels")
      end,
      clients = {
        function()
          T.equal(codeAtOnce(GARBLED_UP, ("\34\0"):rep(4)), NetError.E_TOO_LARGE)
          T.equal(codeAtOnce(GARBLED_UP, "\34\4\34\2\34\0"), NetError.E_TOO_LARGE)
          T.equal(codeAtOnce(GARBLED_UP, "\34\2\34\0\34\0"), 0)
        end,
      },
    },
    {
      "only so many requests wait",
      settings = '{ "limits": { "waitingMessages": 2 } }',
      server = function()
        T.handle(ASK, succeed)
      end,
      clients = {
        function()
          local results = T.ask(ASK, 1, 2, 3)
          Wait(1)
          T.equal(results, { "3:" .. NetError.E_QUEUE_FULL, "1:0", "2:0" })
          T.logged("too many messages are waiting")
        end,
      },
    },
    {
      "when a session ends, each waiting callback runs once, and later sends fail",
      settings = '{ "maxInFlight": 2 }',
      server = function()
        local started, player, late = 0, nil, nil
        T.handle(ASK, function(uid, _, reply)
          started, player, late = started + 1, uid, reply
        end)
        Wait(3)
        T.equal({ late(0) }, { false, NetError.E_DISCONNECTED })
        T.logged("not in the room")
        T.equal({ DS.Network:SendMessage(player, NEWS, {}) }, { false, NetError.E_DISCONNECTED })
        Wait(30)
        T.equal(started, 1)
      end,
      clients = {
        function()
          local results, gone = T.ask(ASK, 1, 2, 3), NetError.E_DISCONNECTED
          Wait(1)
          Disconnect()
          T.equal(results, {})
          T.equal({ Client.Network:SendMessage(ASK, {}) }, { false, gone })
          T.equal(codeAtOnce(ASK, {}), gone)
          Wait(30)
          T.equal(results, { "1:" .. gone, "2:" .. gone, "3:" .. gone })
        end,
      },
    },
    {
      "with unknownKeys set to warn, extra keys are logged once and the rest is sent",
      settings = '{ "unknownKeys": "warn" }',
      server = function()
        T.handle(ASK, function(_, message, reply)
          reply(message.n)
        end)
      end,
      clients = {
        function()
          for n = 1, 3 do
            T.equal(Client.Network:Request(ASK, { n = n, cached = true }), n)
          end
          T.logged("cached", 1)
          T.raises(function()
            Client.Network:SendMessage(ASK, { n = "1" })
          end, "Note.n")
        end,
      },
    },
  }
end
