-- A client's listeners for pushes: for each id, one per scope, in order of registration.

local tasks = require("tidewire.runtime.tasks")

---@class tidewire.Listener
---@field id integer
---@field scope any
---@field method function
---@field place string

---A listener's place in a list. It is emptied when the listener is removed.
---@alias tidewire.Slot { listener?: tidewire.Listener }

---@class tidewire.ListenerList: { [integer]: tidewire.Slot }
---@field removed integer

---@class tidewire.Listeners
---@field package byId table<integer, tidewire.ListenerList>
---@field package byScope table<any, table<integer, tidewire.Slot>>
local Listeners = {}
Listeners.__index = Listeners

local NO_SCOPE = {}

---@return tidewire.Listeners
function Listeners.new()
  return setmetatable({ byId = {}, byScope = {} }, Listeners)
end

---@param id integer
---@param scope any
---@return tidewire.Listener?
function Listeners:find(id, scope)
  local own = self.byScope[scope or NO_SCOPE]
  return own and own[id] and own[id].listener
end

---@param listener tidewire.Listener
---@return tidewire.Listener? first The scope's earlier listener, which is kept instead.
function Listeners:add(listener)
  local id, key, slot = listener.id, listener.scope or NO_SCOPE, { listener = listener }
  local own = self.byScope[key] or {}
  if own[id] then
    return own[id].listener
  end
  self.byScope[key], own[id] = own, slot
  self.byId[id] = self.byId[id] or { removed = 0 }
  table.insert(self.byId[id], slot)
  return nil
end

---@param id integer
---@param scope any
---@return boolean wasListening
function Listeners:remove(id, scope)
  local key = scope or NO_SCOPE
  local own = self.byScope[key]
  local slot = own and own[id]
  if not slot then
    return false
  end
  own[id], slot.listener = nil, nil
  if next(own) == nil then
    self.byScope[key] = nil
  end
  -- A push may be going through the list, so it is never edited, only replaced when half of it is dead.
  local list = self.byId[id]
  list.removed = list.removed + 1
  if list.removed * 2 > #list then
    local living = { removed = 0 }
    for _, other in ipairs(list) do
      if other.listener then
        living[#living + 1] = other
      end
    end
    self.byId[id] = living
  end
  return true
end

---@param scope any
function Listeners:removeScope(scope)
  for id in pairs(self.byScope[scope or NO_SCOPE] or {}) do
    self:remove(id, scope)
  end
end

---@return tidewire.Listener[]
function Listeners:all()
  local all = {}
  for _, list in pairs(self.byId) do
    for _, slot in ipairs(list) do
      all[#all + 1] = slot.listener
    end
  end
  return all
end

---@param id integer
---@param message table|string
function Listeners:call(id, message)
  local list = self.byId[id]
  for index = 1, list and #list or 0 do
    local listener = list[index].listener
    if listener then
      tasks.start(listener.method, listener.scope, message)
    end
  end
end

return Listeners
