-- What a native package's tidewire/luasocket.lua returns: primitives over LuaSocket, and LuaSec where it is installed.

local Connection = require("tidewire.luasocket.connection")
local createResolver = require("tidewire.luasocket.resolver")
local createTls = require("tidewire.luasocket.tls")
local download = require("tidewire.luasocket.download")
local gunzip = require("tidewire.luasocket.gunzip")
local task = require("tidewire.luasocket.task")

local socket = _G.require("socket")
-- A client that is no guest replaces these.
local open, remove = io.open, os.remove

---@class tidewire.LuaSocketOptions
---@field Certificates? string A file of the certificates to trust, in place of the system's.
---@field Resolve? fun(host: string): tidewire.Stream Its bytes are the host's IP addresses, with spaces between them.

---LuaSocket has only the date, which can be set back.
---@return fun(): number milliseconds
local function createClock()
  local last, elapsed = socket.gettime(), 0
  return function()
    local now = socket.gettime()
    last, elapsed = now, elapsed + math.max(now - last, 0)
    return elapsed * 1000
  end
end

---@param options? tidewire.LuaSocketOptions
---@return tidewire.Primitives
return function(options)
  options = options or {}
  local now = createClock()
  ---@type tidewire.Network
  local network =
    { now = now, resolver = createResolver(options.Resolve), tls = createTls(options.Certificates) }
  local primitives = { Now = now }

  function primitives.UnixTime()
    return socket.gettime() * 1000
  end

  function primitives.Connect(address, isSecure)
    local host, port = address:match("^%[?([^/%]]+)%]?:(%d+)$")
    if not host then
      return task(error, "LuaSocket needs a server's tcp:// or tls:// address", 0)
    end
    return Connection.open(network, host, tonumber(port), isSecure)
  end

  function primitives.Download(url, from)
    return download(network, url, from)
  end

  function primitives.Gunzip(bytes, size)
    return task(gunzip, bytes, size, now)
  end

  function primitives.ReadFile(path)
    local file = open(path, "rb")
    if not file then
      return nil
    end
    local bytes = file:read("*a")
    file:close()
    return bytes
  end

  function primitives.RemoveFile(path)
    remove(path)
  end

  return primitives
end
