local T, test = ...

test("a send with no component fails at once, and its callback runs later", function()
  local client, server = T.start(T.state(), "Client"), T.server()
  local results = T.ask(client)
  T.equal({ client.Client.Network:SendMessage(T.ASK) }, { false, T.DISCONNECTED })
  T.equal({ server.DS.Network:SendMessage(7, T.NEWS) }, { false, T.DISCONNECTED })
  T.equal(results, {})
  T.tick()
  T.equal(results, { T.DISCONNECTED })
end)

test("a component that goes away on either end ends every waiting request, once", function()
  for _, side in ipairs({ "near", "far" }) do
    local server = T.start(T.state(), "DS")
    T.handle(server, function() end)
    local client, near, far = T.join(server, 7)
    local results = T.ask(client, 3)
    local leaving = side == "near" and near or far
    leaving:ReceiveEndPlay()
    leaving:ReceiveEndPlay()
    T.tick(3)
    T.equal(results, { T.DISCONNECTED, T.DISCONNECTED, T.DISCONNECTED })
    T.logged("its component is not attached", side == "far" and 2 or 0)
    far.S2C_RspMessageWithBytes = function() end
    far:ReceiveEndPlay()
    T.wait(20)
    T.equal(#results, 3)
  end
end)

test("a client's new component takes over, and the old one's end changes nothing", function()
  local server = T.server()
  local client, old = T.join(server, 7)
  old.C2S_ReqMessageWithBytes = function() end
  local lost = T.ask(client)
  T.join(server, 8, client)
  old:ReceiveEndPlay()
  local results = T.ask(client)
  T.tick()
  T.equal({ lost, results }, { { T.DISCONNECTED }, { 8 } })
end)

test("a push reaches a player whose UID has just been set, and who has never sent anything", function()
  local server = T.server()
  local client, _, far = T.join(server, nil)
  local other, _, otherFar = T.join(server, 0)
  local heard, otherHeard = T.listen(client), T.listen(other)
  T.equal({ server.DS.Network:SendMessage(0, T.NEWS) }, { false, T.DISCONNECTED })
  far.UID = 7
  server.DS.Network:SendMessage(7, T.NEWS, { n = 1 })
  otherFar.UID = 0x10000000000
  server.DS.Network:BroadcastMessage(T.NEWS, { n = 2 })
  T.equal({ heard, otherHeard }, { { 1, 2 }, { 2 } })
end)

test("messages wait in order for a UID that is nil or 0", function()
  local server, handled = T.start(T.state(), "DS"), {}
  T.handle(server, function(uid, message, reply)
    handled[#handled + 1] = uid .. ":" .. message.n
    reply(0)
  end)
  local first, _, firstFar = T.join(server, nil)
  local second, _, secondFar = T.join(server, 0)
  local results = { T.ask(first, 2), T.ask(second) }
  T.wait(5)
  T.equal(handled, {})
  secondFar.UID = 8
  second.Client.Network:SendMessage(T.ASK, { n = 9 })
  firstFar.UID = 7
  T.tick(3)
  T.equal({ handled, results }, { { "8:1", "8:9", "7:1", "7:2" }, { { 0, 0 }, { 0 } } })
end)

test("messages are refused when the UID never comes, the component goes, or too many wait", function()
  local server = T.server("tight")
  local patient, gone = T.join(server, 0), T.table.pack(T.join(server, 0))
  local results = { T.ask(patient), T.ask(gone[1]) }
  gone[3]:ReceiveEndPlay()
  T.wait(9.9)
  T.equal(results, { {}, { T.DISCONNECTED } })
  T.wait(0.1)
  T.equal(results[1], { T.DISCONNECTED })
  T.logged("got no UID", 2)

  for _ = 1, 4 do
    patient.Client.Network:SendMessage(T.ASK)
  end
  local refused = T.ask(patient)
  T.tick()
  T.equal(refused, { T.QUEUE_FULL })
  T.logged("too many are waiting")
end)

test("a changed UID is another player", function()
  local server = T.start(T.state(), "DS")
  T.handle(server, function() end)
  local client, _, far = T.join(server, 7)
  local waiting, heard = T.ask(client), T.listen(client)
  far.UID = 8
  T.equal(server.DS.Network:SendMessage(8, T.NEWS, { n = 1 }), true)
  T.equal({ server.DS.Network:SendMessage(7, T.NEWS) }, { false, T.DISCONNECTED })
  T.equal({ waiting, heard }, { { T.DISCONNECTED }, { 1 } })
end)

test("of two components with one UID the later is the player, for as long as it is there", function()
  local server = T.server()
  local old = T.join(server, 7)
  T.tick()
  local new, _, newFar = T.join(server, 7)
  local heard = { T.listen(old), T.listen(new) }
  server.DS.Network:SendMessage(7, T.NEWS, { n = 1 })
  server.DS.Network:BroadcastMessage(T.NEWS, { n = 2 })
  local results = { T.ask(old), T.ask(new) }
  T.tick()
  T.equal(results, { { T.DISCONNECTED }, { 7 } })
  T.logged("has been replaced")
  newFar:ReceiveEndPlay()
  server.DS.Network:SendMessage(7, T.NEWS, { n = 3 })
  T.equal(heard, { { 3 }, { 1, 2 } })
end)

test("the end of a replaced component leaves its successor alone, even in a crowd without UIDs", function()
  local server = T.server()
  local _, _, oldFar = T.join(server, 7)
  T.tick()
  local new, _, newFar = T.join(server, nil)
  for _ = 1, 20 do
    server.DS.Network:Attach((T.recorder()))
  end
  local heard = T.listen(new)
  newFar.UID = 7
  T.tick()
  server.DS.Network:SendMessage(7, T.NEWS, { n = 1 })
  oldFar:ReceiveEndPlay()
  server.DS.Network:SendMessage(7, T.NEWS, { n = 2 })
  T.equal(heard, { 1, 2 })
end)

test(
  "a component may be a userdata that raises for what it lacks, and for everything once destroyed",
  function()
    local env = T.start(T.server(), "Client")
    local fields, class, isDestroyed = {}, env.require("RPCComponent"), false
    local component = io.tmpfile()
    debug.setmetatable(component, {
      __newindex = fields,
      __index = function(_, name)
        return not isDestroyed and (fields[name] or class[name]) or error("no member " .. name)
      end,
    })
    T.wire(component, component)
    component:ReceiveBeginPlay()
    local results = T.ask(env)
    component.UID = 7
    T.tick()
    T.equal(results, { 7 })
    isDestroyed = true
    T.equal({ env.DS.Network:SendMessage(7, T.NEWS) }, { false, T.DISCONNECTED })
  end
)

test("an RPC that raises fails its own message and no other", function()
  local server = T.server()
  local client, near, far = T.join(server, 7)
  local heard = T.listen((T.join(server, 8)))
  local function broken()
    error("the channel is closed")
  end
  near.C2S_ReqMessageWithBytes, far.S2C_NtfMessageWithBytes = broken, broken
  T.equal({ client.Client.Network:SendMessage(T.ASK) }, { false, T.DISCONNECTED })
  T.equal({ server.DS.Network:SendMessage(7, T.NEWS) }, { false, T.DISCONNECTED })
  T.equal(server.DS.Network:BroadcastMessage(T.NEWS, { n = 1 }), true)
  local failed = T.ask(client, 2)
  T.tick(2)
  T.logged("the channel is closed", 5)
  T.wire(near, far)
  local results = T.ask(client)
  T.wait(20)
  T.equal({ failed, results, heard }, { { T.DISCONNECTED, T.DISCONNECTED }, { 7 }, { 1 } })
end)

test("a component may end play inside its own RPC", function()
  local server = T.server()
  local client, near, far = T.join(server, 7)
  local heard = T.listen((T.join(server, 8)))
  near.C2S_ReqMessageWithBytes, far.S2C_NtfMessageWithBytes = near.ReceiveEndPlay, far.ReceiveEndPlay
  server.DS.Network:BroadcastMessage(T.NEWS, { n = 1 })
  local results = T.ask(client, 2)
  T.wait(20)
  T.equal({ results, heard }, { { T.DISCONNECTED, T.DISCONNECTED }, { 1 } })
end)

test("with UnLua the module is its class, and the owner says which side a component is on", function()
  local env, class = T.server(), {}
  env.UnLua = {
    Class = function()
      return class
    end,
  }
  T.start(env, "Client")
  T.equal(env.require("RPCComponent") == class, true)
  local function spawn(uid, hasAuthority, isLocal)
    local component = T.component(env)
    component.UID = uid
    T.wire(component, component)
    function component.GetOwner()
      return {
        HasAuthority = function()
          return hasAuthority
        end,
        IsLocalController = function()
          return isLocal
        end,
      }
    end
    component:ReceiveBeginPlay()
  end
  spawn(1, true, true)
  spawn(2, true, false)
  local results = T.ask(env)
  T.tick()
  T.equal(results, { 1 })
  spawn(3, false, true)
  T.equal({ env.DS.Network:SendMessage(2, T.NEWS), (env.DS.Network:SendMessage(3, T.NEWS)) }, { true, false })
end)

test("a request that waited for its UID still gets its handler's whole time", function()
  local server = T.start(T.state(), "DS")
  server.DS.Network:RegisterMessage(T.ASK, {}, function(_, _, _, reply)
    server.Wait(8)
    reply(3)
  end, { WarnAfter = 9 })
  local client, _, far = T.join(server, nil)
  local results = T.ask(client)
  T.wait(8)
  far.UID = 7
  T.wait(9)
  T.equal(results, { 3 })
end)

test("a component that has been replaced on the client brings no pushes", function()
  local client, old = T.join(T.server(), 7)
  local heard = T.listen(client)
  client.Client.Network:Attach((T.recorder()))
  old:S2C_NtfMessageWithBytes_Lua(T.NEWS, "")
  T.equal(heard, {})
end)
