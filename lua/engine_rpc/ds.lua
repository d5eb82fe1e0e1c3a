-- `DS.Network` over an engine's components, one for each player.

local Roster = require("tidewire.engine_rpc.roster")
local addMessaging = require("tidewire.api.room.messaging")
local core = require("tidewire.core.native")
local createProbeDesk = require("tidewire.engine_rpc.probe_desk")
local createReception = require("tidewire.engine_rpc.reception")
local expectComponent = require("tidewire.engine_rpc.expect_component")
local timekeeper = require("tidewire.engine_rpc.timekeeper")

local CLOCK_ID, tointeger = core.CLOCK_ID, math.tointeger

---@param gate tidewire.Gate
---@param component table|userdata
---@return table peer The core's `ToClient`.
local function peerFor(gate, component)
  return {
    -- A script may write 3.0 for 3, which an engine's binding need not accept.
    reply = function(_, id, replyId, errorCode, bytes)
      gate:call(
        component,
        "S2C_RspMessageWithBytes",
        id,
        tointeger(replyId),
        tointeger(errorCode),
        bytes or ""
      )
    end,
    push = function(_, id, bytes, unreliable)
      local call = id == CLOCK_ID and gate.callQuietly or gate.call
      call(gate, component, "S2C_NtfMessageWithBytes", id, unreliable, bytes)
    end,
  }
end

---@param environment table The core's `Environment`.
---@param gate tidewire.Gate
---@return table Network
---@return fun() onFrame
return function(environment, gate)
  local manager = core.createDsManager(environment)
  local roster = Roster.new(manager)
  timekeeper.roster = roster
  local receiveProbe, answerProbes = createProbeDesk(manager, roster)
  local receive, releaseEarly = createReception(
    environment,
    manager,
    roster,
    function(component, replyId, code)
      if component and replyId ~= 0 then
        peerFor(gate, component):reply(0, replyId, code)
      end
    end
  )

  local script = {}
  local ds = core.createDsPort(environment.protocol, manager, script)
  local reply, send, broadcast = ds.reply, ds.send, ds.broadcast
  function ds.reply(...)
    return gate:outcomeOf(reply, ...)
  end
  function ds.send(uid, ...)
    roster:find(uid)
    return gate:outcomeOf(send, uid, ...)
  end
  function ds.broadcast(...)
    roster:updateAll()
    return broadcast(...)
  end
  local multicast = ds.multicast
  function ds.multicast(...)
    roster:updateAll()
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
    roster:attach(component, peerFor(gate, component))
  end

  ---@param component table|userdata
  function Network:Detach(component)
    roster:detach(component)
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
      gate:deliver(receive, uid, id, replyId or 0, bytes or "", component)
    end
  end

  return Network, function()
    answerProbes()
    roster:updateUnbound()
    releaseEarly()
  end
end
