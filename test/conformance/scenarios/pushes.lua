local T = require("harness")

local ASK, NEWS, MORE_NEWS = 1, 4, 5

describe("pushes", function()
  -- Pushes a request's number back before answering it.
  local function pushBack()
    T.handle(ASK, function(uid, message, reply)
      DS.Network:SendMessage(uid, NEWS, message)
      DS.Network:SendMessage(uid, MORE_NEWS, message)
      reply(0)
    end)
  end

  local function listener(calls, name, andThen)
    local scope = {}
    function scope:OnNews(message)
      calls[#calls + 1] = name .. message.n
      return andThen and andThen(self)
    end
    assert.is_true(Client.Network:RegisterMessage(NEWS, scope, scope.OnNews))
    return scope
  end

  it("a push goes to one player or to all, also to one that has never sent anything", function()
    T.play({
      server = function()
        T.handle(ASK, function(uid, _, reply)
          assert.is_true(DS.Network:BroadcastMessage(NEWS, { n = 1 }))
          assert.is_true(DS.Network:SendMessage(uid, NEWS, { n = 2 }))
          DS.Network:BroadcastMessage(NEWS)
          assert.is_true(DS.Network:MulticastMessage({ uid, uid, -1 }, NEWS, { n = 3 }))
          reply(0)
        end)
      end,
      clients = {
        function()
          local heard = T.listen(NEWS)
          Client.Network:Request(ASK)
          assert.exactly({ 1, 2, 0, 3 }, heard)
        end,
        function()
          local heard = T.listen(NEWS)
          Wait(1)
          assert.exactly({ 1, 0 }, heard)
        end,
      },
    })
  end)

  it("unreliable pushes reach the same listeners, at most once each, and hold up no reliable one", function()
    T.play({
      server = function()
        T.handle(ASK, function(uid, _, reply)
          for n = 1, 50 do
            assert.is_true(DS.Network:SendMessage(uid, NEWS, { n = n }, true))
            assert.is_true(DS.Network:BroadcastMessage(NEWS, { n = n + 50 }, true))
            DS.Network:SendMessage(uid, MORE_NEWS, { n = n }, false)
          end
          reply(0)
        end)
      end,
      clients = {
        function()
          local unreliable, reliable = T.listen(NEWS), T.listen(MORE_NEWS)
          T.ask(ASK, 0)
          Wait(0.15)
          for n = 1, 50 do
            assert.exactly(n, reliable[n])
          end
          Wait(2)
          table.sort(unreliable)
          for index = 2, #unreliable do
            assert.is_true(unreliable[index] > unreliable[index - 1])
          end
          assert.is_true(#unreliable > 25)
        end,
      },
    })
  end)

  it("a broadcast reads its message once", function()
    T.play({
      server = function()
        Wait(2)
        local reads = 0
        local message = setmetatable({}, {
          __index = function(_, name)
            reads = reads + (name == "n" and 1 or 0)
            return name == "n" and 7 or nil
          end,
        })
        DS.Network:BroadcastMessage(NEWS, message)
        assert.exactly(1, reads)
      end,
      clients = {
        function()
          local heard = T.listen(NEWS)
          Wait(2)
          assert.exactly({ 7 }, heard)
        end,
        function()
          local heard = T.listen(NEWS)
          Wait(2)
          assert.exactly({ 7 }, heard)
        end,
      },
    })
  end)

  it("listeners run in order of registration, one for each scope", function()
    T.play({
      server = pushBack,
      clients = {
        function()
          local calls, scope = {}, {}
          local a, b = listener(calls, "a"), listener(calls, "b")
          listener(calls, "c")
          Client.Network:RegisterMessage(MORE_NEWS, scope, a.OnNews)
          local place = T.lineAbove()
          assert.is_false(Client.Network:RegisterMessage(MORE_NEWS, scope, b.OnNews))
          T.logged("registered at " .. place)
          Client.Network:RegisterMessage(NEWS, scope, a.OnNews)
          Client.Network:Request(ASK, { n = 1 })
          Client.Network:UnRegisterWithScope(scope)
          Client.Network:UnRegisterMessage(NEWS, b)
          Client.Network:Request(ASK, { n = 2 })
          Client.Network:UnRegisterMessage(NEWS, a)
          assert.is_true(Client.Network:RegisterMessage(NEWS, a, a.OnNews))
          Client.Network:Request(ASK, { n = 3 })
          assert.exactly("a1 b1 c1 a1 a1 a2 c2 c3 a3", table.concat(calls, " "))
        end,
      },
    })
  end)

  it("a listener that throws, waits, registers or unregisters does not disturb the rest", function()
    T.play({
      server = pushBack,
      clients = {
        function()
          local calls, victims = {}, {}
          victims[1] = listener(calls, "a", function()
            error("in a listener")
          end)
          listener(calls, "b", function(self)
            Client.Network:UnRegisterWithScope(self)
            for _, victim in ipairs(victims) do
              Client.Network:UnRegisterMessage(NEWS, victim)
            end
            listener(calls, "e")
            Wait(5)
          end)
          victims[2] = listener(calls, "c")
          listener(calls, "d")
          Client.Network:Request(ASK, { n = 1 })
          Client.Network:Request(ASK, { n = 2 })
          assert.exactly("a1 b1 d1 d2 e2", table.concat(calls, " "))
          T.logged("in a listener")
        end,
      },
    })
  end)
end)
