-- `DS.Network` over an engine's components, one for each player.

local Gate = require("tidewire.engine.gate")
local Roster = require("tidewire.engine.roster")
local core = require("tidewire.core.native")
local createNetwork = require("tidewire.ds_network")
local port = require("tidewire.port")

local NetError = core.NetError

---@param gate tidewire.Gate
---@param component table|userdata
---@return table peer The core's `ToClient`.
local function peerFor(gate, component)
  return {
    reply = function(_, id, replyId, errorCode, bytes)
      gate:call(component, "S2C_RspMessageWithBytes", id, replyId, errorCode, bytes or "")
    end,
    push = function(_, id, bytes, unreliable)
      gate:call(component, "S2C_NtfMessageWithBytes", id, unreliable, bytes)
    end,
  }
end

---@param environment table The core's `Environment`.
---@return table Network
---@return tidewire.Gate
return function(environment)
  local scheduler, settings = environment.scheduler, environment.settings
  local gate = Gate.new(scheduler)
  local manager = core.createDsManager(environment)
  local roster = Roster.new(manager)

  local script = {}
  local ds = core.createDsPort(environment.protocol, manager, script)
  local send, broadcast = ds.send, ds.broadcast
  function ds.send(uid, ...)
    roster:find(uid)
    return send(uid, ...)
  end
  function ds.broadcast(...)
    roster:refresh()
    return broadcast(...)
  end
  local Network
  Network, script.onRequest = createNetwork(ds)

  ---What each component sent before it had a UID: a client can begin play before the game has set one.
  ---@type table<table|userdata, { since: number, size: integer, [integer]: table }>
  local early = {}

  ---@param component table|userdata|nil
  ---@param replyId integer
  ---@param errorCode integer
  local function refuse(component, replyId, errorCode)
    if component and replyId ~= 0 then
      peerFor(gate, component):reply(0, replyId, errorCode)
    end
  end

  ---@param component table|userdata
  ---@return boolean settled
  local function releaseEarly(component)
    local messages, attachment = early[component], roster.byComponent[component]
    roster:find(nil)
    local uid = attachment and attachment.uid
    if attachment and not uid and scheduler.now() - messages.since < settings.requestTimeout * 1000 then
      return false
    end
    early[component] = nil
    if not uid then
      port.log("warn", #messages .. " messages were refused: their component never got a UID of its own")
    end
    for _, message in ipairs(messages) do
      if uid then
        manager:receive(uid, message.id, message.replyId, message.bytes)
      else
        refuse(component, message.replyId, NetError.E_DISCONNECTED)
      end
    end
    return true
  end

  ---@param component table|userdata
  local function watchEarly(component)
    scheduler:soon(function()
      if early[component] and not releaseEarly(component) then
        watchEarly(component)
      end
    end)
  end

  ---@param component table|userdata
  ---@param message { id: integer, replyId: integer, bytes: string }
  local function keepEarly(component, message)
    if not early[component] then
      early[component] = { since = scheduler.now(), size = 0 }
      watchEarly(component)
    end
    local messages, limits = early[component], settings.limits
    if #messages >= limits.waitingMessages or messages.size + #message.bytes > limits.waitingBytes then
      refuse(component, message.replyId, NetError.E_QUEUE_FULL)
    else
      messages[#messages + 1], messages.size = message, messages.size + #message.bytes
    end
  end

  ---@param uid? integer
  ---@param id integer
  ---@param replyId integer
  ---@param bytes string
  ---@param component? table|userdata
  local function receive(uid, id, replyId, bytes, component)
    if early[component] then
      releaseEarly(component)
    end
    local attachment = roster:find(uid)
    if attachment and (component == nil or attachment.component == component) then
      manager:receive(uid, id, replyId, bytes)
    elseif roster.byComponent[component] then
      keepEarly(component, { id = id, replyId = replyId, bytes = bytes })
    else
      port.log("warn", ("Message %s was refused: no attached component has the UID %s"):format(id, uid))
      refuse(component, replyId, NetError.E_DISCONNECTED)
    end
  end

  ---@param component table|userdata Its `UID` may be set later.
  function Network:Attach(component)
    roster:attach(component, peerFor(gate, component))
  end

  ---@param component table|userdata
  function Network:Detach(component)
    roster:detach(component)
  end

  ---@param uid? integer
  ---@param id integer
  ---@param replyId integer
  ---@param bytes? string
  ---@param component? table|userdata Lets a message wait for its component's UID, and tells two with one UID apart.
  function Network:ReceiveMessage(uid, id, replyId, bytes, component)
    gate:deliver(receive, uid, id, replyId, bytes or "", component)
  end

  return Network, gate
end
