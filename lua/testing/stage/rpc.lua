-- Calls between the Lua states of one test: its own, the rooms' and the clients'. They take no time.

local errors = require("tidewire.runtime.errors")
local copy = require("tidewire.testing.stage.copy")

-- Taken before the game runs, which may use these names for its own ends.
local Async, Wait = rawget(_G, "Async"), rawget(_G, "Wait")

---src/tools/testing/rpc-endpoints.ts is the other side.
---@class tidewire.RpcPort
---@field address fun(): integer
---@field send fun(address: integer, bytes: string)
---@field endReason fun(address: integer): string?
---@field loadDump fun(bytes: string): function
---@field openDebug fun(): debuglib
---@field hostNames fun(): string[]

local SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 0.02

local rpc = {
  TEST = 0,
  ---@type tidewire.RpcPort
  port = nil,
  ---What other states may call by name.
  ---@type table<string, function>
  services = {},
}

local exported, handles = {}, {}
---The local proxies for other states' values, by owner and handle; and each proxy's owner and handle.
local imported, origins = {}, {}
local answers, lastCallId = {}, 0

---Lets virtual time pass, in steps that stay small beside the time that has passed.
---@param condition fun(): any
---@param seconds number
---@return any result Nil if the time has run out.
function rpc.waitUntil(condition, seconds)
  local waited, result = 0, condition()
  while not result and waited < seconds do
    local pause = math.min(math.max(waited / 50, SHORTEST_PAUSE), LONGEST_PAUSE)
    Wait(pause)
    waited, result = waited + pause, condition()
  end
  return result or nil
end

---Raises an error again. If its text names no line of the game, the caller's line is added.
---@param problem any
function rpc.rethrow(problem)
  if type(problem) == "string" and (problem:find("^tidewire:%d+: ") or not problem:find("^[^\n]-:%d+: ")) then
    errors.raise((problem:gsub("^tidewire:%d+: ", "")))
  end
  error(problem, 0)
end

---@param value any
---@return integer owner
---@return integer handle
local function refer(value)
  if origins[value] then
    return table.unpack(origins[value])
  elseif not handles[value] then
    exported[#exported + 1] = value
    handles[value] = #exported
  end
  return rpc.port.address(), handles[value]
end

---@param owner integer
---@param handle integer
---@param isCallable boolean
---@return any
local function resolve(owner, handle, isCallable)
  if owner == rpc.port.address() then
    return exported[handle]
  end
  local key = owner .. " " .. handle
  if not imported[key] then
    imported[key] = isCallable and function(...)
      return rpc.call(owner, handle, ...)
    end or setmetatable({}, { __name = "another script's object" })
    origins[imported[key]] = { owner, handle }
  end
  return imported[key]
end

---Calls a function in another Lua state. If that function waits, so does the caller.
---@param address integer
---@param target string|integer A service, or a function's handle.
---@return any ...
function rpc.call(address, target, ...)
  lastCallId = lastCallId + 1
  local callId, port = lastCallId, rpc.port
  local message = { from = port.address(), callId = callId, target = target, values = table.pack(...) }
  port.send(address, copy.write(message, refer, origins))
  rpc.waitUntil(function()
    return answers[callId] or port.endReason(address)
  end, math.huge)
  local answer = answers[callId] or errors.raise(port.endReason(address) --[[@as string]])
  answers[callId] = nil
  if not answer[1] then
    rpc.rethrow(answer[2])
  end
  return table.unpack(answer, 2, answer.n)
end

---@param bytes string
function rpc.receive(bytes)
  local message = copy.read(bytes, resolve)
  if message.target == nil then
    answers[message.callId] = message.values
    return
  end
  Async(function()
    local fn = rpc.services[message.target] or exported[message.target]
    local values = table.pack(pcall(fn, table.unpack(message.values, 1, message.values.n)))
    rpc.port.send(message.from, copy.write({ callId = message.callId, values = values }, refer, origins))
  end)
end

return rpc
