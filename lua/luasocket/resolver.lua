-- A host's name to its IP addresses.

local socket = _G.require("socket")

---@param host string
---@return boolean
local function isAddress(host)
  return host:find("^%d+%.%d+%.%d+%.%d+$") ~= nil or host:find(":") ~= nil
end

---@param stream tidewire.Stream
---@return string[]? addresses
---@return string? problem
local function awaitAddresses(stream)
  local text = stream:Receive()
  while not stream:Ending() do
    coroutine.yield()
    text = text .. stream:Receive()
  end
  local problem, addresses = stream:Ending(), {}
  stream:Close()
  for address in text:gmatch("%S+") do
    addresses[#addresses + 1] = isAddress(address) and address or nil
  end
  return problem == "" and addresses or nil, problem
end

---@param resolveInEngine? fun(host: string): tidewire.Stream
---@return tidewire.Resolver
return function(resolveInEngine)
  ---LuaSocket's own look-up waits for the answer, so each answer is kept until none of its addresses works.
  ---@type table<string, string[]>
  local known = {}

  ---@class tidewire.Resolver
  local resolver = {}

  ---@param host string
  function resolver.forget(host)
    known[host] = nil
  end

  ---It may yield.
  ---@param host string
  ---@return string[]? addresses
  ---@return string? problem
  function resolver.resolve(host)
    if isAddress(host) then
      return { host }
    elseif host == "localhost" then
      return { "127.0.0.1", "::1" }
    elseif resolveInEngine then
      return awaitAddresses(resolveInEngine(host))
    elseif not known[host] then
      local records, problem = socket.dns.getaddrinfo(host)
      if not records then
        return nil, problem
      end
      known[host] = {}
      for index, record in ipairs(records) do
        known[host][index] = record.addr
      end
    end
    return known[host]
  end

  return resolver
end
