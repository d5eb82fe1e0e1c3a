-- Fits Lua's standard library to a host that has a game's scripts and standard output, and no other files.

local errors = require("tidewire.runtime.errors")
local port = require("tidewire.runtime.port")

local getinfo, getRawMetatable, setRawMetatable = debug.getinfo, debug.getmetatable, debug.setmetatable
local running = coroutine.running

local NO_SUCH_FILE = 2

---Libraries look for optional files as they load, and expect this answer.
---@param path any
---@return nil
---@return string problem
---@return integer code
local function refuseFile(path)
  return nil, tostring(path) .. ": scripts have no files; use Assets.Read", NO_SUCH_FILE
end

---`debug.getinfo`, which names only the game's own functions. Any other on the stack may be one that scripts
---must not call, such as the real `load` under its reader.
---@return debuginfo?
local function getGameInfo(...)
  local thread, target, what = ...
  if type(thread) ~= "thread" then
    thread, target, what = running(), ...
  end
  local level = type(target) ~= "function" and tonumber(target)
  if level and level > 0 and thread == running() then
    target = level + 1
  end
  local info = getinfo(thread, target, what)
  if level and info and info.func then
    local owner = getinfo(info.func, "S")
    info.func = owner.what ~= "C" and owner.source ~= errors.LIBRARY and info.func or nil
  end
  return info
end

---The metatables of anything but a table are the host's.
---@return table
local function createDebug()
  return {
    traceback = debug.traceback,
    getinfo = getGameInfo,
    getmetatable = function(value)
      return (type(value) == "table" and getRawMetatable or getmetatable)(value)
    end,
    setmetatable = function(value, metatable)
      errors.expect(value, "table", "what gets a metatable")
      return setRawMetatable(value, metatable)
    end,
  }
end

---@param host tidewire.Host
local function redirectOutput(host)
  ---@param write fun(text: string)
  ---@return table
  local function stream(write)
    local function itself(self)
      return self
    end
    return {
      write = function(self, ...)
        write(table.concat({ ... }))
        return self
      end,
      flush = itself,
      setvbuf = itself,
    }
  end

  local stdout, stderr = stream(host.print), stream(host.printError)
  _G.io = {
    stdout = stdout,
    stderr = stderr,
    open = refuseFile,
    type = function(value)
      return (rawequal(value, stdout) or rawequal(value, stderr)) and "file" or nil
    end,
    output = function(file)
      if file ~= nil and file ~= stdout then
        errors.raise("scripts have no files, so io.output cannot be changed")
      end
      return stdout
    end,
    write = function(...)
      return stdout:write(...)
    end,
    flush = function()
      return stdout
    end,
  }

  function _G.print(...)
    local parts = table.pack(...)
    for index = 1, parts.n do
      parts[index] = tostring(parts[index])
    end
    host.print(table.concat(parts, "\t") .. "\n")
  end

  function _G.warn(...)
    local text = table.concat({ ... })
    if text:sub(1, 1) ~= "@" then
      port.log("warn", text)
    end
  end
end

---@param host tidewire.Host
return function(host)
  redirectOutput(host)

  local load = load
  -- Lua does not check bytecode, so a bad chunk could corrupt the VM.
  function _G.load(chunk, name, _, ...)
    return load(chunk, name, "t", ...)
  end
  -- The host uses a finished coroutine again, which only a script that has seen it could tell.
  function _G.coroutine.running()
    host.retireCoroutine()
    return running()
  end
  _G.dofile, _G.loadfile = nil, nil
  _G.arg = {}
  _G.debug = createDebug()
  _G.os = {
    clock = os.clock,
    date = os.date,
    difftime = os.difftime,
    getenv = os.getenv,
    time = os.time,
    exit = function(status)
      if not host.exit then
        errors.raise("os.exit ends a bot; it has no meaning here")
      end
      host.exit((status == nil or status == true) and 0 or math.tointeger(status) or 1)
    end,
  }

  package.loaded.io, package.loaded.os, package.loaded.debug = io, os, _G.debug
  package.loadlib, package.searchpath = nil, nil
  package.searchers = { package.searchers[1] }

  -- Lua seeds itself from the second and an address, which rooms and bots that start together share.
  math.randomseed(host.seed())
end
