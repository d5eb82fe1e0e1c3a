-- Runs what is typed in the inspector's console, in a room's own Lua.

---@param dump fun(value: any): string
---@param report fun(kind: "print"|"result"|"error", text: string)
---@param async fun(task: function, ...)
---@return fun(code: string) run
return function(dump, report, async)
  ---@param show fun(value: any): string
  ---@return string
  local function joined(show, ...)
    local parts = table.pack(...)
    for index = 1, parts.n do
      parts[index] = show(parts[index])
    end
    return table.concat(parts, "\t")
  end

  local globals = setmetatable({
    print = function(...)
      report("print", joined(tostring, ...))
    end,
  }, { __index = _G, __newindex = _G })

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

  return function(code)
    local chunk, problem = load("return " .. code, "=console", "t", globals)
    if not chunk then
      chunk, problem = load(code, "=console", "t", globals)
    end
    if not chunk then
      return report("error", problem --[[@as string]])
    end
    async(evaluate, chunk)
    -- Lua next collects at twice what it last saw alive, which after a runaway is past the room's limit.
    collectgarbage()
  end
end
