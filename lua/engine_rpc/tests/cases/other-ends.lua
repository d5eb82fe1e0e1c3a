-- A team's own Lua on one end, and its own protobuf library.

local T, test = ...

-- Their client: it knows the contract and nothing else.
local function theirClient(server, uid)
  local component, received = T.recorder(uid)
  server.DS.Network:Attach(component)
  return function(id, replyId, bytes)
    server.DS.Network:ReceiveMessage(component.UID, id, replyId, bytes)
  end,
    received,
    component
end

-- Our client, against their DS.
local function clientOf(onRequest)
  local client = T.start(T.state(), "Client")
  client.Client.Network:Attach({
    C2S_ReqMessageWithBytes = function(_, id, ...)
      if id > 0 then
        onRequest(client.Client.Network, id, ...)
      end
    end,
  })
  return client
end

test("their client gets our DS's answers, whatever its reply ids", function()
  local server = T.server()
  local send, received, component = theirClient(server, nil)
  send(T.ASK, 1)
  T.logged("from UID nil was refused")
  component.UID = 7
  for _, replyId in ipairs({ 1, 1, 0, -2147483648 }) do
    send(T.ASK, replyId, nil)
  end
  send(T.ASK, 2, "\255")
  T.logged("was refused")
  T.equal(received, {
    { T.ANSWER, 1, 0, "\8\7" },
    { T.ANSWER, 1, 0, "\8\7" },
    { T.ANSWER, -2147483648, 0, "\8\7" },
    { 0, 2, T.BAD_MESSAGE, "" },
  })
end)

test("their client gets the push -1 only from a slow handler with a longer Timeout", function()
  for timeout, expected in pairs({ [10] = {}, [30] = { { -1, false, "\1\176\234\1" } } }) do
    local server = T.start(T.state(), "DS")
    T.handle(server, function(_, message, reply)
      return message.n == 0 and reply(0)
    end, { Timeout = timeout })
    local send, received = theirClient(server, 7)
    send(T.ASK, 1)
    T.equal(table.remove(received), { 0, 1, 0, "" })
    send(T.ASK, 1, "\8\1")
    T.equal(received, expected)
  end
end)

test("their client may raise on the push -1, and still gets its answer", function()
  local server = T.start(T.state(), "DS")
  T.handle(server, function(_, _, reply)
    server.Wait(1)
    reply(0)
  end, { Timeout = 30 })
  local send, received, component = theirClient(server, 7)
  function component.S2C_NtfMessageWithBytes()
    error("no such message")
  end
  send(T.ASK, 1)
  T.wait(1)
  T.logged("no such message")
  T.equal(received, { { 0, 1, 0, "" } })
end)

test("their DS answers our client, even when no answer was wanted", function()
  local client = clientOf(function(Network, _, replyId, bytes)
    Network:NtfMessage(T.NEWS, nil)
    Network:RspMessage(replyId == 2 and 0 or T.ANSWER, replyId, replyId == 2 and 5 or 0, bytes)
  end)
  local heard, results = T.listen(client), T.ask(client, 3)
  client.Client.Network:SendMessage(T.ASK)
  T.tick(3)
  T.equal({ results, heard }, { { 1, 5, 3 }, { 0, 0, 0, 0 } })
end)

test("their DS may never answer", function()
  local client = clientOf(function() end)
  local results = T.ask(client, 2)
  T.wait(15.1)
  T.equal(results, { T.TIMEOUT, T.CANCELLED })
  T.logged("timed out")
end)

test("our component serves their Network, which has no Attach", function()
  local env, calls = T.state(), {}
  env.DS = { Network = {} }
  function env.DS.Network:ReceiveMessage(uid, id, replyId, bytes)
    calls[#calls + 1] = { uid, id, replyId, bytes }
  end
  local _, _, far = T.join(env, 7, T.start(env, "Client"))
  T.ask(env)
  far:ReceiveEndPlay()
  T.equal(calls, { { 7, T.ASK, 1, "\8\1" } })
end)

-- As lua-protobuf does, it takes a type's full name, skips unknown keys, and raises for what it cannot convert.
local function standInForLuaProtobuf()
  local pb = {}
  function pb.encode(name, message)
    assert(name == "demo.Note" and type(message) == "table")
    assert(type(message.n or 0) == "number", "bad argument #2 to 'encode' (number expected for field 'n')")
    local data = message.data and string.char(18, #message.data) .. message.data or ""
    return (message.n and string.char(8, message.n) or "") .. data
  end
  function pb.decode(name, bytes)
    assert(name == "demo.Note" and type(bytes) == "string")
    assert(bytes == "" or bytes:find("^\8.$"), "invalid varint value at offset 1")
    return { n = bytes:byte(2) or 0, data = "" }
  end
  return pb
end

local function startWithLuaProtobuf(side)
  local env, pb = T.state("tight"), standInForLuaProtobuf()
  env.require("Tidewire")["Start" .. side]({ Encode = pb.encode, Decode = pb.decode })
  return T.start(env)
end

test(
  "Encode and Decode on a client talk to our codec, under lua-protobuf's rules and our size limit",
  function()
    local client = T.join(T.server(), 7, startWithLuaProtobuf("Client"))
    local Network, results = client.Client.Network, T.ask(client)
    T.equal({ Network:SendMessage(T.ASK), Network:SendMessage(T.ASK, { extra = 1 }) }, { true, true })
    T.raises("expected for field 'n'", Network.SendMessage, Network, T.ASK, { n = {} })
    T.equal({ Network:SendMessage(T.ASK, { data = ("x"):rep(99) }) }, { false, T.TOO_LARGE })
    T.logged("was not sent")
    T.tick()
    Network:Attach({ C2S_ReqMessageWithBytes = function() end })
    local unreadable = T.ask(client)
    Network:RspMessage(T.ANSWER, 2, 0, "\8\255\255")
    T.logged("invalid varint")
    T.equal({ results, unreadable }, { { 7 }, { T.BAD_REPLY } })
  end
)

test("Encode and Decode on the DS leave raw messages alone, and refuse bad and large ones", function()
  local server = startWithLuaProtobuf("DS")
  for _, id in ipairs({ T.ASK, T.RAW }) do
    server.DS.Network:RegisterMessage(id, T, function(_, _, message, reply)
      reply(0, id, message == "\255" and message or { n = message.n + 1 })
    end)
  end
  local send, received = theirClient(server, 7)
  send(T.ASK, 1, nil)
  send(T.RAW, 2, "\255")
  send(T.ASK, 3, "\8\255\255")
  send(T.ASK, 4, ("\8\1"):rep(51))
  T.logged("was refused", 2)
  T.equal(received, {
    { T.ASK, 1, 0, "\8\1" },
    { T.RAW, 2, 0, "\255" },
    { 0, 3, T.BAD_MESSAGE, "" },
    { 0, 4, T.TOO_LARGE, "" },
  })
end)
