local ASK, NEWS, MORE_NEWS = 1, 4, 5

return function(T)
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
    T.equal(Client.Network:RegisterMessage(NEWS, scope, scope.OnNews), true)
    return scope
  end

  return {
    {
      "a push goes to one player or to all, also to one that has never sent anything",
      server = function()
        T.handle(ASK, function(uid, _, reply)
          T.equal(DS.Network:BroadcastMessage(NEWS, { n = 1 }), true)
          T.equal(DS.Network:SendMessage(uid, NEWS, { n = 2 }), true)
          DS.Network:BroadcastMessage(NEWS)
          T.equal(DS.Network:MulticastMessage({ uid, uid, -1 }, NEWS, { n = 3 }), true)
          reply(0)
        end)
      end,
      clients = {
        function()
          local heard = T.listen(NEWS)
          Client.Network:Request(ASK)
          T.equal(heard, { 1, 2, 0, 3 })
        end,
        function()
          local heard = T.listen(NEWS)
          Wait(1)
          T.equal(heard, { 1, 0 })
        end,
      },
    },
    {
      "unreliable pushes reach the same listeners, at most once each, and hold up no reliable one",
      server = function()
        T.handle(ASK, function(uid, _, reply)
          for n = 1, 50 do
            T.equal(DS.Network:SendMessage(uid, NEWS, { n = n }, true), true)
            T.equal(DS.Network:BroadcastMessage(NEWS, { n = n + 50 }, true), true)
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
            T.equal(reliable[n], n)
          end
          Wait(2)
          table.sort(unreliable)
          for index = 2, #unreliable do
            T.equal(unreliable[index] > unreliable[index - 1], true)
          end
          T.equal(#unreliable > 25, true)
        end,
      },
    },
    {
      "a broadcast reads its message once",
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
        T.equal(reads, 1)
      end,
      clients = {
        function()
          local heard = T.listen(NEWS)
          Wait(2)
          T.equal(heard, { 7 })
        end,
        function()
          local heard = T.listen(NEWS)
          Wait(2)
          T.equal(heard, { 7 })
        end,
      },
    },
    {
      "listeners run in order of registration, one for each scope",
      server = pushBack,
      clients = {
        function()
          local calls, scope = {}, {}
          local a, b = listener(calls, "a"), listener(calls, "b")
          listener(calls, "c")
          Client.Network:RegisterMessage(MORE_NEWS, scope, a.OnNews)
          local place = T.lineAbove()
          T.equal(Client.Network:RegisterMessage(MORE_NEWS, scope, b.OnNews), false)
          T.logged("registered at " .. place)
          Client.Network:RegisterMessage(NEWS, scope, a.OnNews)
          Client.Network:Request(ASK, { n = 1 })
          Client.Network:UnRegisterWithScope(scope)
          Client.Network:UnRegisterMessage(NEWS, b)
          Client.Network:Request(ASK, { n = 2 })
          Client.Network:UnRegisterMessage(NEWS, a)
          T.equal(Client.Network:RegisterMessage(NEWS, a, a.OnNews), true)
          Client.Network:Request(ASK, { n = 3 })
          T.equal(table.concat(calls, " "), "a1 b1 c1 a1 a1 a2 c2 c3 a3")
        end,
      },
    },
    {
      "a listener that throws, waits, registers or unregisters does not disturb the rest",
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
          T.equal(table.concat(calls, " "), "a1 b1 d1 d2 e2")
          T.logged("in a listener")
        end,
      },
    },
  }
end
