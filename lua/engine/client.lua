-- `Client.Network` over an engine's component.

local Gate = require("tidewire.engine.gate")
local core = require("tidewire.core.native")
local createNetwork = require("tidewire.client_network")

---@param environment table The core's `Environment`.
---@return table Network
---@return tidewire.Gate
return function(environment)
  local gate = Gate.new(environment.scheduler)
  local script = {}
  local manager = core.createClientManager(environment, core.scriptEvents(script))
  local Network
  Network, script.onReply, script.onPush = createNetwork(core.createClientPort(environment.protocol, manager))

  ---@type table|userdata|nil
  local component
  manager:disconnect()

  local peer = {}

  ---@param id integer
  ---@param replyId integer
  ---@param bytes string
  function peer:request(id, replyId, bytes)
    if not gate:call(component, "C2S_ReqMessageWithBytes", id, replyId, bytes) and replyId ~= 0 then
      gate:postpone(manager.reply, manager, 0, replyId, core.NetError.E_DISCONNECTED)
    end
  end

  ---Sends through this component from now on. Requests that wait on an earlier one end.
  ---@param attached table|userdata
  function Network:Attach(attached)
    if attached ~= component then
      manager:disconnect()
      component = attached
      manager:connect(peer)
    end
  end

  ---@param detached? table|userdata A component that has been replaced already changes nothing.
  function Network:Detach(detached)
    if detached == nil or detached == component then
      component = nil
      manager:disconnect()
    end
  end

  ---@param id? integer 0 for a reply without a body.
  ---@param replyId integer
  ---@param errorCode integer
  ---@param bytes? string
  function Network:RspMessage(id, replyId, errorCode, bytes)
    gate:deliver(manager.reply, manager, id or 0, replyId, errorCode, bytes or "")
  end

  ---@param id integer
  ---@param bytes? string
  function Network:NtfMessage(id, bytes)
    gate:deliver(manager.push, manager, id, bytes or "")
  end

  return Network, gate
end
