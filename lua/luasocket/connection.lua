-- A TCP or TLS connection as a stream. No call waits for the network.

local task = require("tidewire.luasocket.task")

local socket = _G.require("socket")

---An address that has not answered after this long gets the next one as a rival, as in RFC 8305.
local ATTEMPT_DELAY_MS = 250
---The most that one `Receive` takes, so that a fast download does not hold up a frame.
local RECEIVE_BYTES = 512 * 1024
local WOULD_BLOCK = { timeout = true, wantread = true, wantwrite = true }

---@class tidewire.Network
---@field now fun(): number
---@field resolver tidewire.Resolver
---@field tls tidewire.Tls

---@class tidewire.Connection: tidewire.Stream
---@field socket? userdata
---@field private attempts userdata[] The sockets that are still connecting.
---@field private opening? tidewire.Stream Nil once the connection is open.
---@field private ending? string
---@field private queue table<integer, string> What is still to be sent, from `first` to `last`.
---@field private first integer
---@field private last integer
---@field private sentOfFirst integer
---@field private unsent integer
local Connection = {}
Connection.__index = Connection

---@param address string
---@param port integer
---@return userdata? attempt
---@return string? problem
local function beginAttempt(address, port)
  local attempt, problem = (address:find(":") and socket.tcp6 or socket.tcp)()
  if not attempt then
    return nil, problem
  end
  attempt:settimeout(0)
  problem = select(2, attempt:connect(address, port))
  if problem and problem ~= "timeout" then
    attempt:close()
    return nil, problem
  end
  return attempt
end

---Yields until one of the addresses has answered, or all have failed.
---@private
---@param addresses string[]
---@param port integer
---@param now fun(): number
---@return string? problem
function Connection:connect(addresses, port, now)
  local attempts, tried, nextAt, problem = self.attempts, 0, 0, nil
  while attempts[1] or tried < #addresses do
    if tried < #addresses and (not attempts[1] or now() >= nextAt) then
      tried, nextAt = tried + 1, now() + ATTEMPT_DELAY_MS
      local attempt, refusal = beginAttempt(addresses[tried], port)
      attempts[#attempts + 1], problem = attempt, problem or refusal
    end
    local _, settled = socket.select(nil, attempts, 0)
    for index = #attempts, 1, -1 do
      if settled[attempts[index]] then
        local attempt = table.remove(attempts, index)
        if attempt:getpeername() then
          self.socket = attempt
          return self:closeAttempts()
        end
        local _, refusal = attempt:receive(1)
        problem = problem or refusal
        attempt:close()
      end
    end
    if attempts[1] then
      coroutine.yield()
    end
  end
  return problem or "it has no address"
end

---@private
function Connection:closeAttempts()
  while self.attempts[1] do
    table.remove(self.attempts):close()
  end
end

---@param network tidewire.Network
---@param host string
---@param port integer
---@param isSecure boolean
---@return tidewire.Connection
function Connection.open(network, host, port, isSecure)
  local self =
    setmetatable({ attempts = {}, queue = {}, first = 1, last = 0, sentOfFirst = 0, unsent = 0 }, Connection)
  self.opening = task(function()
    if isSecure and network.tls.problem then
      error(network.tls.problem, 0)
    end
    local addresses, problem = network.resolver.resolve(host)
    if not addresses then
      error(("%s was not found: %s"):format(host, problem), 0)
    end
    problem = self:connect(addresses, port, network.now)
    if problem then
      network.resolver.forget(host)
      error(problem, 0)
    end
    self.socket:setoption("tcp-nodelay", true)
    if isSecure then
      network.tls.shakeHands(self, host)
    end
  end)
  return self
end

---A send that fails does not end the stream, since what the server said last may still be waiting to be read.
---@private
function Connection:flush()
  while self.first <= self.last and not self.opening and not self.ending do
    local bytes = self.queue[self.first]
    local sent, _, sentSoFar = self.socket:send(bytes, self.sentOfFirst + 1)
    sent = math.floor(sent or sentSoFar)
    self.unsent, self.sentOfFirst = self.unsent - (sent - self.sentOfFirst), sent
    if sent < #bytes then
      return
    end
    self.queue[self.first], self.first, self.sentOfFirst = nil, self.first + 1, 0
  end
end

function Connection:Receive()
  if self.opening and not self.ending then
    self.opening:Receive()
    self.ending = self.opening:Ending()
    if self.ending == "" then
      self.opening, self.ending = nil, nil
    end
  end
  if self.opening or self.ending then
    return ""
  end
  self:flush()
  local bytes, problem, partial = self.socket:receive(RECEIVE_BYTES)
  if problem and not WOULD_BLOCK[problem] then
    self.ending = problem == "closed" and "" or problem
  end
  return bytes or partial or ""
end

function Connection:Status()
  return self.opening and 0 or 1
end

function Connection:Ending()
  return self.ending
end

function Connection:Send(bytes)
  self.last, self.unsent = self.last + 1, self.unsent + #bytes
  self.queue[self.last] = bytes
  self:flush()
end

function Connection:Unsent()
  return self.unsent
end

function Connection:Close()
  self.ending = self.ending or "it was closed"
  self:closeAttempts()
  if self.socket then
    self.socket:close()
    self.socket = nil
  end
end

return Connection
