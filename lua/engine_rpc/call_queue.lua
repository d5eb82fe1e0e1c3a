-- Keeps a manager from being re-entered. An engine may deliver an RPC inside the call that sent it, as on
-- a listen server. What arrives while the manager is busy waits in this queue until the next tick.

local core = require("tidewire.core.native")
local port = require("tidewire.runtime.port")

---@class tidewire.CallQueue
---@field isBusy boolean
---@field package pending table[] Each is a function and its arguments.
---@field failure? integer The error code of the last RPC, if it was not sent.
local CallQueue = {}
CallQueue.__index = CallQueue

---@return tidewire.CallQueue
function CallQueue.new()
  return setmetatable({ isBusy = false, pending = {} }, CallQueue)
end

---@param component table|userdata
---@param name string
local function invoke(component, name, ...)
  component[name](component, ...)
end

---Calls `fn` and logs its error. What arrives meanwhile waits for the next tick.
---@param fn function
---@return boolean ok
function CallQueue:run(fn, ...)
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
function CallQueue:callRpc(component, name, ...)
  local sent = self:run(invoke, component, name, ...)
  self.failure = not sent and core.NetError.E_DISCONNECTED or nil
  return sent
end

---@param component table|userdata
---@param name string
local function invokeQuietly(component, name, ...)
  pcall(invoke, component, name, ...)
end

---Like `callRpc`, but logs no error. It is for the library's own messages, whose failure would mean nothing to
---the game.
---@param component table|userdata
---@param name string
function CallQueue:callRpcQuietly(component, name, ...)
  self:run(invokeQuietly, component, name, ...)
end

---Calls `send`, and returns an error code if its RPC was not sent. The managers assume that sending cannot fail.
---@param send fun(...: any): tidewire.Outcome
---@return tidewire.Outcome
function CallQueue:outcomeOf(send, ...)
  self.failure = nil
  local outcome = send(...)
  return self.failure or outcome
end

---Calls `fn` in the next tick, after whatever was queued before it.
---@param fn function
function CallQueue:enqueue(fn, ...)
  table.insert(self.pending, table.pack(fn, ...))
end

---Passes an arrival to a manager: at once if the manager is idle and nothing is queued, and otherwise in the next tick.
---@param fn function
function CallQueue:deliver(fn, ...)
  if self.isBusy or self.pending[1] then
    self:enqueue(fn, ...)
  else
    self:run(fn, ...)
  end
end

---Runs the queued calls. Calls that they queue in turn wait for the next tick; otherwise a callback that always
---asks again would never let the frame end.
function CallQueue:flush()
  local calls = self.pending
  if calls[1] then
    self.pending = {}
    for _, call in ipairs(calls) do
      self:run(table.unpack(call, 1, call.n))
    end
  end
end

return CallQueue
