-- Maps components to players. The game may set a component's `UID` at any time without telling us,
-- so the UIDs are read again whenever the answer matters.

local tryIndex = require("tidewire.native.try_index")

---@class tidewire.Attachment
---@field component table|userdata
---@field order integer
---@field peer table The core's `ToClient`.
---@field uid? integer The UID that the manager knows it by.
---@field hasProbed? true
---@field probe? string|false The probe that waits for the next tick.

---@class tidewire.ComponentRegistry
---@field byComponent table<table|userdata, tidewire.Attachment>
---@field package byUid table<integer, tidewire.Attachment>
---@field package all tidewire.Attachment[]
---@field package unbound tidewire.Attachment[]
---@field package manager table
---@field package lastOrder integer
local ComponentRegistry = {}
ComponentRegistry.__index = ComponentRegistry

---A new component may take over a UID, as when a player reconnects. Each message looks for that among this
---many of the newest, and each frame among the rest, so that many components without a UID slow no message.
local NEW_COMPONENTS_PER_MESSAGE = 4

---@param manager table
---@return tidewire.ComponentRegistry
function ComponentRegistry.new(manager)
  local registry = { manager = manager, byComponent = {}, byUid = {}, all = {}, unbound = {}, lastOrder = 0 }
  return setmetatable(registry, ComponentRegistry)
end

---0 is what an engine's integer property holds until it is set.
---@param component table|userdata
---@return integer?
function ComponentRegistry.uidOf(component)
  local uid = tryIndex(component, "UID")
  return type(uid) == "number" and uid ~= 0 and math.tointeger(uid) or nil
end

local uidOf = ComponentRegistry.uidOf

---@param list tidewire.Attachment[]
---@param attachment tidewire.Attachment
local function remove(list, attachment)
  for index = #list, 1, -1 do
    if list[index] == attachment then
      table.remove(list, index)
      return
    end
  end
end

---@package
---@param attachment? tidewire.Attachment
function ComponentRegistry:unbind(attachment)
  local uid = attachment and attachment.uid
  if attachment and uid then
    self.byUid[uid], attachment.uid = nil, nil
    table.insert(self.unbound, attachment)
    self.manager:leave(uid)
  end
end

---Reads one component's UID again. Of two components with one UID, the later attached is the player.
---@param attachment tidewire.Attachment
function ComponentRegistry:update(attachment)
  local uid = uidOf(attachment.component)
  if uid == attachment.uid then
    return
  end
  self:unbind(attachment)
  local holder = self.byUid[uid]
  if not uid or (holder and holder.order > attachment.order and uidOf(holder.component) == uid) then
    return
  end
  self:unbind(holder)
  -- Unbinding answers waiting requests, and inside an RPC the engine may detach anything.
  if self.byComponent[attachment.component] == attachment then
    self.byUid[uid], attachment.uid = attachment, uid
    remove(self.unbound, attachment)
    self.manager:join(uid, attachment.peer)
  end
end

---@return boolean
function ComponentRegistry:isEmpty()
  return self.all[1] == nil
end

function ComponentRegistry:updateAll()
  for _, attachment in ipairs(self.all) do
    self:update(attachment)
  end
end

---@param most? integer Only this many of the newest.
function ComponentRegistry:updateUnbound(most)
  local unbound = self.unbound
  for index = #unbound, most and math.max(1, #unbound - most + 1) or 1, -1 do
    if unbound[index] then
      self:update(unbound[index])
    end
  end
end

---Like `find`, but by the UIDs as they were last read, so it never calls the manager.
---@param uid any
---@return tidewire.Attachment?
function ComponentRegistry:peek(uid)
  return self.byUid[uid]
end

---@param uid any
---@return tidewire.Attachment?
function ComponentRegistry:find(uid)
  if self.unbound[1] then
    self:updateUnbound(NEW_COMPONENTS_PER_MESSAGE)
  end
  local attachment = self.byUid[uid]
  if not attachment or uidOf(attachment.component) ~= uid then
    self:updateAll()
  end
  return self.byUid[uid]
end

---@param component table|userdata
---@param peer table
function ComponentRegistry:attach(component, peer)
  if not self.byComponent[component] then
    self.lastOrder = self.lastOrder + 1
    local attachment = { component = component, peer = peer, order = self.lastOrder }
    self.byComponent[component] = attachment
    table.insert(self.all, attachment)
    table.insert(self.unbound, attachment)
    self:update(attachment)
  end
end

---@param component table|userdata
function ComponentRegistry:detach(component)
  local attachment = self.byComponent[component]
  if attachment then
    self.byComponent[component] = nil
    remove(self.all, attachment)
    self:unbind(attachment)
    remove(self.unbound, attachment)
  end
end

return ComponentRegistry
