-- What a room and a client have in common where tidewire runs the game: globals, the start and the callbacks.

local Log = require("tidewire.log")
local blame = require("tidewire.blame")
local port = require("tidewire.port")
local sandbox = require("tidewire.hosted.sandbox")
local tasks = require("tidewire.tasks")
local timers = require("tidewire.timers")

---@class tidewire.Host
---@field print fun(text: string)
---@field printError fun(text: string)
---@field exit? fun(status: integer)
---@field retireCoroutine fun()
---@field seed fun(): integer, integer
---@field findModule fun(name: string): function|string, string?
---@field hasModule fun(name: string): boolean
---@field constants fun(): table<string, table>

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

---@param commonPort tidewire.Port
---@param host tidewire.Host
---@return table script The functions that the host calls.
function game.create(commonPort, host)
  for name, fn in pairs(commonPort) do
    port[name] = fn
  end
  sandbox(host)
  _G.Async, _G.Wait, _G.Timer = tasks.Async, timers.Wait, timers.Timer
  _G.Log = Log

  local script = { onTimer = timers.onTimer, callback = tasks.start }

  ---@param entry string
  local function loadScripts(entry)
    for name, constants in pairs(host.constants()) do
      _G[name] = constants
    end
    for _, name in ipairs(ID_TABLES) do
      local returned = host.hasModule(name) and _G.require(name)
      if type(returned) == "table" then
        _G[name] = returned
      end
    end
    _G.require(entry)
  end

  ---@param entry string
  ---@return string? problem
  function script.load(entry)
    local _, problem = xpcall(loadScripts, function(raised)
      return blame.report(coroutine.running(), raised)
    end, entry)
    return problem
  end

  function script.start()
    game.call("OnStart", {})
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

  ---@param reason string
  function script.stop(reason)
    game.call("OnStop", reason)
  end

  return script
end

return game
