-- What a client's scripts see of releases.

local errors = require("tidewire.runtime.errors")
local commonPort = require("tidewire.runtime.port")
local effects = require("tidewire.runtime.effects")
local game = require("tidewire.runtime.game")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.UpdatesPort
---@field release fun(): integer?
---@field checkForUpdate fun(handle: integer)
---@field applyUpdate fun(handle: integer)

---@param Client table
---@param script table The functions that the host calls.
---@param port tidewire.UpdatesPort
return function(Client, script, port)
  ---@type table<integer, function>
  local callbacks = {}
  local lastHandle = 0

  ---@param name string
  ---@param begin fun(handle: integer)
  local function addMethod(name, begin)
    Client[name] = effects.acting("Client:" .. name, function(self, callback)
      if self ~= Client then
        errors.raise(("call it with a colon: Client:%s(callback)"):format(name))
      end
      errors.optional(callback, "function", "the callback")
      lastHandle = lastHandle + 1
      callbacks[lastHandle] = callback
      begin(lastHandle)
    end)
  end

  ---@param handle integer
  local function answer(handle, ...)
    local callback = callbacks[handle]
    callbacks[handle] = nil
    if callback then
      tasks.start(callback, ...)
    end
  end

  Client.Release = port.release()
  addMethod("CheckForUpdate", port.checkForUpdate)
  addMethod("ApplyUpdate", port.applyUpdate)

  ---@param handle integer
  ---@param isNew boolean
  ---@param release? integer
  ---@param problem? string
  function script.updateChecked(handle, isNew, release, problem)
    answer(handle, release, problem)
    if isNew then
      game.call("OnUpdateReady", release)
    end
  end

  ---@param handle integer
  ---@param problem? string
  function script.updateApplied(handle, problem)
    Client.Release = port.release()
    if problem and not callbacks[handle] then
      commonPort.log("error", "The update was not taken: " .. problem)
    end
    answer(handle, problem == nil, problem)
  end
end
