local T, test = ...

local RELIABLE_BUFFER = 256

-- Makes a component's reliable RPCs wait until `link.deliver()`, and counts their bunches as Unreal would.
local function buffer(component, names)
  local link = { waiting = {}, bunches = 0, peak = 0 }
  for _, name in ipairs(names) do
    local rpc = component[name]
    component[name] = function(...)
      local arguments = T.table.pack(...)
      if arguments[3] == true then
        return rpc(...)
      end
      link.bunches = link.bunches + 1 + math.floor(#arguments[arguments.n] / 1000)
      link.peak = math.max(link.peak, link.bunches)
      table.insert(link.waiting, function()
        rpc(T.table.unpack(arguments, 1, arguments.n))
      end)
    end
  end
  function link.deliver()
    local waiting = link.waiting
    link.waiting, link.bunches = {}, 0
    for _, rpc in ipairs(waiting) do
      rpc()
    end
  end
  return link
end

-- Returns a client, the two directions of its connection, and a function that plays round trips of 100 ms.
local function connect(server)
  local client, near, far = T.join(server, 7)
  local down = buffer(far, { "S2C_NtfMessageWithBytes", "S2C_RspMessageWithBytes" })
  local up = buffer(near, { "C2S_ReqMessageWithBytes" })
  local function play(roundTrips)
    for _ = 1, roundTrips do
      T.tick(5)
      down.deliver()
      T.tick(5)
      up.deliver()
    end
  end
  play(4)
  return client, down, up, play
end

local function count(last)
  local numbers = {}
  for n = 1, last do
    numbers[n] = n
  end
  return numbers
end

test(
  "a burst of pushes fits the reliable buffer, also while the client stalls, and a reply keeps its place",
  function()
    local server = T.server()
    local client, down, up, play = connect(server)
    local heard, heardAtReply = T.listen(client), nil
    client.Client.Network:SendMessage(T.ASK, {}, function()
      heardAtReply = #heard
    end)
    for n = 1, 1000 do
      T.equal(
        server.DS.Network:SendMessage(7, T.NEWS, { n = n, data = n % 100 == 0 and ("x"):rep(50000) or nil }),
        true
      )
    end
    up.deliver()
    T.wait(3)
    play(40)
    T.equal({ heard, heardAtReply }, { count(1000), 1000 })
    assert(down.peak < RELIABLE_BUFFER * 0.6, down.peak)
  end
)

test("so does a burst of messages from the client", function()
  local server, heard = T.start(T.state(), "DS"), {}
  T.handle(server, function(_, message)
    heard[#heard + 1] = message.n
  end)
  local client, _, up, play = connect(server)
  for n = 1, 1000 do
    client.Client.Network:SendMessage(T.ASK, { n = n })
  end
  T.wait(3)
  play(30)
  T.equal(heard, count(1000))
  assert(up.peak < RELIABLE_BUFFER * 0.6, up.peak)
end)

test("a team's own client gets pushes at a fixed rate, and no marks", function()
  local server, component, sent = T.server(), T.recorder(7)
  server.DS.Network:Attach(component)
  for n = 1, 600 do
    server.DS.Network:BroadcastMessage(T.NEWS, { n = n })
  end
  T.equal(#sent, 128)
  T.wait(0.5)
  assert(#sent > 200 and #sent < RELIABLE_BUFFER, #sent)
  T.wait(2)
  T.equal(#sent, 600)
end)

test("an engine without such a buffer can lift the window", function()
  local server, component, sent = T.state(), T.recorder(7)
  server.require("Tidewire").StartDS({ SendWindow = math.huge }):Attach(component)
  for _ = 1, 600 do
    server.DS.Network:BroadcastMessage(T.NEWS)
  end
  T.equal(#sent, 600)
end)

test("a mark that is lost is sent again", function()
  local server = T.server()
  local client, down, _, play = connect(server)
  local heard = T.listen(client)
  for n = 1, 200 do
    server.DS.Network:SendMessage(7, T.NEWS, { n = n })
  end
  T.tick()
  T.equal(#down.waiting, 129)
  down.waiting[129] = nil
  play(60)
  T.equal(heard, count(200))
end)

test("a push is refused when too many wait, and a detached component's pushes are dropped", function()
  local server, component, sent = T.server("tight"), T.recorder(7)
  server.DS.Network:Attach(component)
  for _ = 1, 132 do
    T.equal(server.DS.Network:SendMessage(7, T.NEWS), true)
  end
  T.equal({ server.DS.Network:SendMessage(7, T.NEWS) }, { false, T.QUEUE_FULL })
  server.DS.Network:BroadcastMessage(T.NEWS)
  T.logged("too many are waiting")
  server.DS.Network:Detach(component)
  T.wait(1)
  T.equal(#sent, 128)
end)

test("UnLua's global Class serves UnLua's scripts and ours", function()
  local env = T.state()
  local FILES = {
    ["Weapon.Base"] = "return Class()",
    ["Weapon.Rifle"] = 'return Class("Weapon.Base")',
    Npc = 'local Npc = Class("Npc") Npc.items = Class.Shared({}) return Npc',
    Guard = 'local Guard, Post = Class("Guard", require("Npc")), Class("Post") return { Guard:New(), Post:New() }',
  }
  local function search(name)
    return FILES[name] and T.load(FILES[name], "Content/Script/" .. name:gsub("%.", "/") .. ".lua", "t", env)
  end
  local requireLibrary = env.require
  env.package.searchers = { search }
  function env.require(name)
    env.package.loaded[name] = env.package.loaded[name] or (search(name) or requireLibrary)(name)
    return env.package.loaded[name]
  end
  -- UnLua sets the same function in both places.
  local function Class(parent)
    return { __index = rawget, __newindex = rawset, Super = parent and env.require(parent) }
  end
  env.Class, env.UnLua = Class, { Class = Class }
  T.start(env, "DS")

  T.equal(env.require("Weapon.Rifle").Super == env.require("Weapon.Base"), true)
  T.equal(env.require("Weapon.Base").__newindex, rawset)
  local guard, post = T.table.unpack(env.require("Guard"))
  T.equal({ guard:IsA(env.require("Npc")), post:IsA(env.require("Npc")) }, { true, false })
  T.equal(env.UnLua.Class, Class)
end)
