-- A room's start and stop, with the values that they carry, and the joins that wait for the start.

local onClose = require("tidewire.runtime.on_close")
local serializer = require("tidewire.runtime.serializer")
local port = require("tidewire.runtime.port")
local timers = require("tidewire.services.clock.lua.timers")

---An `OnStart` may wait for the host in a loop, and a first request must not time out meanwhile.
local LONGEST_HOLD_SECONDS = 5

---@param script table
return function(script)
  ---Until `OnStart` has loaded what the room needs. One that calls `Wait` is playing the game, and may never end.
  ---@type { handle: integer, uid: integer }[]?
  local heldJoins = {}
  local resultOfStop

  local function releaseJoins()
    local joins = heldJoins or {}
    heldJoins, timers.onWait = nil, nil
    for _, join in ipairs(joins) do
      script.join(join.handle, join.uid)
    end
  end

  local function giveUpHolding()
    if heldJoins then
      local text =
        "OnStart has kept a join waiting for %d s, and it waits no longer. Put a loop inside Async."
      port.log("warn", text:format(LONGEST_HOLD_SECONDS))
      releaseJoins()
    end
  end

  ---@param handle integer
  ---@param options? string
  ---@param saved? string
  function script.start(handle, options, saved)
    local OnStart = rawget(_G, "OnStart")
    script.startAndReport(handle, function()
      local starting = coroutine.running()
      local _ <close> = onClose(releaseJoins)
      function timers.onWait(thread)
        return thread == starting and releaseJoins()
      end
      if type(OnStart) == "function" then
        OnStart(serializer.deserialize(options) or {}, serializer.deserialize(saved))
      end
    end)
  end

  ---@param handle integer
  ---@param uid integer
  function script.join(handle, uid)
    if heldJoins then
      table.insert(heldJoins, { handle = handle, uid = uid })
      if #heldJoins == 1 then
        timers.Timer.After(LONGEST_HOLD_SECONDS, giveUpHolding)
      end
    else
      script.callAndReport(handle, "OnPlayerJoin", uid)
    end
  end

  ---@param handle integer
  ---@param reason string
  function script.stop(handle, reason)
    local OnStop = rawget(_G, "OnStop")
    script.startAndReport(handle, type(OnStop) == "function" and function()
      resultOfStop = OnStop(reason)
    end)
  end

  ---@return string?
  function script.serializeResultOfStop()
    if heldJoins or resultOfStop == nil then
      return nil
    end
    local bytes, problem = serializer.serialize(resultOfStop, "OnStop()")
    if problem then
      port.log("error", problem .. "; the rest has gone without it")
    end
    return bytes
  end
end
