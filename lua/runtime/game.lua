-- What a room and a client have in common where tidewire runs the game: globals, the start and the callbacks.

local errors = require("tidewire.runtime.errors")
local globals = require("tidewire.runtime.globals")
local graph = require("tidewire.reload.graph")
local onClose = require("tidewire.runtime.on_close")
local openHost = require("tidewire.runtime.host")
local port = require("tidewire.runtime.port")
local sandbox = require("tidewire.runtime.sandbox")
local scripts = require("tidewire.runtime.scripts")
local tasks = require("tidewire.runtime.tasks")
local timers = require("tidewire.services.clock.lua.timers")

---@class tidewire.Host
---@field print fun(text: string)
---@field printError fun(text: string)
---@field exit? fun(status: integer)
---@field retireCoroutine fun()
---@field seed fun(): integer, integer
---@field findModule fun(name: string, isOptional?: boolean): string?, string Spares itself the search for a similar name if the module is optional.
---@field compileModule fun(name: string): function
---@field readAsset fun(path: string): string?
---@field constants fun(): table<string, table>
---@field onLoading fun(isLoading: boolean)
---@field memoryBytes fun(): number
---@field switchSnapshot fun()
---@field locate? fun(fn: function): string, integer, integer
---@field isFlat? fun(container: table): boolean
---@field finished fun(handle: integer, hasFailed: boolean)

local ID_TABLES = { "MessageEnum", "MessageName", "MessageError" }

local game = {}

---Calls a global function of the game, if it defines one.
---@param name string
function game.call(name, ...)
  local callback = rawget(_G, name)
  if type(callback) == "function" then
    tasks.start(callback, ...)
  end
end

---@param host tidewire.Host
---@return table Assets
local function createAssets(host)
  local Assets = {}

  ---@param path string Within `assets/`, which it may name too.
  ---@return string? bytes
  ---@return string? problem
  function Assets.Read(path)
    errors.expect(path, "string", "the asset's path")
    local ok, bytes = pcall(host.readAsset, "assets/" .. path)
    if ok and not bytes and path:find("^assets/") then
      ok, bytes = pcall(host.readAsset, path)
    end
    -- The host raises an error for an asset that exists and cannot be read now.
    if not ok then
      return nil, bytes
    elseif bytes then
      return bytes
    end
    return nil, "there is no asset " .. path
  end

  return Assets
end

---@param commonPort tidewire.Port
---@param host tidewire.Host
---@return table script The functions that the host calls.
function game.create(commonPort, host)
  for name, fn in pairs(commonPort) do
    port[name] = fn
  end
  graph.locate, graph.isFlat = host.locate or graph.locate, host.isFlat or graph.isFlat
  sandbox(host)
  for name, value in pairs(globals) do
    _G[name] = value
  end
  _G.Assets = createAssets(host)

  local script = { onTimer = timers.onTimer, openHost = openHost, call = game.call }

  ---@param entry string
  ---@return string? problem
  function script.load(entry)
    scripts.use({
      find = host.findModule,
      -- A host function's error starts with its caller's line, which would be one of the library.
      compile = function(name)
        local ok, outcome = pcall(host.compileModule, name)
        return ok and outcome or error(outcome, 0)
      end,
      onLoading = host.onLoading,
      memoryBytes = host.memoryBytes(),
      start = function(env)
        for name, constants in pairs(host.constants()) do
          env[name] = constants
        end
        for _, name in ipairs(ID_TABLES) do
          local returned = host.findModule(name, true) and env.require(name)
          env[name] = type(returned) == "table" and returned or env[name]
        end
        env.require(entry)
      end,
    })
    return scripts.start()
  end

  ---Starts `callback`, if it is a function, and tells the host when it has ended, in whichever way.
  ---@param handle integer
  ---@param callback any
  function script.startAndReport(handle, callback, ...)
    if type(callback) ~= "function" then
      return host.finished(handle, false)
    end
    tasks.start(function(...)
      local hasFailed = true
      local _ <close> = onClose(function()
        host.finished(handle, hasFailed)
      end)
      callback(...)
      hasFailed = false
    end, ...)
  end

  ---@param handle integer
  ---@param name string A global of the game.
  function script.callAndReport(handle, name, ...)
    script.startAndReport(handle, rawget(_G, name), ...)
  end

  ---@param seconds number
  function script.update(seconds)
    game.call("Update", seconds)
  end

  ---@param name string
  ---@return boolean
  function script.defines(name)
    return rawget(_G, name) ~= nil
  end

  ---@type fun()?
  local commit

  ---@return string? problem
  function script.prepareReload()
    local problem
    -- Only now, since most states never reload.
    commit, problem = require("tidewire.reload").prepare(host.switchSnapshot)
    return problem
  end

  ---@param takesEdit boolean
  function script.finishReload(takesEdit)
    local prepared = commit
    commit = nil
    if takesEdit and prepared then
      prepared()
    end
  end

  return script
end

return game
