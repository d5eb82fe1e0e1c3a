-- Stands between a manager and the engine's component. An engine may deliver an RPC inside the call
-- that sent it, as on a listen server, and the managers must never be entered from inside themselves.

local core = require("tidewire.core.native")
local port = require("tidewire.runtime.port")

---@class tidewire.Gate
---@field isBusy boolean
---@field package postponed table[] Each is a function and its arguments.
---@field package rpcRaised boolean
local Gate = {}
Gate.__index = Gate

---@return tidewire.Gate
function Gate.new()
  return setmetatable({ isBusy = false, postponed = {}, rpcRaised = false }, Gate)
end

---@param component table|userdata
---@param name string
local function invoke(component, name, ...)
  component[name](component, ...)
end

---Calls `fn` and logs its error. What arrives meanwhile waits for the next tick.
---@param fn function
---@return boolean ok
function Gate:hold(fn, ...)
  local wasBusy = self.isBusy
  self.isBusy = true
  local ok, problem = pcall(fn, ...)
  self.isBusy = wasBusy
  if not ok then
    port.log("error", tostring(problem))
  end
  return ok
end

---Calls one of the component's RPCs.
---@param component table|userdata
---@param name string
---@return boolean sent
function Gate:call(component, name, ...)
  local sent = self:hold(invoke, component, name, ...)
  self.rpcRaised = not sent
  return sent
end

---@param component table|userdata
---@param name string
local function invokeQuietly(component, name, ...)
  pcall(invoke, component, name, ...)
end

---As `call`, for what no script has sent, so that an error would mean nothing to the game.
---@param component table|userdata
---@param name string
function Gate:callQuietly(component, name, ...)
  self:hold(invokeQuietly, component, name, ...)
end

---The managers take their peer for infallible, so this is where a sender learns that the RPC raised.
---@param send fun(...: any): tidewire.Outcome
---@return tidewire.Outcome
function Gate:outcomeOf(send, ...)
  self.rpcRaised = false
  local outcome = send(...)
  return self.rpcRaised and core.NetError.E_DISCONNECTED or outcome
end

---Calls `fn` in the next tick, after whatever was postponed before it.
---@param fn function
function Gate:postpone(fn, ...)
  table.insert(self.postponed, table.pack(fn, ...))
end

---Hands what has arrived to a manager: now if that is safe and keeps the order.
---@param fn function
function Gate:deliver(fn, ...)
  if self.isBusy or self.postponed[1] then
    self:postpone(fn, ...)
  else
    self:hold(fn, ...)
  end
end

---What these calls cause in turn waits again; otherwise a callback that always asks again would never let
---the frame end.
function Gate:flush()
  local calls = self.postponed
  if calls[1] then
    self.postponed = {}
    for _, call in ipairs(calls) do
      self:hold(table.unpack(call, 1, call.n))
    end
  end
end

return Gate
