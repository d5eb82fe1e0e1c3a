local T, test = ...

T.stopJit()

local function garbageOfIdleFrames()
  collectgarbage()
  collectgarbage("stop")
  -- A collection shrinks the stack, which the next frames grow again.
  T.tick(1000, 1)
  local before = collectgarbage("count")
  T.tick(1000, 1)
  local bytes = (collectgarbage("count") - before) * 1024
  collectgarbage("restart")
  return math.floor(bytes)
end

test("an idle frame allocates nothing, whatever is attached or waiting", function()
  local server = T.start(T.state(), "DS", "Client")
  T.equal(garbageOfIdleFrames(), 0)
  T.handle(server, function() end)
  server.Timer.After(100, print)
  T.join(server, 7)
  T.ask(T.join(server, 7, server), 3)
  T.ask(T.join(server, 8), 3)
  T.ask(T.join(server, 0), 3)
  T.tick()
  -- In these frames the DS answers one probe of each of the four clients. An answer takes two short strings.
  assert(garbageOfIdleFrames() <= 4 * 67)
end)

local function instructionsAmong(players)
  local server = T.server()
  local Network, component = server.DS.Network, T.recorder(1)
  Network:Attach(component)
  for uid = 2, players do
    Network:Attach((T.recorder(uid)))
    Network:Attach((T.recorder(0)))
  end
  local count = 0
  debug.sethook(function()
    count = count + 1
  end, "", 1)
  Network:ReceiveMessage(1, T.ASK, 0, "")
  Network:ReceiveMessage(1, T.ASK, 0, "", component)
  Network:SendMessage(1, T.NEWS)
  debug.sethook()
  return count
end

test("a message costs as many instructions among 2,000 players as among 10", function()
  T.equal(instructionsAmong(2000), instructionsAmong(10))
end)

test("a player who has left is not kept", function()
  local server, weak = T.server(), setmetatable({}, { __mode = "v" })
  for uid = 0, 1 do
    local component = T.recorder(uid)
    weak[uid] = component
    server.DS.Network:Attach(component)
    server.DS.Network:ReceiveMessage(uid, T.ASK, 1, "", component)
    server.DS.Network:BroadcastMessage(T.NEWS)
    server.DS.Network:Detach(component)
  end
  T.tick()
  T.logged("got no UID")
  collectgarbage()
  T.equal(weak, {})
end)
