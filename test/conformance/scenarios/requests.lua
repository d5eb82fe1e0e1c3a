local T = require("harness")

local ASK, OTHER, ANSWER, RAW = 1, 2, 3, 6

describe("requests", function()
  local function echo(_, message, reply)
    reply(0, ANSWER, message)
  end

  it("a handler gets its scope and the message, and the callback gets the code and the reply", function()
    T.play({
      server = function()
        local scope = { bonus = 40 }
        function scope:OnAsk(uid, message, reply, replyId)
          assert.exactly({ "integer", "integer", 1 }, { T.math.type(uid), T.math.type(replyId), replyId })
          assert.is_true(reply(7, MessageEnum.E_ANSWER, { n = message.n + self.bonus }))
        end
        assert.is_true(DS.Network:RegisterMessage(MessageEnum.E_ASK, scope, scope.OnAsk))
        assert.exactly({ 0, "Note", 0 }, { MessageEnum.E_NONE, MessageName[ASK], MessageError.E_SUCCESS })
      end,
      clients = {
        function()
          local calls = {}
          local sent = Client.Network:SendMessage(MessageEnum.E_ASK, { n = 2 }, function(errorCode, reply)
            calls[#calls + 1] = { errorCode, reply.n }
          end)
          assert.exactly({ true, {} }, { sent, calls })
          Wait(30)
          assert.exactly({ { 7, 42 } }, calls)
        end,
      },
    })
  end)

  it("the reply is nil only when it has no body, and 0 is a real value", function()
    T.play({
      server = function()
        T.handle(ASK, function(_, _, reply)
          reply(0)
        end)
        T.handle(OTHER, echo)
      end,
      clients = {
        function()
          assert.exactly({ 0, n = 2 }, T.table.pack(Client.Network:Request(ASK, {})))
          local zeros = { n = 0, text = "", blob = "", notes = {}, big = 0, mood = "CALM" }
          assert.exactly({ 0, zeros }, { Client.Network:Request(OTHER, {}) })
          assert.exactly({ 0, zeros }, { Client.Network:Request(OTHER) })
        end,
      },
    })
  end)

  it("without a callback the reply id is 0, nothing waits, and reply does nothing", function()
    T.play({
      server = function()
        local seen = {}
        T.handle(ASK, function(uid, message, reply, replyId)
          seen[#seen + 1] = { message.n, replyId }
          if message.n == 1 then
            reply(0, ANSWER, {})
            reply(0, ANSWER, {})
            DS.Network:ReplyMessage(uid, replyId, 0)
          end
        end)
        Wait(30)
        assert.exactly({ { 1, 0 }, { 2, 0 }, { 3, 0 } }, seen)
      end,
      clients = {
        function()
          for n = 1, 3 do
            assert.is_true(Client.Network:SendMessage(ASK, { n = n }))
          end
          Wait(30)
        end,
      },
    })
  end)

  it("bytes, text, 64 bits and raw messages come back as they went", function()
    T.play({
      server = function()
        T.handle(ASK, echo)
        T.handle(RAW, function(_, bytes, reply)
          reply(0, RAW, bytes:reverse())
        end)
      end,
      clients = {
        function()
          local image = "\137PNG\r\n\26\n\0\0\255\254"
          local _, reply = Client.Network:Request(ASK, { blob = image, text = "潮汐 🌊", big = -1 })
          local big = _VERSION == "Lua 5.1" and "18446744073709551615" or -1
          assert.exactly({ image, "潮汐 🌊", big }, { reply.blob, reply.text, reply.big })
          assert.exactly({ 0, "\255b\0a" }, { Client.Network:Request(RAW, "a\0b\255") })
          assert.exactly({ 0, "" }, { Client.Network:Request(RAW, "") })
        end,
      },
    })
  end)

  it("each player has a UID of its own, and a reply reaches only its asker", function()
    T.play({
      server = function()
        local waiting = {}
        T.handle(ASK, function(uid, message, _, replyId)
          waiting[message.n] = { uid = uid, replyId = replyId }
        end)
        Wait(2)
        assert.exactly({ true, waiting[2].replyId }, { waiting[1].uid ~= waiting[2].uid, waiting[1].replyId })
        DS.Network:ReplyMessage(waiting[2].uid, waiting[2].replyId, 0, ANSWER, { n = 20 })
        DS.Network:ReplyMessage(waiting[1].uid, waiting[1].replyId, 0, ANSWER, { n = 10 })
      end,
      clients = {
        function()
          assert.exactly(10, select(2, Client.Network:Request(ASK, { n = 1 })).n)
        end,
        function()
          assert.exactly(20, select(2, Client.Network:Request(ASK, { n = 2 })).n)
        end,
      },
    })
  end)

  it("an older client skips what it does not know and plays on", function()
    T.play({
      server = function()
        T.handle(ASK, function(uid, message, reply)
          DS.Network:SendMessage(uid, MessageEnum.E_NEWER, {})
          reply(
            0,
            ANSWER,
            { n = message.n, added = "later", mood = message.n == 1 and "NEW" or message.mood }
          )
          assert.exactly(message.n == 1 and "CALM" or "NEW", message.mood)
        end)
      end,
      clients = {
        function()
          local _, reply = Client.Network:Request(ASK, { n = 1 })
          assert.exactly({ 1, 2 }, { reply.n, reply.mood, reply.added })
          reply.n = 2
          assert.exactly(2, select(2, Client.Network:Request(ASK, reply)).mood)
          T.logged("unknown id 9", 1)
        end,
      },
    })
  end)

  it("the DS keeps the first handler for an id, until it is unregistered", function()
    T.play({
      server = function()
        local first, second = { code = 1 }, { code = 2 }
        local function answer(self, _, _, reply)
          reply(self.code)
        end
        DS.Network:RegisterMessage(ASK, first, answer)
        local place = T.lineAbove()
        assert.is_false(DS.Network:RegisterMessage(ASK, second, answer))
        T.logged("registered at " .. place)
        DS.Network:RegisterMessage(OTHER, first, answer)
        Wait(2)
        DS.Network:UnRegisterMessage(ASK)
        assert.is_true(DS.Network:RegisterMessage(ASK, second, answer))
        DS.Network:UnRegisterWithScope(first)
        Wait(2)
        T.logged("has no handler")
      end,
      clients = {
        function()
          assert.exactly({ 1, 1 }, { (Client.Network:Request(ASK)), (Client.Network:Request(OTHER)) })
          Wait(1.5)
          assert.exactly(
            { 2, NetError.E_NO_HANDLER },
            { (Client.Network:Request(ASK)), (Client.Network:Request(OTHER)) }
          )
        end,
      },
    })
  end)

  it("a mistake in a call is an error at the calling line, and nothing is sent", function()
    T.play({
      server = function()
        T.raises(function()
          DS.Network:RegisterMessage(MessageEnum.E_ASKK, T, echo)
        end, "MessageEnum")
        T.raises(function()
          DS.Network:RegisterMessage(ASK, T, T.missing)
        end, "the handler must be a function")
        T.raises(function()
          DS.Network:RegisterMessage(ASK, T, echo, { concurrent = true })
        end, "no option concurrent")
        T.raises(function()
          DS.Network:BroadcastMessage(ANSWER, { notes = { {}, { n = 3.5 } } })
        end, "Note.notes[2].n")
        T.raises(function()
          DS.Network:SendMessage(nil, ANSWER, {})
        end, "UID")
        T.handle(ASK, function(_, message, reply)
          assert.exactly(3, message.n)
          T.raises(function()
            reply(MessageError.E_MISSPELLED)
          end, "MessageError")
          T.raises(function()
            reply(0, MessageEnum.E_MISSPELLED, {})
          end, "MessageEnum")
          T.raises(function()
            reply(0, ANSWER, { txet = "" })
          end, 'did you mean "text"?')
          T.raises(function()
            reply(0, { n = 1 })
          end, "expected a message id")
          T.raises(function()
            reply(0, 99)
          end, "99 is not the id")
          reply(5)
        end)
      end,
      clients = {
        function()
          T.raises(function()
            Client.Network:SendMessage(ASK, { n = 0x80000000 }, error)
          end, "Note.n: expected an integer")
          T.raises(function()
            Client.Network:SendMessage(99, {})
          end, "99 is not the id")
          T.raises(function()
            Client.Network:SendMessage(ASK, {}, "callback")
          end, "the callback must be a function")
          T.raises(function()
            Client.Network:Request(RAW, {})
          end, T.canWaitInPcall and "bytes" or "'pcall'")
          assert.exactly(5, Client.Network:Request(ASK, { n = 3.0 }))
          Wait(30)
        end,
      },
    })
  end)
end)
