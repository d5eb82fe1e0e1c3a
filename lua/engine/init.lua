-- What `require("Tidewire")` returns inside an engine.

local Log = require("tidewire.log")
local adapter = require("tidewire.engine.adapter")
local blame = require("tidewire.blame")
local core = require("tidewire.core.native")
local port = require("tidewire.port")
local tasks = require("tidewire.tasks")
local timers = require("tidewire.timers")
local withLuaProtobuf = require("tidewire.engine.lua_protobuf")

---@class tidewire.StartOptions
---@field Encode? fun(name: string, message: table): string lua-protobuf's `pb.encode`
---@field Decode? fun(name: string, bytes: string): table lua-protobuf's `pb.decode`
---@field Log? fun(level: "info"|"warn"|"error", text: string) By default, `print`.

local OPTIONS = { Encode = true, Decode = true, Log = true }

---@param name string
---@return any
local function readGlobal(name)
  return _G[name]
end

---An engine's `_G` may raise an error for a name that it lacks.
---@param name string
---@param ours any
---@return any value Whatever the global holds now.
local function offerGlobal(name, ours)
  local ok, theirs = pcall(readGlobal, name)
  if ok and theirs ~= nil then
    return theirs
  end
  rawset(_G, name, ours)
  return ours
end

---@param loadGame fun(): { schema: table, settings: table }
---@return table Tidewire
return function(loadGame)
  local Tidewire = { Async = tasks.Async, Wait = timers.Wait, Timer = timers.Timer, Log = Log }
  Tidewire.NetError = core.NetError

  ---Counts from the first tick, since what is started before it cannot know the engine's time.
  local now, firstTick = 0, nil
  local scheduler = core.createScheduler(function()
    return now
  end)
  local writeLog = function(level, text)
    print("[tidewire] " .. level .. ": " .. text)
  end
  local function log(level, text)
    pcall(writeLog, level, text)
  end

  ---@type tidewire.Gate[]
  local gates = {}
  local protocol, settings

  local function startOnce()
    local game = loadGame()
    protocol, settings = core.createProtocol(game.schema), game.settings
    local environment = { protocol = protocol, scheduler = scheduler, log = log }
    for name, fn in pairs(core.createCommonPort(environment, timers)) do
      port[name] = fn
    end
    local enum, names, errors = { E_NONE = 0 }, {}, {}
    for _, entry in ipairs(game.schema.ids) do
      enum[entry.constant], names[entry.id] = entry.id, entry.name
    end
    for _, entry in ipairs(game.schema.errors) do
      errors[entry.name] = entry.number
    end
    Tidewire.MessageEnum, Tidewire.MessageName, Tidewire.MessageError = enum, names, errors
    for name, value in pairs(Tidewire) do
      if name ~= "StartDS" and name ~= "StartClient" and name ~= "Tick" then
        offerGlobal(name, value)
      end
    end
  end

  ---@param side "DS"|"Client"
  ---@param createNetwork fun(environment: table): table, tidewire.Gate
  ---@param options? tidewire.StartOptions
  ---@return table Network
  local function start(side, createNetwork, options)
    options = options or {}
    blame.expect(options, "table", "the options")
    for name, value in pairs(options) do
      if not OPTIONS[name] then
        blame.raise(("there is no option %s; there are Encode, Decode and Log"):format(name))
      end
      blame.expect(value, "function", name)
    end
    if (options.Encode == nil) ~= (options.Decode == nil) then
      blame.raise("Encode and Decode go together")
    end
    writeLog = options.Log or writeLog
    if not protocol then
      startOnce()
    end
    if not Tidewire[side] then
      local owner = offerGlobal(side, {})
      if owner.Network ~= nil then
        blame.raise(
          side .. ".Network exists already; remove the code that sets it, since ours takes its place"
        )
      end
      local codec = core.createCodec(adapter, settings.unknownKeys, log)
      if options.Encode then
        codec = withLuaProtobuf(codec, options.Encode, options.Decode)
      end
      local environment =
        { protocol = protocol, codec = codec, scheduler = scheduler, settings = settings, log = log }
      owner.Network, gates[#gates + 1] = createNetwork(environment)
      Tidewire[side] = owner
    end
    return Tidewire[side].Network
  end

  ---Adds `DS.Network`. A second call changes nothing.
  ---@param options? tidewire.StartOptions
  ---@return table Network
  function Tidewire.StartDS(options)
    return start("DS", require("tidewire.engine.ds"), options)
  end

  ---Adds `Client.Network`. A second call changes nothing.
  ---@param options? tidewire.StartOptions
  ---@return table Network
  function Tidewire.StartClient(options)
    return start("Client", require("tidewire.engine.client"), options)
  end

  local isTicking = false

  ---@param gateIndex integer
  local function runBehindGates(gateIndex)
    local gate = gates[gateIndex]
    if gate then
      gate:hold(runBehindGates, gateIndex + 1)
    else
      scheduler:run()
    end
  end

  ---Call this once a frame.
  ---@param milliseconds number A monotonic time, from any start.
  function Tidewire.Tick(milliseconds)
    if type(milliseconds) ~= "number" or milliseconds - milliseconds ~= 0 then
      blame.raise("Tick takes the time in milliseconds, not " .. tostring(milliseconds))
    end
    firstTick = firstTick or milliseconds
    now = math.max(now, milliseconds - firstTick)
    if scheduler:nextDeadline() <= now and not isTicking then
      isTicking = true
      runBehindGates(1)
      isTicking = false
    end
  end

  return Tidewire
end
