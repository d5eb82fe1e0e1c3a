-- Stands between a manager and the engine's component. An engine may deliver an RPC inside the call
-- that sent it, as on a listen server, and the managers must never be entered from inside themselves.

local port = require("tidewire.port")

---@class tidewire.Gate
---@field package scheduler table
---@field package busy integer
---@field package postponed integer
local Gate = {}
Gate.__index = Gate

---@param scheduler table
---@return tidewire.Gate
function Gate.new(scheduler)
  return setmetatable({ scheduler = scheduler, busy = 0, postponed = 0 }, Gate)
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
  self.busy = self.busy + 1
  local ok, problem = pcall(fn, ...)
  self.busy = self.busy - 1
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
  return self:hold(invoke, component, name, ...)
end

---Calls `fn` in the next tick, after whatever was postponed before it.
---@param fn function
function Gate:postpone(fn, ...)
  local args = table.pack(...)
  self.postponed = self.postponed + 1
  self.scheduler:soon(function()
    self.postponed = self.postponed - 1
    self:hold(fn, table.unpack(args, 1, args.n))
  end)
end

---Hands what has arrived to a manager: now if that is safe and keeps the order.
---@param fn function
function Gate:deliver(fn, ...)
  if self.busy > 0 or self.postponed > 0 then
    self:postpone(fn, ...)
  else
    self:hold(fn, ...)
  end
end

return Gate
