-- Calls between the Lua states of one test: its own, the rooms' and the clients'. They take no time.

local errors = require("tidewire.runtime.errors")
local copy = require("tidewire.testing.stage.copy")

-- Taken before the game runs, which may use these names for its own ends.
local Async, Wait = rawget(_G, "Async"), rawget(_G, "Wait")

---src/testing/peers.ts is the other side.
---@class tidewire.PeerPort
---@field address fun(): integer
---@field post fun(address: integer, bytes: string)
---@field whyGone fun(address: integer): string?
---@field loadDump fun(bytes: string): function
---@field openDebug fun(): debuglib
---@field hostNames fun(): string[]

local SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 0.02

local peer = {
  TEST = 0,
  ---@type tidewire.PeerPort
  port = nil,
  ---What other states may call by name.
  ---@type table<string, function>
  services = {},
}

local lent, handles = {}, {}
---What stands here for another state's values, by owner and handle; and the way back.
local borrowed, origins = {}, {}
local answers, lastTicket = {}, 0

---Lets virtual time pass, in steps that stay small beside the time that has passed.
---@param condition fun(): any
---@param seconds number
---@return any result Nil if the time has run out.
function peer.waitUntil(condition, seconds)
  local waited, result = 0, condition()
  while not result and waited < seconds do
    local pause = math.min(math.max(waited / 50, SHORTEST_PAUSE), LONGEST_PAUSE)
    Wait(pause)
    waited, result = waited + pause, condition()
  end
  return result or nil
end

---Passes on an error. One that names no line of the game gets the caller's.
---@param problem any
function peer.rethrow(problem)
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
    lent[#lent + 1] = value
    handles[value] = #lent
  end
  return peer.port.address(), handles[value]
end

---@param owner integer
---@param handle integer
---@param isCallable boolean
---@return any
local function resolve(owner, handle, isCallable)
  if owner == peer.port.address() then
    return lent[handle]
  end
  local key = owner .. " " .. handle
  if not borrowed[key] then
    borrowed[key] = isCallable and function(...)
      return peer.call(owner, handle, ...)
    end or setmetatable({}, { __name = "another script's object" })
    origins[borrowed[key]] = { owner, handle }
  end
  return borrowed[key]
end

---Waits if what it calls does.
---@param address integer
---@param target string|integer A service, or a function's handle.
---@return any ...
function peer.call(address, target, ...)
  lastTicket = lastTicket + 1
  local ticket, port = lastTicket, peer.port
  local letter = { from = port.address(), ticket = ticket, target = target, values = table.pack(...) }
  port.post(address, copy.write(letter, refer, origins))
  peer.waitUntil(function()
    return answers[ticket] or port.whyGone(address)
  end, math.huge)
  local answer = answers[ticket] or errors.raise(port.whyGone(address) --[[@as string]])
  answers[ticket] = nil
  if not answer[1] then
    peer.rethrow(answer[2])
  end
  return table.unpack(answer, 2, answer.n)
end

---@param bytes string
function peer.receive(bytes)
  local letter = copy.read(bytes, resolve)
  if letter.target == nil then
    answers[letter.ticket] = letter.values
    return
  end
  Async(function()
    local fn = peer.services[letter.target] or lent[letter.target]
    local values = table.pack(pcall(fn, table.unpack(letter.values, 1, letter.values.n)))
    peer.port.post(letter.from, copy.write({ ticket = letter.ticket, values = values }, refer, origins))
  end)
end

return peer
