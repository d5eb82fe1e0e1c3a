-- Answers the clock's probes on the DS. Between ticks the time is stale, and an answer with it could say that
-- a probe came before it was sent. So probes wait for the next tick, in a queue that holds up no message.

---A probe starts with its number, which is below this.
local PROBE_NUMBERS = 128

---@param manager table
---@param registry tidewire.ComponentRegistry
---@return fun(uid: any, bytes: string, component: table|userdata|nil) receive
---@return fun() answerAll
return function(manager, registry)
  ---The components that have a probe waiting. Only the newest probe of each is kept.
  ---@type tidewire.Attachment[]
  local waiting = {}

  local function receive(uid, bytes, component)
    local attachment = registry.byComponent[component] or not component and registry:peek(uid)
    if attachment and not attachment.peer.window:receive(bytes) then
      -- A client that keeps sending probes has this library's clock, which ignores a mark if it knows none.
      if (bytes:byte() or PROBE_NUMBERS) < PROBE_NUMBERS then
        if attachment.hasProbed then
          attachment.peer.window:allowMarks()
        end
        attachment.hasProbed = true
      end
      if not attachment.probe then
        table.insert(waiting, attachment)
      end
      attachment.probe = bytes
    end
  end

  local function answerAll()
    -- An engine may deliver a new probe inside the call that sends an answer; it waits for the next tick.
    local count = #waiting
    for index = 1, count do
      local attachment = waiting[index]
      local bytes = attachment.probe
      attachment.probe = false
      if registry.byComponent[attachment.component] == attachment then
        manager:answerProbe(attachment.peer, bytes)
      end
    end
    table.move(waiting, count + 1, #waiting + count, 1)
  end

  return receive, answerAll
end
