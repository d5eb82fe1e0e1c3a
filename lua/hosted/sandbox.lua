-- Fits Lua's standard library to a host that has a game's scripts and standard output, and no other files.

local blame = require("tidewire.blame")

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

  local stdout = stream(host.print)
  _G.io = {
    stdout = stdout,
    stderr = stream(host.printError),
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
  local running = coroutine.running
  function _G.coroutine.running()
    host.retireCoroutine()
    return running()
  end
  _G.dofile, _G.loadfile = nil, nil
  _G.debug = { traceback = debug.traceback, getinfo = debug.getinfo }
  _G.os = {
    clock = os.clock,
    date = os.date,
    difftime = os.difftime,
    getenv = os.getenv,
    time = os.time,
    exit = function(status)
      if not host.exit then
        blame.raise("os.exit ends a bot; it has no meaning here")
      end
      host.exit((status == nil or status == true) and 0 or math.tointeger(status) or 1)
    end,
  }

  package.loaded.io, package.loaded.os, package.loaded.debug = io, os, debug
  package.loadlib, package.searchpath = nil, nil
  package.searchers = { package.searchers[1] }

  -- Lua seeds itself from the second and an address, which rooms and bots that start together share.
  math.randomseed(host.seed())
end
