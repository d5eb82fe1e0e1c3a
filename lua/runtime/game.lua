-- What a room and a client have in common where tidewire runs the game: the globals, the start and the reload.

local callbacks = require("tidewire.runtime.callbacks")
local errors = require("tidewire.runtime.errors")
local graph = require("tidewire.reload.graph")
local handles = require("tidewire.runtime.handles")
local late = require("tidewire.runtime.late")
local port = require("tidewire.runtime.port")
local sandbox = require("tidewire.runtime.sandbox")
local scripts = require("tidewire.runtime.scripts")
local std = require("tidewire.std")
local tasks = require("tidewire.runtime.tasks")
local types = require("tidewire.runtime.types")
local vector = require("tidewire.std.vector")

---@class tidewire.Host: tidewire.Port
---@field bind fun(service: string, call: string, parameters: string, results: string): function
---@field print fun(text: string)
---@field printError fun(text: string)
---@field exit? fun(status: integer)
---@field retireCoroutine fun()
---@field seed? fun(): integer, integer
---@field inherited? table As in `tidewire.Source`.
---@field requireOther? fun(name: string): any
---@field findModule fun(name: string, isOptional?: boolean): string?, string Spares itself the search for a similar name if the module is optional.
---@field compileModule fun(name: string): function
---@field constants fun(): table<string, table>
---@field onLoading fun(isLoading: boolean)
---@field memoryBytes fun(): number
---@field switchSnapshot fun()
---@field locate? fun(fn: function): string, integer, integer
---@field allowInterruption? fun(firstLine: integer, lastLine: integer)
---@field hasTables? fun(): boolean Spares a game without design tables the loading of their Lua.
---@field isFlat? fun(container: table): boolean

local ID_TABLES = { "MessageEnum", "MessageName", "MessageError" }

---@param host tidewire.Host
---@param addServices fun(bind: function, globals: table, events: table, fields: function[]) The generated stubs of one side.
---@return table<string, function> entries What the host calls: the functions below, and each declared event.
return function(host, addServices)
  port.log, port.now, port.invoke, port.useBudget = host.log, host.now, host.invoke, host.useBudget
  port.onUncaughtError, port.countError = host.onUncaughtError, host.countError
  graph.locate, graph.isFlat = host.locate or graph.locate, host.isFlat or graph.isFlat
  sandbox(host)
  tasks.watchGameCoroutines()

  local entries = {
    openHost = late.call(function()
      return require("tidewire.runtime.host")
    end),
    raise = errors.raise,
    coordinates = types.coordinates,
    resume = handles.resume,
    receive = handles.receive,
    adoptReceiver = handles.adopt,
    wake = tasks.wake,
    cancel = callbacks.cancel,
    callGame = callbacks.start,
    collectGarbage = collectgarbage,
    -- For src/vm/wasmoon/build/fast-calls.js. The names of the types are in the order of their tags.
    -- stylua: ignore
    fastCalls = {
      vector.new(1, 2, 3), vector.Vector, vector.new,
      "nil", "boolean", "userdata", "number", "string", "table", "function", "userdata", "thread",
    },
  }
  local globals, fields = {}, {}
  addServices(host.bind, globals, entries, fields)
  for _, names in ipairs({ std, globals }) do
    for name, value in pairs(names) do
      _G[name] = value
    end
  end

  ---Does what differs from script to script. All before this is the same for each, so a host may copy the state.
  ---@param more? table<string, function> The host's functions that not every script has.
  function entries.begin(more)
    for name, fn in pairs(more or {}) do
      host[name] = fn
    end
    -- Lua seeds itself from the second and an address, which rooms and bots that start together share.
    if host.seed then
      _G.math.randomseed(host.seed())
    end
    for _, setField in ipairs(fields) do
      setField()
    end
    errors.onInterruptible = host.allowInterruption
    for _, lines in ipairs(host.allowInterruption and errors.interruptibleLines or {}) do
      host.allowInterruption(table.unpack(lines))
    end
  end

  local hasHadTables = false

  ---@param env? table
  local function openTables(env)
    hasHadTables = hasHadTables or not host.hasTables or host.hasTables()
    if hasHadTables then
      entries.openTables(env)
    end
  end

  ---@param entry string
  ---@return string? problem
  function entries.load(entry)
    scripts.use({
      find = host.findModule,
      -- A host function's error starts with its caller's line, which would be one of the library.
      compile = function(name)
        local ok, outcome = pcall(host.compileModule, name)
        return ok and outcome or error(outcome, 0)
      end,
      inherited = host.inherited,
      requireOther = host.requireOther,
      onLoading = host.onLoading,
      memoryBytes = host.memoryBytes(),
      start = function(env)
        for name, constants in pairs(host.constants()) do
          env[name] = constants
        end
        openTables(env)
        for _, name in ipairs(ID_TABLES) do
          local returned = host.findModule(name, true) and env.require(name)
          env[name] = type(returned) == "table" and returned or env[name]
        end
        env.require(entry)
      end,
    })
    late.pristine = scripts.pristine
    return scripts.start()
  end

  ---For the console, since a game may put its own in the place of these globals.
  ---@return fun(value: any): string dump
  ---@return function async
  function entries.originals()
    return require("tidewire.std.dump"), globals.Async
  end

  ---@param name string
  ---@return boolean
  function entries.defines(name)
    local value = rawget(_G, name)
    return value ~= nil and not types.isReplaceable[value]
  end

  ---@type fun()?
  local commit

  ---@return string? problem
  function entries.prepareReload()
    local problem
    -- Only now, since most states never reload.
    commit, problem = require("tidewire.reload").prepare(host.switchSnapshot)
    return problem
  end

  ---@param takesEdit boolean
  function entries.finishReload(takesEdit)
    local prepared = commit
    commit = nil
    if takesEdit and prepared then
      prepared()
    else
      openTables()
    end
  end

  return entries
end
