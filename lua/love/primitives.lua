-- The primitives in LÖVE: LuaSocket's, with `love.filesystem` for files and a thread for each thing that waits.

local createSocketPrimitives = require("tidewire.luasocket")
local system = require("tidewire.love.system")
local task = require("tidewire.luasocket.task")

---A thread has a Lua state of its own, so each of these is source text. It gets a stream's arguments as `...`.
local JOBS = {
  resolve = [[
    local records, problem = require("socket").dns.getaddrinfo(...)
    for index, record in ipairs(records or error(problem, 0)) do
      records[index] = record.addr
    end
    return table.concat(records, " ")]],
  digest = [[
    return love.data.encode("string", "hex", love.data.hash("sha256", ...))]],
  -- Closing a file makes LÖVE wait until it is on the disk.
  write = [[
    local path, bytes = ...
    local file, problem = love.filesystem.newFile(path, "w")
    local isWritten = (file or error(problem, 0)):write(bytes)
    return file:close() and isWritten and "" or error("the disk may be full", 0)]],
}

local THREAD = [[
  require("love.data")
  require("love.filesystem")
  local channel, job = ...
  channel:push({ pcall(loadstring(job), select(3, ...)) })
]]

---Yields until a new thread has done the job.
---@param job string
---@return boolean isDone
---@return string resultOrProblem
local function runInThread(job, ...)
  local channel = love.thread.newChannel()
  love.thread.newThread(THREAD):start(channel, job, ...)
  while channel:getCount() == 0 do
    coroutine.yield()
  end
  return table.unpack(channel:pop())
end

---@param job string
---@return tidewire.Stream
local function streamOf(job, ...)
  return task(function(...)
    local isDone, result = runInThread(job, ...)
    return isDone and result or error(result, 0)
  end, ...)
end

---@param path string A file in the save folder. Its folders are made.
---@return string folder
local function makeFolderFor(path)
  local folder = path:match("^(.*)/")
  love.filesystem.createDirectory(folder)
  return folder
end

---@param path string
---@return string
local function onDisk(path)
  return love.filesystem.getSaveDirectory() .. "/" .. path
end

---@param options tidewire.LuaSocketOptions
---@return tidewire.Primitives
return function(options)
  local primitives = createSocketPrimitives({
    Certificates = options.Certificates,
    Resolve = function(host)
      return streamOf(JOBS.resolve, host)
    end,
  })
  local readFromDisk = primitives.ReadFile
  local read = love.filesystem.read
  local random = love.math.newRandomGenerator(primitives.UnixTime() * 1000)

  function primitives.Now()
    return love.timer.getTime() * 1000
  end

  ---A path is one of `love.filesystem`, unless it starts with `disk:`.
  function primitives.ReadFile(path)
    if path:find("^disk:") then
      return readFromDisk(path:sub(#"disk:" + 1))
    end
    return (read(path))
  end

  function primitives.WriteFile(path, bytes)
    return task(function()
      -- The store sweeps away a file of this name that a crash has left.
      local draft = ("%s/draft.%d"):format(makeFolderFor(path), random:random(2 ^ 31 - 1))
      local isWritten, problem = runInThread(JOBS.write, draft, bytes)
      if not (isWritten and system.replace(onDisk(draft), onDisk(path))) then
        love.filesystem.remove(draft)
        error(isWritten and "it could not be replaced" or problem, 0)
      end
    end)
  end

  function primitives.Lock(path)
    makeFolderFor(path)
    return system.lock(onDisk(path))
  end

  function primitives.Sha256(bytes)
    return love.data.encode("string", "hex", love.data.hash("sha256", bytes))
  end

  function primitives.Digest(bytes)
    return streamOf(JOBS.digest, bytes)
  end

  primitives.RemoveFile, primitives.ListFolder = love.filesystem.remove, love.filesystem.getDirectoryItems
  return primitives
end
