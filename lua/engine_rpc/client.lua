-- `Client.Network` over an engine's component.

local SendWindows = require("tidewire.engine_rpc.send_window")
local addMessaging = require("tidewire.api.client.messaging")
local core = require("tidewire.core.native")
local expectComponent = require("tidewire.engine_rpc.expect_component")
local handles = require("tidewire.runtime.handles")
local tryIndex = require("tidewire.native.try_index")
local tasks = require("tidewire.runtime.tasks")
local clockSource = require("tidewire.engine_rpc.clock_source")

local CLOCK_ID = core.CLOCK_ID

---@param environment table The core's `Environment`.
---@param queue tidewire.CallQueue
---@param options tidewire.StartOptions
---@return table Network
---@return fun() onFrame
return function(environment, queue, options)
  local script = { onReply = handles.resume }
  local manager = core.createClientManager(environment, core.scriptEvents(script))
  local calls, globals = core.createClientPort(environment.protocol, manager), {}
  local send, sendUnreliable = calls.send, calls.sendUnreliable
  function calls.send(id, message, handle)
    return queue:outcomeOf(send, id, message, handle)
  end
  function calls.sendUnreliable(id, message)
    return queue:outcomeOf(sendUnreliable, id, message)
  end
  addMessaging(function(_, key)
    return calls[key]
  end, globals, script)
  local Network = globals.Client.Network

  ---@type table|userdata|nil
  local component
  local windows = SendWindows.new(environment, queue, options.SendWindow)
  ---@type tidewire.SendWindow?
  local window
  manager:disconnect()

  clockSource.client = manager.clock
  ---The newest answer to a probe. It waits for the next tick, since until then the time is stale.
  ---@type string?
  local clockAnswer

  function script.onClockReady()
    local callback = tryIndex(_G, "OnClockReady")
    if type(callback) == "function" then
      tasks.start(callback)
    end
  end

  local peer = {}

  ---@param id integer
  ---@param replyId integer
  ---@param bytes string
  function peer:request(id, replyId, bytes)
    if id == CLOCK_ID then
      queue:callRpcQuietly(component, "C2S_ReqMessageWithBytes", id, replyId, bytes)
      return
    end
    local errorCode = window and window:send(#bytes, true, "C2S_ReqMessageWithBytes", id, replyId, bytes)
    if errorCode and replyId ~= 0 then
      queue:enqueue(manager.reply, manager, 0, replyId, errorCode)
    end
  end

  local function disconnect()
    if window then
      window:close()
    end
    component, window = nil, nil
    manager:disconnect()
  end

  ---Sends through this component from now on. Requests that wait on an earlier one end.
  ---@param attached table|userdata
  function Network:Attach(attached)
    expectComponent(attached)
    if attached ~= component then
      disconnect()
      component, clockSource.clientHasAttached = attached, true
      window = windows:open(attached, function(bytes)
        queue:callRpcQuietly(attached, "C2S_ReqMessageWithBytes", CLOCK_ID, 0, bytes)
      end)
      manager:connect(peer)
    end
  end

  ---@param detached? table|userdata A component that has been replaced already changes nothing.
  function Network:Detach(detached)
    if detached == nil or detached == component then
      disconnect()
    end
  end

  ---@param id? integer 0 for a reply without a body.
  ---@param replyId integer
  ---@param errorCode integer
  ---@param bytes? string
  function Network:RspMessage(id, replyId, errorCode, bytes)
    -- A team's own DS may reply to a message that asked for no reply.
    if replyId ~= 0 then
      queue:deliver(manager.reply, manager, id or 0, replyId, errorCode, bytes or "")
    end
  end

  ---@param id integer
  ---@param bytes? string
  ---@param source? table|userdata The component that it came through. A push from one that has been replaced is dropped.
  function Network:NtfMessage(id, bytes, source)
    if source ~= nil and source ~= component then
      return
    elseif id == CLOCK_ID then
      if not (window and window:receive(bytes or "")) then
        clockAnswer = bytes
      end
    else
      queue:deliver(manager.push, manager, id, bytes or "")
    end
  end

  return Network,
    function()
      windows:flush()
      local answer = clockAnswer
      if answer then
        clockAnswer = nil
        manager:push(CLOCK_ID, answer)
      end
    end
end
