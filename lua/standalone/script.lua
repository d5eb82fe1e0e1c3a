-- The game's scripts in the host's own Lua state: the core's `ClientLua`, as src/script/script.ts is for WebAssembly.

local adapter = require("tidewire.native.adapter")
local compile = require("tidewire.native.compile")
local core = require("tidewire.core.native")
local createHosted = require("tidewire.runtime.client")
local createMap = require("tidewire.client.portable.native").createMap
local idTables = require("tidewire.native.id_tables")
local random = require("tidewire.standalone.random")

-- The sandbox replaces these.
local stdout, stderr, traceback = io.stdout, io.stderr, debug.traceback

-- An error in a finalizer is a warning, which Lua shows only when asked to.
warn("@on")

---@class tidewire.NativeScriptOptions
---@field snapshot table The core's `Snapshot`.
---@field settings table
---@field scheduler table
---@field log fun(level: string, text: string)
---@field hash fun(bytes: string): string
---@field readAsset fun(path: string): string?
---@field exit? fun(status: integer)

---@class tidewire.NativeScript
---@field isRunning boolean
---@field snapshot table
---@field environment table The core's `Environment`.
---@field timers table
---@field entries table<string, function> What lua/runtime/client.lua offers a host.
---@field private standby table During a reload, the other one of the old and the new snapshot.
---@field private unfinished (fun(hasFailed: boolean))[]
---@field private options tidewire.NativeScriptOptions
local Script = {}
Script.__index = Script

local function ignore() end

---@param options tidewire.NativeScriptOptions
---@return tidewire.NativeScript
function Script.new(options)
  local self =
    setmetatable({ isRunning = true, unfinished = {}, timers = createMap(), options = options }, Script)
  self.snapshot, self.standby = options.snapshot, options.snapshot
  self.environment = {
    protocol = {
      route = function(_, id)
        return self.snapshot.protocol:route(id)
      end,
    },
    codec = core.createCodec(adapter, options.settings.unknownKeys, options.log),
    scheduler = options.scheduler,
    settings = options.settings,
    log = options.log,
  }
  return self
end

---@private
---@return tidewire.Host
function Script:host()
  local options = self.options
  return {
    print = function(text)
      stdout:write(text)
      stdout:flush()
    end,
    printError = function(text)
      stderr:write(text)
    end,
    exit = options.exit,
    retireCoroutine = ignore,
    onLoading = ignore,
    seed = function()
      return random(), random()
    end,
    memoryBytes = function()
      return math.huge
    end,
    findModule = function(name)
      local module = self.snapshot.modules:find(name)
      if not module then
        return nil, self.snapshot.modules:explainMissing(name)
      end
      return module.path .. " " .. options.hash(module.code), module.path
    end,
    compileModule = function(name)
      local module = self.snapshot.modules:find(name)
      return compile(module.code, module.path)
    end,
    readAsset = function(path)
      return self.snapshot.files:get(path) or options.readAsset(path)
    end,
    constants = function()
      local constants = idTables(self.snapshot.protocol.schema)
      constants.NetError = {}
      for name, code in pairs(core.NetError) do
        constants.NetError[name] = code
      end
      return constants
    end,
    switchSnapshot = function()
      self.snapshot, self.standby = self.standby, self.snapshot
    end,
    finished = function(handle, hasFailed)
      self.unfinished[handle](hasFailed)
    end,
  }
end

---Makes the globals of a client. No script of the game runs yet.
---@param clock table The core's `Clock`.
---@param session tidewire.SessionPort
function Script:boot(clock, session)
  local port = core.createCommonPort(self.environment, {
    onTimer = function(handle)
      self:call("onTimer", handle)
    end,
  }, self.timers)
  for name, read in
    pairs(core.createClockPort(function()
      return clock
    end))
  do
    port[name] = read
  end
  self.entries = createHosted(port, self:host(), session)
end

---@param name string One of `entries`.
---@return any result
function Script:call(name, ...)
  if not self.isRunning then
    return nil
  end
  local ok, result = xpcall(self.entries[name], traceback, ...)
  if not ok then
    self.options.log("error", tostring(result))
  end
  return result
end

---@param name string
---@return boolean
function Script:defines(name)
  return self:call("defines", name) == true
end

---@param name string
---@param arguments any[]
---@param done fun(hasFailed: boolean)
function Script:callGame(name, arguments, done)
  table.insert(self.unfinished, done)
  self:call("callAndReport", #self.unfinished, name, table.unpack(arguments))
end

---@param snapshot table
---@return string? problem
function Script:prepareReload(snapshot)
  self.standby = snapshot
  return self:call("prepareReload")
end

---@param takesEdit boolean
function Script:finishReload(takesEdit)
  if not takesEdit then
    self.snapshot = self.standby
  end
  self.standby = self.snapshot
  self:call("finishReload", takesEdit)
end

return Script
