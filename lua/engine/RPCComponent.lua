-- The Lua half of the component that carries tidewire's four RPCs. Bind it to the component's class.

local UnLua = rawget(_G, "UnLua")

---@class RPCComponent
---@field UID? integer The game sets this on the DS, before or after play begins.
local M = UnLua and UnLua.Class() or {}

---@param side "DS"|"Client"
---@return table? Network Nil unless that side has been started.
local function network(side)
  local owner = rawget(_G, side)
  return owner and owner.Network
end

---One Lua state can hold the server's copy of a component and a client's, as in an editor.
---@param component table|userdata
---@return boolean isOnServer
---@return boolean isOnClient
local function sidesOf(component)
  local controller = component.GetOwner and component:GetOwner()
  if controller and controller.HasAuthority then
    return controller:HasAuthority(), controller:IsLocalController()
  end
  return component.S2C_RspMessageWithBytes ~= nil, component.C2S_ReqMessageWithBytes ~= nil
end

function M:ReceiveBeginPlay()
  local isOnServer, isOnClient = sidesOf(self)
  local ds, client = isOnServer and network("DS"), isOnClient and network("Client")
  if not ds and not client then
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
  DS.Network:ReceiveMessage(self.UID, id, replyId, bytes, self)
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
  Client.Network:NtfMessage(id, bytes)
end

M.S2C_NtfMessageWithBytes_UnReliable_Lua = M.S2C_NtfMessageWithBytes_Lua

return M
