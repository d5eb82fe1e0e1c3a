local T, test = ...

-- The DS's answer to a probe: its number, and the time as a double.
local function answer(number, time)
  if string.pack then
    return string.pack("<Bd", number, time)
  end
  local fraction, exponent = math.frexp(time)
  local bytes, rest = {}, time == 0 and 0 or (fraction * 2 - 1) * 2 ^ 52
  for index = 1, 6 do
    bytes[index], rest = rest % 256, math.floor(rest / 256)
  end
  local top = time == 0 and 0 or (exponent + 1022) * 16 + rest
  return string.char(number, T.table.unpack(bytes)) .. string.char(top % 256, math.floor(top / 256))
end

local CLOCK = -2

test("a DS that never answers is soon left alone, and nothing is logged, even if its RPC raises", function()
  local client, probes = T.start(T.state(), "Client"), 0
  client.Client.Network:Attach({
    C2S_ReqMessageWithBytes = function(_, id, replyId)
      probes = probes + (id == CLOCK and replyId == 0 and 1 or 1000)
      error("no such message")
    end,
  })
  T.tick(3600, 1000)
  T.equal({ probes, client.Clock:IsReady(), client.Clock:ErrorBound() }, { 17, false, math.huge })
end)

test(
  "the DS answers at the next tick, also a component without a UID, and ignores what is no probe",
  function()
    local server = T.server()
    local component, sent = T.recorder(0)
    server.DS.Network:Attach(component)
    for _, body in ipairs({ "", "\255", ("\255"):rep(100000), "\5" }) do
      server.DS.Network:ReceiveMessage(0, CLOCK, 0, body, component)
      T.equal(sent, {})
      T.tick()
    end
    T.equal(sent, { { CLOCK, true, answer(5, server.Clock:Now()) } })
  end
)

test("the bound holds when the two ends tick at different rates", function()
  local server, client = T.state(), T.state()
  local ds, near = server.require("Tidewire"), client.require("Tidewire")
  ds.StartDS({
    UnixTime = function()
      return 5000
    end,
  })
  near.StartClient()
  T.join(server, 7, client)
  local checked = 0
  for now = 0, 60000 do
    if now % 33 == 0 then
      ds.Tick(now)
    end
    if now % 7 == 0 then
      near.Tick(now + 999)
      if near.Clock:IsReady() then
        assert(math.abs(near.Clock:Now() - (5000 + now)) <= near.Clock:ErrorBound() * 1000)
        checked = checked + 1
      end
    end
  end
  T.equal({ checked > 8000, near.Clock:ErrorBound() < 0.03 }, { true, true })
end)

test("without os the DS's time starts at 0, and a process with both sides has its server's time", function()
  local server = T.state()
  server.os = nil
  T.start(server, "DS", "Client")
  local player = T.start(T.state(), "DS", "Client")
  T.join(server, 7, server)
  local near, far = T.component(player), T.component(server)
  T.wire(near, far)
  far:ReceiveBeginPlay()
  near:ReceiveBeginPlay()
  T.equal(player.Clock:IsReady(), false)
  T.tick(300)
  T.equal({ server.Clock:Now(), server.Clock:ErrorBound() }, { 3000, 0 })
  T.equal({ player.Clock:IsReady(), math.abs(player.Clock:Now() - 3000) <= 10 }, { true, true })
end)

test("a client's probes allocate nothing", function()
  T.stopJit()
  local client, ticks, answers = T.start(T.state(), "Client"), 0, {}
  for second = 0, 400 do
    answers[second] = {}
    for number = 0, 127 do
      answers[second][string.char(number)] = answer(number, second * 1000)
    end
  end
  local Network = client.Client.Network
  Network:Attach({
    C2S_ReqMessageWithBytes = function(_, _, _, probe)
      Network:NtfMessage(CLOCK, answers[ticks][probe])
    end,
  })
  local function pass(seconds)
    for _ = 1, seconds do
      ticks = ticks + 1
      T.tick(1, 1000)
    end
  end
  pass(10)
  collectgarbage("stop")
  pass(2)
  local before = collectgarbage("count")
  pass(380)
  local garbage = collectgarbage("count") - before
  T.equal({ garbage, client.Clock:IsReady() }, { 0.0, true })
end)
