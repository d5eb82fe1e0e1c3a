-- The game's scripts in the host's own Lua state: the core's `ClientLua`, as src/script/script.ts is for WebAssembly.

local adapter = require("tidewire.native.adapter")
local compile = require("tidewire.native.compile")
local core = require("tidewire.core.native")
local clientServices = require("tidewire.services.portable.client")
local commonServices = require("tidewire.services.portable.common")
local createHosted = require("tidewire.runtime.client")
local fixPackSizes = require("tidewire.standalone.pack_sizes")
local guest = require("tidewire.standalone.guest")
local idTables = require("tidewire.native.id_tables")
local updateTask = require("tidewire.standalone.update_task")

-- The sandbox replaces these.
local stdout, stderr, traceback = io.stdout, io.stderr, debug.traceback

---@class tidewire.NativeScriptOptions
---@field snapshot table The core's `Snapshot`.
---@field settings table
---@field scheduler table
---@field log fun(level: string, text: string)
---@field random fun(): integer
---@field isGuest boolean Whether the game has globals of its own, beside an engine's.
---@field readAsset fun(path: string): string?
---@field exit? fun(status: integer)

---@class tidewire.NativeScript
---@field isRunning boolean
---@field snapshot table
---@field environment table The core's `Environment`.
---@field timers table
---@field entries table<string, function> What lua/runtime/client.lua offers a host.
---@field private standby table During a reload, the other one of the old and the new snapshot.
---@field private options tidewire.NativeScriptOptions
local Script = {}
Script.__index = Script

local function ignore() end

---@param options tidewire.NativeScriptOptions
---@return tidewire.NativeScript
function Script.new(options)
  local self = setmetatable(
    { isRunning = true, scheduler = options.scheduler, timers = core.createMap(), options = options },
    Script
  )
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

---@param record table
---@param keys string[]
---@param from integer
---@return any ... Without trailing nils.
local function fieldsOf(record, keys, from)
  for index = from, #keys do
    if record[keys[index]] ~= nil then
      return record[keys[from]], fieldsOf(record, keys, from + 1)
    end
  end
end

---The host's half of a declared call. Plain values need no marshalling here, since the service is Lua too.
---@private
---@param body function
---@param parameters string The slots that src/api/lua-stubs.ts names.
---@param results string
---@return function
function Script:bind(body, parameters, results)
  local keys = {}
  for key in results:gmatch(":(%w+)") do
    keys[#keys + 1] = key
  end
  if keys[1] then
    return function(...)
      return fieldsOf(body(...), keys, 1)
    end
  elseif not parameters:find("callback$") then
    return body
  end
  local count = select(2, parameters:gsub("%S+", ""))
  return function(...)
    local arguments = { ... }
    local handle = arguments[count]
    arguments[count] = handle and function(...)
      self:emit("resume", handle, ...)
    end
    return body(table.unpack(arguments, 1, count))
  end
end

---@private
---@param client table The core's `GameClient`.
---@return tidewire.Host
function Script:host(client)
  local options, services = self.options, {}
  return {
    bind = function(name, key, parameters, results)
      services[name] = services[name]
        or (commonServices[name] and commonServices[name](self))
        or clientServices[name](client)
      if key == "poseOf" then
        -- A frame reads every entity's pose, so this one is written by hand.
        local world = client.world
        return function(id)
          local pose = world:poseOf(id)
          return pose.x, pose.y, pose.z, pose.heading
        end
      end
      return self:bind(services[name][key], parameters, results)
    end,
    log = options.log,
    now = options.scheduler.now,
    invoke = function(fn, ...)
      fn(...)
    end,
    print = function(text)
      stdout:write(text)
      stdout:flush()
    end,
    printError = function(text)
      stderr:write(text)
    end,
    exit = options.exit,
    retireCoroutine = updateTask.retire,
    onLoading = ignore,
    seed = not options.isGuest and function()
      return options.random(), options.random()
    end or nil,
    inherited = options.isGuest and guest.inheritedGlobals() or nil,
    requireOther = options.isGuest and guest.requireFromEngine or nil,
    memoryBytes = function()
      return math.huge
    end,
    findModule = function(name, isOptional)
      local module = self.snapshot.modules:find(name)
      if not module then
        return nil, isOptional and "" or self.snapshot.modules:explainMissing(name)
      end
      return module.path .. " " .. module.code, module.path
    end,
    compileModule = function(name)
      local module = self.snapshot.modules:find(name)
      return compile(module.code, module.path)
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
  }
end

---Makes the globals of a client. No script of the game runs yet.
---@param client table The core's `GameClient`.
function Script:boot(client)
  self.clock = client.manager.clock
  if not self.options.isGuest then
    -- An error in a finalizer is a warning, which Lua shows only when asked to.
    warn("@on")
  end
  _G.string = fixPackSizes(string, self.options.isGuest)
  self.entries = createHosted(self:host(client))
  self.entries.update = updateTask.start
  self.entries.begin()
  if self.options.isGuest then
    -- An engine shows what its own `print` gets, where standard output may lead nowhere.
    _G.print = print
  end
end

---@param path string
---@return { bytes?: string, problem?: string }
function Script:readAsset(path)
  local ok, outcome = pcall(function()
    return self.snapshot.files:get(path) or self.options.readAsset(path)
  end)
  return ok and { bytes = outcome } or { problem = outcome }
end

---@param name string One of `entries`.
---@return any result
function Script:emit(name, ...)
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
  return self:emit("defines", name) == true
end

-- Lua can hold the host's own function, so an awaited event needs no handle for it.
Script.emitAwaited = Script.emit

---@param id integer
---@param state table
function Script:setEntityState(id, state)
  self:emit("setEntityState", id, state)
end

---@param snapshot table
---@return string? problem
function Script:prepareReload(snapshot)
  self.standby = snapshot
  return self:emit("prepareReload")
end

---@param takesEdit boolean
function Script:finishReload(takesEdit)
  if not takesEdit then
    self.snapshot = self.standby
  end
  self.standby = self.snapshot
  self:emit("finishReload", takesEdit)
end

return Script
