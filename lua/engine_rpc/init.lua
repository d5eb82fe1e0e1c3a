-- What `require("Tidewire")` returns inside an engine.

local CallQueue = require("tidewire.engine_rpc.call_queue")
local addClock = require("tidewire.api.common.clock")
local adapter = require("tidewire.native.adapter")
local errors = require("tidewire.runtime.errors")
local clockService = require("tidewire.services.clock.portable.common")
local core = require("tidewire.core.native")
local engineScripts = require("tidewire.engine_rpc.scripts")
local frame = require("tidewire.engine_rpc.frame")
local idTables = require("tidewire.native.id_tables")
local tryIndex = require("tidewire.native.try_index")
local port = require("tidewire.runtime.port")
local clockSource = require("tidewire.engine_rpc.clock_source")
local shareClassWithUnLua = require("tidewire.engine_rpc.unlua_class")
local withLuaProtobuf = require("tidewire.engine_rpc.lua_protobuf")

---@class tidewire.StartOptions
---@field Encode? fun(name: string, message: table): string lua-protobuf's `pb.encode`
---@field Decode? fun(name: string, bytes: string): table lua-protobuf's `pb.decode`
---@field Log? fun(level: "info"|"warn"|"error", text: string) By default, `print`.
---@field UnixTime? fun(): number In milliseconds, to set the DS's clock at its start. By default, `os.time`.
---@field SendWindow? number The most reliable bunches on their way to one peer. By default, 128.

local OPTIONS =
  { Encode = "function", Decode = "function", Log = "function", UnixTime = "function", SendWindow = "number" }

---Fields of `Tidewire`, and from the start on also globals, where the name is free.
local LIBRARY = { NetError = core.NetError }
for name, value in pairs(require("tidewire.std")) do
  LIBRARY[name] = value
end

do
  local events = {}
  local script = setmetatable({ scheduler = frame.scheduler, timers = core.createMap() }, {
    -- Which side's clock it is can change as components attach.
    __index = function(_, key)
      return key == "clock" and clockSource.clock() or nil
    end,
  })
  function script:emit(name, ...)
    events[name](...)
  end
  local clock = clockService.clock(script)
  addClock(function(_, key)
    return clock[key]
  end, LIBRARY, events)
end

---@param name string
---@param ours any
---@return any value Whatever the global holds now.
local function setGlobalIfFree(name, ours)
  if tryIndex(_G, name) == nil then
    rawset(_G, name, ours)
  end
  return _G[name]
end

---With hot reload on, UnLua's `require` does not tell a module its name, and so not its folder either.
---@param module table
---@return string? folder As the start of a module's name.
local function subFolderOf(module)
  for name, loaded in pairs(tryIndex(tryIndex(_G, "package"), "loaded") or {}) do
    if rawequal(loaded, module) and type(name) == "string" then
      return name:match("^(.*[./])")
    end
  end
  return nil
end

---@param loadGame fun(): { schema: table, settings: table } Looks in the folder that `require` named.
---@return table Tidewire
return function(loadGame)
  local Tidewire = {}
  for name, value in pairs(LIBRARY) do
    Tidewire[name] = value
  end

  local writeLog = function(level, text)
    print("[tidewire] " .. level .. ": " .. text)
  end
  local function log(level, text)
    pcall(writeLog, level, text)
  end

  local scheduler = frame.scheduler
  local protocol, settings

  -- Timers and the log work before the start, which is when the protocol is loaded.
  port.log, port.now = log, scheduler.now

  local function startOnce()
    local folder = subFolderOf(Tidewire)
    local game = folder and _G.require(folder .. "TidewireProtocol") or loadGame()
    protocol, settings = core.createProtocol(game.schema), game.settings
    for _, offered in ipairs({ LIBRARY, idTables(game.schema) }) do
      for name, value in pairs(offered) do
        Tidewire[name] = value
        setGlobalIfFree(name, value)
      end
    end
    shareClassWithUnLua(LIBRARY.Class)
  end

  ---@param side "DS"|"Client"
  ---@param createNetwork fun(environment: table, queue: tidewire.CallQueue, options: tidewire.StartOptions): table, function?
  ---@param options tidewire.StartOptions
  ---@return table Network
  local function start(side, createNetwork, options)
    errors.expectOptions(options, OPTIONS, "Start" .. side)
    if (options.Encode == nil) ~= (options.Decode == nil) then
      errors.raise("Encode and Decode go together")
    elseif Tidewire[side] then
      return Tidewire[side].Network
    end
    local owner = setGlobalIfFree(side, {})
    if type(owner) ~= "table" and type(owner) ~= "userdata" then
      errors.raise(("the global %s is a %s, so it cannot hold %s.Network"):format(side, type(owner), side))
    elseif tryIndex(owner, "Network") ~= nil then
      errors.raise(
        side .. ".Network exists already; remove the code that sets it, since ours takes its place"
      )
    end
    writeLog = options.Log or writeLog
    if options.UnixTime then
      if not math.type(options.UnixTime()) then
        errors.raise("UnixTime must return a number of milliseconds")
      end
      frame.setDate(options.UnixTime)
    end
    if not protocol then
      startOnce()
    end
    local codec = core.createCodec(adapter, settings.unknownKeys, log)
    if options.Encode then
      codec = withLuaProtobuf(codec, options.Encode, options.Decode)
    end
    local environment =
      { protocol = protocol, codec = codec, scheduler = scheduler, settings = settings, log = log }
    local queue = CallQueue.new()
    local Network, onFrame = createNetwork(environment, queue, options)
    owner.Network, Tidewire[side] = Network, owner
    frame.add({ queue = queue, onFrame = onFrame })
    return Network
  end

  ---Adds `DS.Network`. A second call changes nothing.
  ---@param options? tidewire.StartOptions
  ---@return table Network
  function Tidewire.StartDS(options)
    return start("DS", require("tidewire.engine_rpc.ds"), options or {})
  end

  ---Adds `Client.Network`. A second call changes nothing.
  ---@param options? tidewire.StartOptions
  ---@return table Network
  function Tidewire.StartClient(options)
    return start("Client", require("tidewire.engine_rpc.client"), options or {})
  end

  Tidewire.UseScripts, Tidewire.Reload = engineScripts.UseScripts, engineScripts.Reload

  ---Call this once a frame.
  ---@param milliseconds number A monotonic time, from any start.
  function Tidewire.Tick(milliseconds)
    if type(milliseconds) ~= "number" or milliseconds - milliseconds ~= 0 then
      errors.raise("Tick takes the time in milliseconds, not " .. tostring(milliseconds))
    end
    frame.tick(milliseconds)
  end

  return Tidewire
end
