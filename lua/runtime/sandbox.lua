-- Fits Lua's standard library to a host that has a game's scripts and standard output, and no other files.

local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local port = require("tidewire.runtime.port")
local version = require("tidewire.runtime.lua_version")

local getinfo, getRawMetatable, setRawMetatable = debug.getinfo, debug.getmetatable, debug.setmetatable
local getlocal, running = debug.getlocal, coroutine.running

local NO_SUCH_FILE = 2

---Libraries look for optional files as they load, and expect this answer.
---@param path any
---@return nil
---@return string problem
---@return integer code
local function refuseFile(path)
  return nil, tostring(path) .. ": scripts have no files; use Assets.Read", NO_SUCH_FILE
end

---Whether a function is the game's. Any other may be, or may hold, one that scripts must not call.
---@param fn function
---@return boolean
local function isGameFunction(fn)
  local info = getinfo(fn, "S")
  return info.what ~= "C" and info.source ~= errors.LIBRARY
end

---Reads the optional coroutine and the level or function with which some calls of `debug` start. A level is
---corrected for the frame of the function that calls this one, unless a tail call has replaced the script's.
---@return thread thread
---@return any target
---@return any ... The other arguments.
local function readTarget(thread, target, ...)
  if type(thread) ~= "thread" then
    return readTarget(running(), thread, target, ...)
  end
  local level = type(target) ~= "function" and tonumber(target)
  if level and level > 0 and thread == running() then
    target = (level == 1 or not getinfo(2, "t").istailcall) and level + 1 or level
  end
  return thread, target, ...
end

---A function of `debug` for upvalues, to which any function but the game's seems to have none.
---@param call function
---@return function
local function forGameFunctions(call)
  return function(fn, ...)
    errors.expect(fn, "function", "the first argument")
    if isGameFunction(fn) then
      return call(fn, ...)
    end
  end
end

---`debug.getlocal` or `debug.setlocal`, for the named locals and the varargs of the game's functions.
---@param call function
---@return function
local function forGameLocals(call)
  return function(...)
    local thread, target, index, value = readTarget(...)
    if type(target) == "function" then
      return (getlocal(target, index))
    end
    local frame = getinfo(thread, target, "f") or errors.raise("there is no such level of the stack")
    local name = isGameFunction(frame.func) and getlocal(thread, target, index)
    -- A temporary may still hold a value from a call of the library.
    if not name or name == "(temporary)" then
      return nil
    end
    local results = { call(thread, target, index, value) }
    return table.unpack(results, 1, call == getlocal and 2 or 1)
  end
end

---Scripts get the `debug` library for their own functions and values. The hook and the registry are the host's.
---@return table
local function createDebug()
  return {
    traceback = debug.traceback,
    getinfo = function(...)
      local thread, target, what = readTarget(...)
      local info = getinfo(thread, target, what)
      if type(target) ~= "function" and info and info.func and not isGameFunction(info.func) then
        info.func = nil
      end
      return info
    end,
    getlocal = forGameLocals(getlocal),
    setlocal = forGameLocals(debug.setlocal),
    getupvalue = forGameFunctions(debug.getupvalue),
    setupvalue = forGameFunctions(debug.setupvalue),
    upvalueid = forGameFunctions(debug.upvalueid),
    upvaluejoin = function(fn, index, other, otherIndex)
      if not (isGameFunction(fn) and isGameFunction(other)) then
        errors.raise("debug.upvaluejoin takes only the game's own functions")
      end
      debug.upvaluejoin(fn, index, other, otherIndex)
    end,
    -- Libraries save and remove the hook around their own work. A script sees none, and can set none.
    gethook = function()
      return nil
    end,
    sethook = function(first, second)
      if type(first) == "function" or type(second) == "function" then
        errors.raise("scripts cannot set a hook, since the guard against endless loops uses it")
      end
    end,
    getmetatable = function(value)
      return (type(value) == "userdata" and getmetatable or getRawMetatable)(value)
    end,
    setmetatable = function(value, metatable)
      if type(value) == "userdata" then
        errors.raise("the metatable of a host's object cannot be changed")
      end
      return setRawMetatable(value, metatable)
    end,
  }
end

---@param path string
---@return boolean
local function isInit(path)
  return path:lower():find("/init%.lua$") ~= nil
end

---Makes `require` also try the patterns of `package.path`. They start from the folder of the script's side, from
---`shared/`, or from the game's folder.
---@param host tidewire.Host
local function followPackagePath(host)
  local findModule, compileModule, package = host.findModule, host.compileModule, package
  -- The host's own patterns name folders that a game does not have.
  package.path = "./?.lua;./?/init.lua"

  ---@param pattern string A pattern of `package.path`, without its `.lua`.
  ---@param name string
  ---@return string? name Under which the host has the module, if it does.
  local function findByPattern(pattern, name)
    local path = ("/" .. pattern):gsub("/[^/.]+/%.%./", "/"):gsub("%?", { ["?"] = name })
    local folder, rest = path:match("^[./]*(%l+)/(.*)")
    if findModule(path, true) then
      return path
    elseif (folder == "server" or folder == "client" or folder == "shared") and findModule(rest, true) then
      return rest
    end
  end

  -- It finds only the game's scripts, as `require` does.
  function package.searchpath(name, path, separator, replacement)
    errors.expect(name, "string", "the module's name")
    errors.expect(path, "string", "the path")
    if separator ~= "" then
      name = name:gsub((separator or "."):gsub("%p", "%%%0"), function()
        return replacement or "/"
      end)
    end
    local tried = {}
    for pattern in path:gmatch("[^;]+") do
      local file = pattern:gsub("%?", { ["?"] = name })
      local stem = pattern:match("^(.*)%.lua$")
      local found = stem and findByPattern(stem, name)
      -- The host also answers to `a` with `a/init.lua`, which is another file than `a.lua`.
      if found and isInit(select(2, findModule(found, true))) == isInit(file) then
        return file
      end
      tried[#tried + 1] = ("no file '%s'"):format(file)
    end
    return nil, table.concat(tried, "\n\t")
  end

  ---@param name string
  ---@return string name Under which the host has the module.
  local function resolve(name)
    if findModule(name, true) then
      return name
    end
    local edited = effects.dryRun and effects.dryRun:copyOf(package).path
    for pattern in ("%s;%s"):format(edited or "", package.path):gmatch("([^;]*%?[^;]*)%.lua") do
      local found = findByPattern(pattern, name)
      if found then
        return found
      end
    end
    return name
  end

  function host.findModule(name, isOptional)
    return findModule(resolve(name), isOptional)
  end
  function host.compileModule(name)
    -- Called directly, a host function would put this line in front of a syntax error.
    local ok, outcome = pcall(compileModule, resolve(name))
    return ok and outcome or error(outcome, 0)
  end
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
  followPackagePath(host)

  local globals, load = _G, load
  -- Lua does not check bytecode, so a bad chunk could corrupt the VM.
  function _G.load(chunk, name, _, ...)
    if type(chunk) ~= "string" and type(chunk) ~= "number" and type(chunk) ~= "function" then
      errors.raise(("bad argument #1 to 'load' (function expected, got %s)"):format(type(chunk)))
    end
    return load(chunk, name, "t", select("#", ...) == 0 and globals or ...)
  end
  -- The host uses a finished coroutine again, which only a script that has seen it could tell.
  function _G.coroutine.running()
    host.retireCoroutine()
    return running()
  end
  _G.dofile, _G.loadfile = nil, nil
  _G.arg = {}
  -- Lua 5.1 and LuaJIT count the levels of a stack in another way, so there scripts keep Lua's own library.
  _G.debug = version.number > 501 and createDebug() or _G.debug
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

  package.loaded.io, package.loaded.os, package.loaded.debug = _G.io, _G.os, _G.debug
  package.loadlib = nil
  package.searchers = { package.searchers[1] }
end
