-- A native host for a stock Lua program, which has no sockets. piped-host.ts does the primitives' work, over standard
-- input and output. Streams move only between frames, so a frame's time is all the library's and the game's.
-- The argument is a file of Lua, which gets this host.

local stdin, stdout = io.stdin, io.stdout

---Each way, a message is a line with the size of each of its strings, and then those strings.
---@return string[] answer
local function ask(...)
  local sizes = {}
  for index, word in ipairs({ ... }) do
    sizes[index] = #tostring(word)
  end
  stdout:write(table.concat(sizes, " "), "\n", ...)
  stdout:flush()
  local answer = {}
  for size in (stdin:read("*l") or os.exit(1)):gmatch("%d+") do
    answer[#answer + 1] = size == "0" and "" or stdin:read(tonumber(size))
  end
  return answer
end

local streams, lastId, now = {}, 0, 0

local Stream = {}
Stream.__index = Stream

function Stream:Receive()
  local bytes = self.bytes
  self.bytes = ""
  return bytes
end

function Stream:Status()
  return self.status
end

function Stream:Ending()
  return self.ending
end

function Stream:Send(bytes)
  self.unsent[#self.unsent + 1] = bytes
end

function Stream:Unsent()
  return 0
end

function Stream:Close()
  self.isClosed = true
end

---@param name string
---@return fun(...): tidewire.Stream
local function opening(name)
  return function(first, second)
    lastId = lastId + 1
    local id = "stream " .. lastId
    streams[id] = setmetatable({ bytes = "", status = 0, unsent = {} }, Stream)
    ask(name, id, first, tostring(second))
    return streams[id]
  end
end

local primitives = {
  Connect = opening("Connect"),
  Download = opening("Download"),
  WriteFile = opening("WriteFile"),
  Gunzip = opening("Gunzip"),
}

function primitives.Now()
  return now
end

function primitives.UnixTime()
  return tonumber(ask("UnixTime")[1])
end

function primitives.ReadFile(path)
  return ask("ReadFile", path)[1]
end

function primitives.RemoveFile(path)
  ask("RemoveFile", path)
end

function primitives.ListFolder(path)
  return ask("ListFolder", path)
end

function primitives.Sha256(bytes)
  return ask("Sha256", bytes)[1]
end

local host = { primitives = primitives }

---Sends what is waiting, sleeps until the next frame, and takes in what has arrived.
function host.awaitFrame()
  for id, stream in pairs(streams) do
    if stream.unsent[1] then
      ask("Send", id, table.concat(stream.unsent))
      stream.unsent = {}
    end
    if stream.isClosed then
      ask("Close", id)
      streams[id] = nil
    end
  end
  local news = ask("Frame")
  now = tonumber(news[1])
  for index = 2, #news, 3 do
    local stream, field, value = streams[news[index]], news[index + 1], news[index + 2]
    if stream then
      stream[field] = field == "bytes" and stream.bytes .. value
        or field == "status" and tonumber(value)
        or value
    end
  end
end

function _G.print(...)
  local parts = {}
  for index = 1, select("#", ...) do
    parts[index] = tostring((select(index, ...)))
  end
  ask("Print", table.concat(parts, "\t") .. "\n")
end

host.awaitFrame()
assert(loadfile(arg[1]))(host, select(2, ...))
