-- The Lua half of the component that carries tidewire's four RPCs. Bind it to the component's class.

---@param owner any
---@param name string
---@return any
local function index(owner, name)
  return owner[name]
end

---`owner[name]`, or nil where that raises, as a strict `_G` or an engine's object may for a name that it lacks.
---@param owner any
---@param name string
---@return any
local function tryIndex(owner, name)
  local ok, value = pcall(index, owner, name)
  return ok and value or nil
end

local UnLua = tryIndex(_G, "UnLua")

---@class RPCComponent
---@field UID? integer The game sets this on the DS, before or after play begins. 0 counts as not set.
local M = UnLua and UnLua.Class() or {}

---@param side "DS"|"Client"
---@return table? Network Nil unless that side has been started; a team's own may have no `Attach`.
local function network(side)
  local found = tryIndex(tryIndex(_G, side), "Network")
  return tryIndex(found, "Attach") and found
end

---One Lua state can hold the server's copy of a component and a client's, as in an editor.
---@param component any
---@return boolean isOnServer
---@return boolean isOnClient
local function sidesOf(component)
  local owner = tryIndex(component, "GetOwner") and component:GetOwner()
  if not tryIndex(owner, "HasAuthority") then
    return tryIndex(component, "S2C_RspMessageWithBytes") ~= nil,
      tryIndex(component, "C2S_ReqMessageWithBytes") ~= nil
  elseif tryIndex(owner, "IsLocalController") then
    return owner:HasAuthority(), owner:IsLocalController()
  end
  return owner:HasAuthority(), not owner:HasAuthority()
end

function M:ReceiveBeginPlay()
  local isOnServer, isOnClient = sidesOf(self)
  local ds, client = isOnServer and network("DS"), isOnClient and network("Client")
  if not ds and not client and not tryIndex(tryIndex(_G, isOnServer and "DS" or "Client"), "Network") then
    error("call Tidewire.StartDS() or Tidewire.StartClient() before the component begins play")
  end
  if ds then
    ds:Attach(self)
  end
  if client then
    client:Attach(self)
  end
end

function M:ReceiveEndPlay()
  for _, side in ipairs({ "Client", "DS" }) do
    if network(side) then
      network(side):Detach(self)
    end
  end
end

---@param id integer
---@param replyId integer
---@param bytes? string
function M:C2S_ReqMessageWithBytes_Lua(id, replyId, bytes)
  DS.Network:ReceiveMessage(tryIndex(self, "UID"), id, replyId, bytes, self)
end

---@param id integer
---@param replyId integer
---@param errorCode integer
---@param bytes? string
function M:S2C_RspMessageWithBytes_Lua(id, replyId, errorCode, bytes)
  Client.Network:RspMessage(id, replyId, errorCode, bytes)
end

---@param id integer
---@param bytes? string
function M:S2C_NtfMessageWithBytes_Lua(id, bytes)
  Client.Network:NtfMessage(id, bytes, self)
end

M.S2C_NtfMessageWithBytes_UnReliable_Lua = M.S2C_NtfMessageWithBytes_Lua

return M
