-- A room's start and stop, with the values that they carry.

local onClose = require("tidewire.runtime.on_close")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

---Most rooms get no data and save none, so they never load the serializer.
---@param bytes? string
---@return any
local function deserialize(bytes)
  if bytes == nil or bytes == "" then
    return nil
  end
  return require("tidewire.runtime.serializer").deserialize(bytes)
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local rooms = {}

  ---An `OnStart` that calls `Wait` has loaded the room's data and is playing the game, so it may never end.
  ---@param callback function
  ---@param options? string
  ---@param saved? string
  function rooms.onStart(callback, options, saved)
    local starting = coroutine.running()
    local _ <close> = onClose(function()
      tasks.onWait = nil
    end)
    function tasks.onWait(thread)
      if thread == starting then
        tasks.onWait = nil
        host.markLoaded()
      end
    end
    callback(deserialize(options) or {}, deserialize(saved))
  end

  ---@param callback function
  ---@param reason string
  ---@return string? saved
  function rooms.onStop(callback, reason)
    local result = callback(reason)
    if reason ~= "moving" or result == nil then
      return nil
    end
    local bytes, problem = require("tidewire.runtime.serializer").serialize(result, "OnStop()")
    if problem then
      port.log("error", problem .. "; the rest has gone without it")
    end
    return bytes
  end

  return rooms
end
