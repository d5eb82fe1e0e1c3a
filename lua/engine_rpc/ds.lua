-- `DS.Network` over an engine's components, one for each player.

local ComponentRegistry = require("tidewire.engine_rpc.component_registry")
local SendWindows = require("tidewire.engine_rpc.send_window")
local addMessaging = require("tidewire.api.room.messaging")
local core = require("tidewire.core.native")
local createProbeQueue = require("tidewire.engine_rpc.probe_queue")
local createMessageRouter = require("tidewire.engine_rpc.message_router")
local expectComponent = require("tidewire.engine_rpc.expect_component")
local clockSource = require("tidewire.engine_rpc.clock_source")

local CLOCK_ID, tointeger = core.CLOCK_ID, math.tointeger

---@param queue tidewire.CallQueue
---@param windows tidewire.SendWindows
---@param component table|userdata
---@return table peer The core's `ToClient`, with its `window`.
local function peerFor(queue, windows, component)
  local window = windows:open(component, function(bytes)
    queue:callRpcQuietly(component, "S2C_NtfMessageWithBytes", CLOCK_ID, false, bytes)
  end)
  return {
    window = window,
    -- A script may write 3.0 for 3, which an engine's binding need not accept.
    reply = function(_, id, replyId, errorCode, bytes)
      bytes = bytes or ""
      window:send(
        #bytes,
        false,
        "S2C_RspMessageWithBytes",
        id,
        tointeger(replyId),
        tointeger(errorCode),
        bytes
      )
    end,
    push = function(_, id, bytes, unreliable)
      if unreliable then
        local call = id == CLOCK_ID and queue.callRpcQuietly or queue.callRpc
        call(queue, component, "S2C_NtfMessageWithBytes", id, true, bytes)
      else
        window:send(#bytes, true, "S2C_NtfMessageWithBytes", id, false, bytes)
      end
    end,
  }
end

---@param environment table The core's `Environment`.
---@param queue tidewire.CallQueue
---@param options tidewire.StartOptions
---@return table Network
---@return fun() onFrame
return function(environment, queue, options)
  local manager = core.createDsManager(environment)
  local registry = ComponentRegistry.new(manager)
  local windows = SendWindows.new(environment, queue, options.SendWindow)
  clockSource.registry = registry
  local receiveProbe, answerProbes = createProbeQueue(manager, registry)
  local receive, releaseEarly = createMessageRouter(
    environment,
    manager,
    registry,
    function(component, replyId, code)
      if component and replyId ~= 0 then
        local attachment = registry.byComponent[component]
        local peer = attachment and attachment.peer or peerFor(queue, windows, component)
        peer:reply(0, replyId, code)
      end
    end
  )

  local script = {}
  local ds = core.createDsPort(environment.protocol, manager, script)
  local reply, send, broadcast = ds.reply, ds.send, ds.broadcast
  function ds.reply(...)
    return queue:outcomeOf(reply, ...)
  end
  function ds.send(uid, ...)
    registry:find(uid)
    return queue:outcomeOf(send, uid, ...)
  end
  function ds.broadcast(...)
    registry:updateAll()
    return broadcast(...)
  end
  local multicast = ds.multicast
  function ds.multicast(...)
    registry:updateAll()
    return multicast(...)
  end
  local globals = {}
  addMessaging(function(_, key)
    return ds[key]
  end, globals, script)
  local Network = globals.DS.Network

  ---@param component table|userdata Its `UID` may be set later.
  function Network:Attach(component)
    expectComponent(component)
    registry:attach(component, peerFor(queue, windows, component))
  end

  ---@param component table|userdata
  function Network:Detach(component)
    local attachment = registry.byComponent[component]
    if attachment then
      attachment.peer.window:close()
    end
    registry:detach(component)
  end

  ---@param uid? integer
  ---@param id integer
  ---@param replyId? integer
  ---@param bytes? string
  ---@param component? table|userdata Lets a message wait for its component's UID, and tells two with one UID apart.
  function Network:ReceiveMessage(uid, id, replyId, bytes, component)
    if id == CLOCK_ID and (replyId or 0) == 0 then
      receiveProbe(uid, bytes or "", component)
    else
      queue:deliver(receive, uid, id, replyId or 0, bytes or "", component)
    end
  end

  return Network,
    function()
      windows:flush()
      answerProbes()
      registry:updateUnbound()
      releaseEarly()
    end
end
