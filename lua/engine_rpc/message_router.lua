-- Passes each message that reaches the DS to the manager, under its player's UID. A client can begin play, and
-- send, before the game has given its component a UID; those messages wait here.

local ComponentRegistry = require("tidewire.engine_rpc.component_registry")
local core = require("tidewire.core.native")
local port = require("tidewire.runtime.port")

local NetError = core.NetError

---A client is told of a request that has waited longer than this, so that it restarts its timeout.
local LONGEST_UNANNOUNCED_MS = 1000

---@class tidewire.EarlyMessages: { [integer]: { id: integer, replyId: integer, bytes: string } }
---@field since number
---@field size integer

---@param environment table The core's `Environment`.
---@param manager table
---@param registry tidewire.ComponentRegistry
---@param refuse fun(component: table|userdata|nil, replyId: integer, errorCode: integer)
---@return fun(uid: any, id: integer, replyId: integer, bytes: string, component: table|userdata|nil) receive
---@return fun() releaseAll
return function(environment, manager, registry, refuse)
  local now, settings = environment.scheduler.now, environment.settings

  ---@type table<table|userdata, tidewire.EarlyMessages>
  local early = {}

  ---@param component table|userdata
  ---@return boolean
  local function awaitsUid(component)
    return registry.byComponent[component] ~= nil and ComponentRegistry.uidOf(component) == nil
  end

  ---@param component table|userdata
  ---@param id integer
  ---@param replyId integer
  ---@param bytes string
  ---@return boolean accepted
  local function deliver(component, id, replyId, bytes)
    local attachment = registry.byComponent[component]
    if attachment then
      registry:update(attachment)
    end
    if attachment and attachment.uid then
      manager:receive(attachment.uid, id, replyId, bytes)
      return true
    end
    refuse(component, replyId, NetError.E_DISCONNECTED)
    return false
  end

  ---@param component table|userdata
  ---@param id integer
  ---@param replyId integer
  ---@param bytes string
  local function buffer(component, id, replyId, bytes)
    local messages = early[component] or { since = now(), size = 0 }
    early[component] = messages
    local limits = settings.limits
    if #messages < limits.waitingMessages and messages.size + #bytes <= limits.waitingBytes then
      table.insert(messages, { id = id, replyId = replyId, bytes = bytes })
      messages.size = messages.size + #bytes
    else
      port.log(
        "warn",
        ("Message %s was refused: too many are waiting for their component's UID"):format(tostring(id))
      )
      refuse(component, replyId, NetError.E_QUEUE_FULL)
    end
  end

  ---@param component table|userdata
  local function release(component)
    local messages, refused = early[component], 0
    early[component] = nil
    local isLate = now() - messages.since > LONGEST_UNANNOUNCED_MS
    for _, message in ipairs(messages) do
      if not deliver(component, message.id, message.replyId, message.bytes) then
        refused = refused + 1
      elseif isLate then
        manager:announceLateStart(ComponentRegistry.uidOf(component), message.replyId)
      end
    end
    if refused > 0 then
      port.log("warn", ("A component got no UID of its own; %d of its messages were refused"):format(refused))
    end
  end

  local function receive(uid, id, replyId, bytes, component)
    if not component then
      local attachment = registry:find(uid)
      component = attachment and attachment.component
    elseif awaitsUid(component) then
      buffer(component, id, replyId, bytes)
      return
    end
    if early[component] then
      release(component)
    end
    if not deliver(component, id, replyId, bytes) then
      local text = "Message %s from UID %s was refused: its component is not attached, or has been replaced"
      port.log("warn", text:format(tostring(id), tostring(uid)))
    end
  end

  local function releaseAll()
    for component, messages in pairs(early) do
      if not awaitsUid(component) or now() - messages.since >= settings.requestTimeout * 1000 then
        release(component)
      end
    end
  end

  return receive, releaseAll
end
