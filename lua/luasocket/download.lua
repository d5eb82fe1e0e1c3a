-- An HTTP GET as a stream. LuaSocket's own `socket.http` waits for the whole answer.

local Connection = require("tidewire.luasocket.connection")
local task = require("tidewire.luasocket.task")

local urls = _G.require("socket.url")

local MOST_REDIRECTS = 10
local LONGEST_LINE, MOST_HEADERS = 64 * 1024, 200
local PORTS = { http = 80, https = 443 }
local IS_REDIRECT = { [301] = true, [302] = true, [303] = true, [307] = true, [308] = true }

---Reads one answer. Its methods yield until their bytes have come.
---@class tidewire.Answer
---@field connection tidewire.Connection
---@field private buffer string
---@field private at integer The first byte of `buffer` that has not been read.
---@field private body string[] What has been read of the body since the last yield.
local Answer = {}
Answer.__index = Answer

---@return string
function Answer:takeBody()
  local bytes = table.concat(self.body)
  self.body = {}
  return bytes
end

---@param mayEnd? boolean
---@return boolean hasMore
function Answer:fill(mayEnd)
  local ending = self.connection:Ending()
  if ending and mayEnd then
    return false
  end
  coroutine.yield(self:takeBody())
  if ending then
    error(ending == "" and "the answer was cut short" or ending, 0)
  end
  self.buffer, self.at = self.buffer:sub(self.at) .. self.connection:Receive(), 1
  return true
end

---@return string
function Answer:readLine()
  while true do
    local lineEnd = self.buffer:find("\n", self.at, true)
    if lineEnd then
      local line = self.buffer:sub(self.at, lineEnd - 1):gsub("\r$", "")
      self.at = lineEnd + 1
      return line
    elseif #self.buffer - self.at > LONGEST_LINE then
      error("the answer is not HTTP", 0)
    end
    self:fill()
  end
end

---@return integer status
---@return table<string, string> headers By their names in lower case.
function Answer:readHead()
  local status, headers = tonumber(self:readLine():match("^HTTP/1%.%d (%d%d%d)") or ""), {}
  for _ = 1, status and MOST_HEADERS or 0 do
    local line = self:readLine()
    if line == "" then
      return status, headers
    end
    local name, value = line:match("^([^:]*):?[ \t]*(.*)")
    headers[name:lower()] = value:match("^.*%S") or ""
  end
  error("the answer is not HTTP", 0)
end

---@param size? integer Without it, the body ends with the connection.
function Answer:readBytes(size)
  local left = size or math.huge
  repeat
    local bytes = self.buffer:sub(self.at, math.min(self.at + left - 1, #self.buffer))
    self.body[#self.body + 1], self.at, left = bytes, self.at + #bytes, left - #bytes
  until left == 0 or not self:fill(not size)
end

function Answer:readChunks()
  repeat
    local size = tonumber(self:readLine():match("^%x+") or error("the answer is not HTTP", 0), 16)
    if size > 0 then
      self:readBytes(size)
      self:readLine()
    end
  until size == 0
end

---@param network tidewire.Network
---@param url string
---@param from integer
---@return tidewire.Answer
local function request(network, url, from)
  local parts = urls.parse((url:gsub("[^!-~]", function(character)
    return ("%%%02X"):format(character:byte())
  end))) or {}
  local scheme = (parts.scheme or ""):lower()
  local port = tonumber(parts.port or PORTS[scheme] or "")
  if not (PORTS[scheme] and parts.host and port) then
    error(url .. " is no http or https address", 0)
  end
  local connection = Connection.open(network, parts.host, port, scheme == "https")
  connection:Send(
    ("GET %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: tidewire\r\nAccept-Encoding: identity\r\nConnection: close\r\n%s\r\n"):format(
      urls.build({ path = parts.path or "/", params = parts.params, query = parts.query }),
      parts.authority:gsub("^.*@", ""),
      from > 0 and ("Range: bytes=%.0f-\r\n"):format(from) or ""
    )
  )
  return setmetatable({ connection = connection, buffer = "", at = 1, body = {} }, Answer)
end

---@param network tidewire.Network
---@param url string
---@param from integer
---@return tidewire.Stream
return function(network, url, from)
  local answer, finalStatus = nil, 0

  local stream = task(function()
    for _ = 0, MOST_REDIRECTS do
      answer = request(network, url, from)
      local status, headers
      repeat
        status, headers = answer:readHead()
      until status >= 200
      if not (IS_REDIRECT[status] and headers.location) then
        finalStatus = status
        if (headers["transfer-encoding"] or ""):lower():find("chunked") then
          answer:readChunks()
        else
          answer:readBytes(tonumber((headers["content-length"] or ""):match("^%d+$") or ""))
        end
        return answer:takeBody()
      end
      answer.connection:Close()
      url = urls.absolute(url, headers.location)
    end
    error("there were too many redirects", 0)
  end)

  function stream:Status()
    return finalStatus
  end

  local closeTask = stream.Close
  function stream:Close()
    closeTask(self)
    return answer and answer.connection:Close()
  end

  return stream
end
