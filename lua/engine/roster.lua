-- Which component is which player. The game sets a component's `UID` when it likes and tells nobody,
-- so the components are looked at again whenever the answer matters.

---@class tidewire.Attachment
---@field component table|userdata
---@field order integer
---@field peer table The core's `ToClient`.
---@field uid? integer The UID that the manager knows it by.

---@class tidewire.Roster
---@field byComponent table<table|userdata, tidewire.Attachment>
---@field package byUid table<integer, tidewire.Attachment>
---@field package unbound table<tidewire.Attachment, true>
---@field package manager table
---@field package attached integer
local Roster = {}
Roster.__index = Roster

---@param manager table
---@return tidewire.Roster
function Roster.new(manager)
  return setmetatable({ manager = manager, byComponent = {}, byUid = {}, unbound = {}, attached = 0 }, Roster)
end

---@param component table|userdata
---@return integer?
local function readUid(component)
  return component.UID
end

---An engine raises an error for a field of an object that it has destroyed.
---@param attachment tidewire.Attachment
---@return integer?
local function currentUid(attachment)
  local ok, uid = pcall(readUid, attachment.component)
  return ok and uid or nil
end

---@param attachment tidewire.Attachment
function Roster:unbind(attachment)
  local uid = attachment.uid
  if uid then
    self.byUid[uid], attachment.uid, self.unbound[attachment] = nil, nil, true
    self.manager:leave(uid)
  end
end

---Of two components with one UID the later is the player, as when a player reconnects.
---@param attachment tidewire.Attachment
---@param uid integer?
function Roster:claim(attachment, uid)
  local holder = self.byUid[uid]
  if not uid or (holder and holder.order > attachment.order and currentUid(holder) == uid) then
    return
  end
  self.byUid[uid], attachment.uid, self.unbound[attachment] = attachment, uid, nil
  if holder then
    holder.uid, self.unbound[holder] = nil, true
  end
  self.manager:join(uid, attachment.peer)
end

---Binding calls the engine, which may attach or detach, so the loop that finds the changes makes none.
---@param candidates table<any, any> Has attachments as its keys or as its values.
function Roster:look(candidates)
  local changed
  for key, value in pairs(candidates) do
    local attachment = value == true and key or value
    if attachment.uid ~= currentUid(attachment) then
      changed = changed or {}
      changed[#changed + 1] = attachment
    end
  end
  if not changed then
    return
  end
  table.sort(changed, function(first, second)
    return first.order < second.order
  end)
  for _, attachment in ipairs(changed) do
    self:unbind(attachment)
    if self.byComponent[attachment.component] == attachment then
      self:claim(attachment, currentUid(attachment))
    end
  end
end

function Roster:refresh()
  self:look(self.byComponent)
end

---@param uid any
---@return tidewire.Attachment?
function Roster:find(uid)
  if next(self.unbound) then
    self:look(self.unbound)
  end
  local attachment = self.byUid[uid]
  if not attachment or currentUid(attachment) ~= uid then
    self:refresh()
  end
  return self.byUid[uid]
end

---@param component table|userdata
---@param peer table
function Roster:attach(component, peer)
  if not self.byComponent[component] then
    self.attached = self.attached + 1
    local attachment = { component = component, peer = peer, order = self.attached }
    self.byComponent[component], self.unbound[attachment] = attachment, true
  end
end

---@param component table|userdata
function Roster:detach(component)
  local attachment = self.byComponent[component]
  if attachment then
    self.byComponent[component] = nil
    self:unbind(attachment)
    self.unbound[attachment] = nil
  end
end

return Roster
