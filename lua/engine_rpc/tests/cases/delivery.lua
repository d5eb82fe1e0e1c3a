-- Every RPC here is delivered inside the call that sent it.

local T, test = ...

local function inOneStateAndTwo(case)
  local both = T.start(T.state(), "DS", "Client")
  case(both, T.join(both, 7, both))
  local server = T.start(T.state(), "DS")
  case(server, T.join(server, 7))
end

test("a callback never runs inside SendMessage, and pushes keep their place among replies", function()
  inOneStateAndTwo(function(server, client)
    T.handle(server, function(uid, _, reply)
      server.DS.Network:SendMessage(uid, T.NEWS, { n = 1 })
      reply(0, T.ANSWER, { n = 2 })
    end)
    local heard = T.listen(client)
    client.Client.Network:SendMessage(T.ASK, {}, function(_, reply)
      heard[#heard + 1] = reply.n
    end)
    server.DS.Network:SendMessage(7, T.NEWS, { n = 3 }, true)
    T.equal(heard, {})
    T.tick()
    T.equal(heard, { 1, 2, 3 })
  end)
end)

test("a long chain of requests takes a frame each, and no stack", function()
  inOneStateAndTwo(function(server, client)
    T.handle(server, function(_, message, reply)
      reply(0, T.ANSWER, { n = message.n + 1 })
    end)
    local count = 0
    client.Async(function()
      while count < 2000 do
        count = select(2, client.Client.Network:Request(T.ASK, { n = count })).n
      end
    end)
    T.tick(1000)
    T.equal(count, 1000)
    T.tick(1000)
    local queued = T.ask(client, 2000)
    T.tick(2000)
    T.equal({ count, #queued, queued[2000] }, { 2000, 2000, 2001 })
  end)
end)

test("a listener and a handler that answer each other for ever let each frame end", function()
  inOneStateAndTwo(function(server, client)
    local count = 0
    T.handle(server, function(uid)
      count = count + 1
      server.DS.Network:SendMessage(uid, T.NEWS)
    end)
    client.Client.Network:RegisterMessage(T.NEWS, T, function()
      client.Client.Network:SendMessage(T.ASK)
    end)
    server.DS.Network:SendMessage(7, T.NEWS)
    T.tick(500)
    T.equal(count, 500)
  end)
end)

test("no handler starts inside another, nor inside a Tick that a handler calls", function()
  inOneStateAndTwo(function(server, client)
    local steps = {}
    T.handle(server, function(_, message)
      steps[#steps + 1] = message.n
      if message.n == 1 then
        client.Client.Network:SendMessage(T.ASK, { n = 2 })
        T.tick()
      end
      steps[#steps + 1] = -message.n
    end)
    client.Client.Network:SendMessage(T.ASK, { n = 1 })
    T.tick()
    T.equal(steps, { 1, -1, 2, -2 })
  end)
end)

test("bytes may be nil or empty, and pass by length", function()
  inOneStateAndTwo(function(server, client)
    local seen = {}
    T.handle(server, function(_, message, reply)
      reply(0, T.ANSWER, message)
    end)
    server.DS.Network:RegisterMessage(T.RAW, T, function(_, _, bytes, reply)
      reply(0, T.RAW, bytes)
    end)
    client.Async(function()
      for _, sent in ipairs({ { T.ASK }, { T.ASK, { data = "\0\255\0" } }, { T.RAW, "" }, { T.RAW, "\0" } }) do
        seen[#seen + 1] = select(2, client.Client.Network:Request(sent[1], sent[2]))
      end
    end)
    T.tick(4)
    T.equal(seen, { { n = 0, data = "" }, { n = 0, data = "\0\255\0" }, "", "\0" })
  end)
end)

test(
  "the component gets integers where a script wrote floats, and id 0 for a reply without a body",
  function()
    local server, replyId = T.start(T.state(), "DS"), nil
    local component, sent = T.recorder(7.0)
    local Network = server.DS.Network
    Network:Attach(component)
    T.handle(server, function(uid, _, _, given)
      T.equal(uid, 7)
      replyId = given
    end)
    Network:ReceiveMessage(7.0, 1.0, 2147483647.0)
    Network:ReplyMessage(7.0, replyId, 5.0, 2.0, { n = 1.0 })
    Network:ReceiveMessage(7, 1, 1)
    T.raises("int32", Network.ReplyMessage, Network, 7, 1, 2 ^ 31)
    Network:ReplyMessage(7, 1, -2 ^ 31, T.ANSWER)
    Network:SendMessage(7.0, 3.0, nil, 1)
    Network:BroadcastMessage(3.0)
    T.equal(
      sent,
      { { 2, 2147483647, 5, "\8\1" }, { 0, 1, -2147483648, "" }, { 3, true, "" }, { 3, false, "" } }
    )

    local client = T.join(server, 8)
    T.equal(client.Client.Network:SendMessage(4.0, "x"), true)
    T.logged("it has no handler")
  end
)

test("one request is on the way at a time, unless maxInFlight says otherwise", function()
  for build, expected in pairs({ default = 1, tight = 3 }) do
    local client, sent = T.start(T.state(build), "Client"), 0
    client.Client.Network:Attach({
      C2S_ReqMessageWithBytes = function()
        sent = sent + 1
      end,
    })
    T.ask(client, 4)
    T.equal(sent, expected)
    client.Client.Network:RspMessage(0, 1, 0)
    T.equal(sent, expected + 1)
  end
end)

test("a message over limits.rpcBytes fails alone, in either direction", function()
  for build, most in pairs({ default = 60000, tight = 100 }) do
    local server = T.start(T.state(build), "DS")
    local client, near = T.join(server, 7, T.start(T.state(build), "Client"))
    local fits, over, codes = ("x"):rep(most), ("x"):rep(most + 1), {}
    server.DS.Network:RegisterMessage(T.RAW, T, function(_, _, bytes, reply)
      reply(0, T.RAW, bytes == "more" and over or bytes)
    end)
    client.Async(function()
      for index, bytes in ipairs({ over, "more", fits }) do
        codes[index] = client.Client.Network:Request(T.RAW, bytes)
      end
    end)
    T.tick(3)
    T.equal(codes, { T.TOO_LARGE, T.TOO_LARGE, 0 })
    T.equal({ server.DS.Network:SendMessage(7, T.RAW, over) }, { false, T.TOO_LARGE })
    T.equal({ server.DS.Network:BroadcastMessage(T.RAW, over, true) }, { false, T.TOO_LARGE })
    T.logged("was not sent", 4)
    near:C2S_ReqMessageWithBytes(T.RAW, 0, over)
    T.logged("larger than the limit of " .. most)
  end
end)
