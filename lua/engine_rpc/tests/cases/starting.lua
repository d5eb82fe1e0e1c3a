local T, test = ...

local function keysOf(env)
  local keys = {}
  for key in next, env do
    keys[key] = true
  end
  return keys
end

local function added(before, env)
  local names = {}
  for key in next, env do
    names[#names + 1] = not before[key] and key or nil
  end
  table.sort(names)
  return names
end

local function roundTrip(env)
  T.handle(env, function(uid, _, reply)
    reply(0, T.ANSWER, { n = uid })
  end)
  local results = T.ask((T.join(env, 7, env)))
  T.tick()
  T.equal(results, { 7 })
end

test("loading sets no global, and starting sets only what Tidewire has as fields", function()
  local env = T.state()
  local before = keysOf(env)
  local Tidewire = env.require("Tidewire")
  env.require("RPCComponent")
  T.equal(added(before, env), {})
  T.equal(Tidewire.StartClient() == env.Client.Network, true)
  for _, name in ipairs(added(before, env)) do
    assert(env[name] == Tidewire[name], name)
  end
  T.equal(
    { env.DS, env.MessageEnum.E_ASK, env.MessageName[1], env.MessageError.E_NO_GOLD },
    { nil, 1, "Note", 5 }
  )
end)

test("starting runs none of the game's scripts, and needs no C module, file or clock", function()
  local env = T.state()
  env.io, env.os, env.load, env.loadfile, env.dofile = nil, nil, nil, nil, nil
  T.start(env, "DS", "Client")
  T.equal(keysOf(env.package.loaded), { Tidewire = true, TidewireProtocol = true })
  roundTrip(env)
end)

test("an engine's own globals stay, and ours are fields of Tidewire", function()
  local env, theirs = T.state(), {}
  for _, name in ipairs({
    "Class",
    "Log",
    "Timer",
    "Async",
    "Wait",
    "NetError",
    "MessageEnum",
    "Client",
    "DS",
  }) do
    theirs[name] = { own = name }
    env[name] = theirs[name]
  end
  T.start(env, "DS", "Client")
  for name, value in pairs(theirs) do
    assert(env[name] == value and value.own == name, name)
  end
  roundTrip(env)
  local Tidewire = env.require("Tidewire")
  Tidewire.Log.Warn("ours")
  T.logged("[tidewire] warn: ours")
  T.equal({ Tidewire.NetError.E_TIMEOUT, Tidewire.MessageEnum.E_ASK }, { T.TIMEOUT, T.ASK })
end)

test("a strict _G is neither tripped nor shadowed", function()
  local env, behind = T.state(), { Log = "theirs", Client = {} }
  setmetatable(env, {
    __index = function(_, name)
      return behind[name] or error("undeclared global " .. name)
    end,
    __newindex = function(_, name)
      error("new global " .. name)
    end,
  })
  roundTrip(T.start(env, "DS", "Client"))
  T.equal({ env.Log, rawget(env, "Client"), type(behind.Client.Network) }, { "theirs", nil, "table" })
end)

test("a Network that exists is not replaced, and a second start changes nothing", function()
  local env = T.state()
  local Tidewire = env.require("Tidewire")
  env.Client, env.DS = { Network = "theirs" }, true
  T.raises("Client.Network exists already", Tidewire.StartClient)
  T.raises("the global DS is a boolean", Tidewire.StartDS)
  T.equal({ env.Client, env.DS }, { { Network = "theirs" }, true })
  env.DS = nil
  T.equal(Tidewire.StartDS() == Tidewire.StartDS(), true)
end)

test("mistakes in the calls are named", function()
  local env = T.state()
  local Tidewire = env.require("Tidewire")
  local component = T.component(env)
  T.raises("call Tidewire.StartDS()", component.ReceiveBeginPlay, component)
  T.raises("StartDS has no option encode", Tidewire.StartDS, { encode = print })
  T.raises("go together", Tidewire.StartDS, { Encode = print })
  T.raises("Tick takes the time", Tidewire.Tick)
  T.raises("Tick takes the time", Tidewire.Tick, 0 / 0)
  T.raises("Network:Attach(component)", Tidewire.StartDS().Attach, component)
  T.raises("Network:Attach(component)", Tidewire.StartClient().Attach, component)
end)

test("the log can be the project's, even one that raises", function()
  local Tidewire, lines = T.state().require("Tidewire"), {}
  Tidewire.StartDS({
    Log = function(...)
      lines[#lines + 1] = { ... }
      error("a broken log")
    end,
  })
  Tidewire.Log.Error("a", 1)
  T.equal(lines, { { "error", "a 1" } })
end)

test("the library works from a sub-folder, also when require does not name the module", function()
  for _, tellsName in ipairs({ true, false }) do
    local env = T.state()
    local loaded = tellsName and {} or env.package.loaded
    function env.require(name)
      local chunk = T.loadFile(T.builds .. "/" .. name:gsub("%.", "/") .. ".lua", env)
      loaded[name] = chunk(tellsName and name or nil)
      return loaded[name]
    end
    env.require("default.Tidewire").StartClient()
    T.equal(env.MessageEnum.E_NEWS, T.NEWS)
  end
end)

test("time may start anywhere, and counts from the first Tick for what came before it", function()
  for _, start in ipairs({ 0, -5000, 0.25, 1.7e12, 0x4000000000000 }) do
    local env = T.state()
    local Tidewire, rang = env.require("Tidewire"), false
    Tidewire.Timer.After(15, function()
      rang = true
    end)
    Tidewire.StartClient():Attach({ C2S_ReqMessageWithBytes = function() end })
    local results = T.ask(env)
    Tidewire.Tick(start)
    Tidewire.Tick(start - 1000)
    Tidewire.Tick(start + 14999)
    T.equal({ results, rang }, { {}, false })
    Tidewire.Tick(start + 15000)
    T.equal({ results, rang }, { { T.TIMEOUT }, true })
    T.logged("timed out")
  end
end)
