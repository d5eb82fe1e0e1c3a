-- The core's sockets, downloads and slow work, over a host's streams. Those are only ever asked, once a pump.

---How long a server gets to take the last bytes and close its side.
local LINGER_MS = 1000

---@class tidewire.Stream
---@field Receive fun(self): string
---@field Status fun(self): integer
---@field Ending fun(self): string?
---@field Send fun(self, bytes: string)
---@field Unsent fun(self): integer
---@field Close fun(self)

---@class tidewire.Watch
---@field stream? tidewire.Stream Nil once it is closed.
---@field status? integer Nil if it is of no interest.
---@field onStatus? fun(status: integer)
---@field onBytes fun(bytes: string)
---@field onEnd fun(problem: string)
---@field lingersUntil? number

---@class tidewire.ServerAddress
---@field url string
---@field allowsCleartext? boolean Whether the client may join another machine without TLS.

local function ignore() end

---@param url string
---@return string? address What `Connect` takes: `host:port` for TCP, and the whole of a WebSocket's address.
local function addressOf(url)
  return url:match("^tcp://([^%s/@?#]+:%d+)/?$")
    or url:match("^tls://([^%s/@?#]+:%d+)/?$")
    or url:match("^wss?://[^%s%c/?#][^%s%c#]*$")
end

---@param url string
---@return boolean
local function isSecure(url)
  return (url:find("^tls:") or url:find("^wss:")) ~= nil
end

---@param url string
---@return boolean
local function isLoopback(url)
  local host = url:match("^%a+://([^/?]*)"):gsub(":%d+$", "")
  return host == "localhost" or host == "[::1]" or host:find("^127%.%d+%.%d+%.%d+$") ~= nil
end

---A client's first message has the player's token in it, so that message must not be open to others on the way.
---@param url string
---@param server tidewire.ServerAddress
---@return string? wanted What the address would have to be, if the client must not dial it.
local function findObjection(url, server)
  if isSecure(server.url) and not (addressOf(url) and isSecure(url)) then
    return "tls://host:port or wss://host"
  elseif not addressOf(url) then
    return "tcp://host:port, tls://host:port, ws://host or wss://host"
  elseif not (isSecure(url) or isLoopback(url) or server.allowsCleartext) then
    return "tls:// or wss://, or others could read the player's token. To allow that, build with --allow-cleartext"
  end
end

---@param watch tidewire.Watch
local function close(watch)
  if watch.stream then
    watch.stream:Close()
    watch.stream = nil
  end
end

---Each listener may close the stream.
---@param watch tidewire.Watch
---@param stream tidewire.Stream
local function look(watch, stream)
  local bytes = stream:Receive()
  local ending = stream:Ending()
  if watch.status == 0 then
    watch.status = stream:Status()
    if watch.status ~= 0 then
      watch.onStatus(watch.status)
    end
  end
  if watch.stream and bytes ~= "" then
    watch.onBytes(bytes)
  end
  if watch.stream and ending then
    close(watch)
    watch.onEnd(ending)
  end
end

---@param primitives tidewire.Primitives
---@param scheduler table
---@return table streams
return function(primitives, scheduler)
  ---@type tidewire.Watch[]
  local watches = {}
  local streams = {}

  function streams.pump()
    for index = #watches, 1, -1 do
      local watch = watches[index]
      if watch.lingersUntil and scheduler.now() > watch.lingersUntil then
        close(watch)
      end
      if watch.stream then
        look(watch, watch.stream)
      end
      if not watch.stream then
        table.remove(watches, index)
      end
    end
  end

  ---@return boolean
  function streams.areClosed()
    return watches[1] == nil
  end

  ---@param stream tidewire.Stream
  ---@param done fun(bytes: string?, problem: string?) Gets all that it has brought, or else why not.
  function streams.await(stream, done)
    local all = ""
    table.insert(watches, {
      stream = stream,
      onBytes = function(bytes)
        all = all .. bytes
      end,
      onEnd = function(problem)
        done(problem == "" and all or nil, problem ~= "" and problem or nil)
      end,
    })
  end

  ---@param url string
  ---@param from integer
  ---@param listener table The core's `FetchListener`.
  ---@return fun() cancel
  function streams.fetch(url, from, listener)
    local watch = {
      stream = primitives.Download(url, from),
      status = 0,
      onStatus = listener.onStatus,
      onBytes = listener.onBytes,
      onEnd = function(problem)
        listener.onEnd(problem ~= "" and problem or nil)
      end,
    }
    table.insert(watches, watch)
    return function()
      close(watch)
    end
  end

  ---@param url string
  ---@param listener table The core's `DialListener`.
  ---@param server tidewire.ServerAddress The game's own server, which may have sent the client to `url`.
  ---@return table socket The core's `Socket`.
  function streams.dial(url, listener, server)
    local watch, wanted = { status = 0 }, findObjection(url, server)
    if not wanted then
      watch.stream = primitives.Connect(addressOf(url), isSecure(url))
      table.insert(watches, watch)
    else
      scheduler:soon(function()
        listener:violated(("the server's address %s is of no use: it must be %s"):format(url, wanted))
      end)
    end

    function watch.onStatus()
      listener:opened()
    end
    function watch.onBytes(bytes)
      listener:receive(bytes)
    end
    function watch.onEnd(problem)
      local failure = watch.status == 0 and "could not connect to " .. url or "the connection was lost"
      listener:closed(problem == "" and failure or failure .. ": " .. problem)
    end

    -- Only a server pauses.
    local socket = { setPaused = ignore }
    function socket:send(bytes)
      return watch.stream and watch.stream:Send(bytes)
    end
    function socket:unsent()
      return watch.stream and watch.stream:Unsent() or 0
    end
    function socket:close()
      watch.onStatus, watch.onBytes, watch.onEnd = ignore, ignore, ignore
      watch.lingersUntil = scheduler.now() + LINGER_MS
    end
    function socket:abort()
      close(watch)
    end
    return socket
  end

  return streams
end
