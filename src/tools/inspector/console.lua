-- Runs what is typed in the inspector's console, in a room's own Lua.

local findLocal = require("tidewire.testing.stage.locals")
local onClose = require("tidewire.runtime.on_close")

---@class tidewire.ConsoleHost
---@field report fun(kind: "print"|"result"|"error", text: string)
---@field setRunning fun(count: integer)
---@field openDebug fun(): debuglib The whole library, which scripts do not have.

---@param host tidewire.ConsoleHost
---@param dump fun(value: any): string
---@param async fun(task: function, ...)
---@return fun(code: string) run
---@return fun() stop
return function(host, dump, async)
  local debug, report = host.openDebug(), host.report
  ---The coroutines of typed code that have not ended.
  ---@type table<thread, true>
  local running, count = {}, 0

  ---@param fn function
  local function runTracked(fn, ...)
    local thread = coroutine.running()
    running[thread], count = true, count + 1
    host.setRunning(count)
    local _ <close> = onClose(function()
      running[thread], count = nil, count - 1
      host.setRunning(count)
    end)
    fn(...)
  end

  ---@param show fun(value: any): string
  ---@return string
  local function joined(show, ...)
    local parts = table.pack(...)
    for index = 1, parts.n do
      parts[index] = show(parts[index])
    end
    return table.concat(parts, "\t")
  end

  local function print(...)
    report("print", joined(tostring, ...))
  end

  local function trackedAsync(fn, ...)
    async(runTracked, fn, ...)
  end

  ---The globals of one entry. A name that is no global means the game's `local` of that name, if there is one.
  ---@return table
  local function createGlobals()
    ---Each search walks the whole heap, so an entry searches once for each name.
    ---@type table<string, tidewire.Variable|false>
    local locals = {}
    local function localNamed(name)
      if rawget(_G, name) ~= nil then
        return nil
      elseif locals[name] == nil then
        locals[name] = findLocal(debug, name) or false
      end
      return locals[name]
    end
    return setmetatable({ print = print, Async = rawget(_G, "Async") == async and trackedAsync or nil }, {
      __index = function(_, name)
        local variable = localNamed(name)
        if variable then
          return variable.get()
        end
        return _G[name]
      end,
      __newindex = function(_, name, value)
        local variable = localNamed(name)
        if variable then
          variable.set(value)
        else
          _G[name] = value
        end
      end,
    })
  end

  ---@param problem any
  ---@return string
  local function withTraceback(problem)
    local trace = debug.traceback("", 2):gsub("\n\ttidewire:[^\n]*", ""):gsub("\n\t%[C%]: [^\n]*", "")
    -- A line that fails by itself has said where already.
    local isOneFrame = not trace:find("\n\t.*\n\t")
    return (type(problem) == "string" and problem or dump(problem)) .. (isOneFrame and "" or trace)
  end

  ---@param chunk function
  local function evaluate(chunk)
    local ok, text = xpcall(function()
      return joined(dump, chunk())
    end, withTraceback)
    report(ok and "result" or "error", text)
  end

  local function run(code)
    local globals = createGlobals()
    local chunk, problem = load("return " .. code, "=console", "t", globals)
    if not chunk then
      chunk, problem = load(code, "=console", "t", globals)
    end
    if not chunk then
      return report("error", problem --[[@as string]])
    end
    trackedAsync(evaluate, chunk)
    -- Lua next collects at twice what it last saw alive, which after a runaway is past the room's limit.
    collectgarbage()
  end

  ---Closing a coroutine ends it where it waits, and no `pcall` in it can prevent that.
  local function stop()
    local threads = {}
    for thread in pairs(running) do
      threads[#threads + 1] = thread
    end
    for _, thread in ipairs(threads) do
      local isClosed, problem = coroutine.close(thread)
      report("error", isClosed and "Stopped." or "Stopped, with an error in __close: " .. tostring(problem))
    end
  end

  return run, stop
end
