-- Writes an edit's changes into the live game. The heap walk that follows replaces the references to objects.

local graph = require("tidewire.reload.graph")

local setRawMetatable, setupvalue, upvaluejoin = debug.setmetatable, debug.setupvalue, debug.upvaluejoin

---@param changes tidewire.Changes
return function(changes)
  local pairing = changes.pairing
  for _, change in ipairs(changes.applicable) do
    local target = change.target --[[@as table]]
    if change.items then
      for index = 1, math.max(rawlen(target), #change.items) do
        rawset(target, index, change.items[index])
      end
    elseif pairing.new.isUpvalue[change.parent] then
      setupvalue(target.fn, target.index, change.value)
    elseif rawequal(change.slot, graph.METATABLE) then
      setRawMetatable(target, change.value)
    else
      rawset(target, change.liveSlot, change.value)
    end
  end

  -- The new functions share the live functions' upvalues, and so get their state.
  for fn, own in next, pairing.new.upvalues do
    for index, upvalue in next, own do
      local live = changes.liveOf[pairing.oldOf[upvalue]] --[[@as tidewire.LiveUpvalue?]]
      if live then
        upvaluejoin(fn, index, live.fn, live.index)
      end
    end
  end
end
