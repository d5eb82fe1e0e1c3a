-- Points errors and tracebacks at the game's code, never at the library's.

local finally = require("tidewire.runtime.finally")
local port = require("tidewire.runtime.port")

local getinfo = debug.getinfo

local library = getinfo(1, "S")
local LIBRARY_PLACE = library.short_src:gsub("%p", "%%%0") .. ":"
---How each Lua's traceback shows that there were tail calls. LuaJIT's does not.
local IS_TAIL_CALL = { ["\n\t(...tail calls...)"] = true, ["\n\t(tail call): ?"] = true }

---What each coroutine has last given to `raiseAgain`.
---@type table<thread, { problem: any, report: string }>
local raisedAgain = setmetatable({}, { __mode = "k" })

local errors = {
  ---The `source` of every function of the library, whose chunks share one name.
  LIBRARY = library.source,
  ---The first and the last line of each module that has called `allowInterruption`.
  ---@type integer[][]
  interruptibleLines = {},
  ---Told of each such module that loads after the start.
  ---@type fun(first: integer, last: integer)?
  onInterruptible = nil,
}

---The guard never interrupts the library, except in a module whose top level calls this. Such a module can run for
---long, and changes nothing but its own result.
function errors.allowInterruption()
  local module = getinfo(2, "S")
  table.insert(errors.interruptibleLines, { module.linedefined, module.lastlinedefined })
  if errors.onInterruptible then
    errors.onInterruptible(module.linedefined, module.lastlinedefined)
  end
end

---The innermost line of the game on the running stack. A call in a `return` statement leaves none behind.
---@param skipped? integer How many of the calling functions are known to be the library's, since each look takes time.
---@return string?
function errors.caller(skipped)
  for level = 2 + (skipped or 0), math.huge do
    local frame = getinfo(level, "Sl")
    if not frame then
      break
    end
    if frame.currentline > 0 and frame.source ~= library.source then
      return frame.short_src .. ":" .. frame.currentline
    end
  end
  return nil
end

---@param fn function
---@return string
function errors.definition(fn)
  local info = getinfo(fn, "S")
  return info.short_src .. ":" .. info.linedefined
end

---@param fn function
---@return boolean
function errors.isOurs(fn)
  return getinfo(fn, "S").source == library.source
end

---Raises an error at the line that called the library.
---@param text string
function errors.raise(text)
  local place = errors.caller()
  error(place and place .. ": " .. text or text, 0)
end

---@param value any
---@param wanted type
---@param what string
function errors.expect(value, wanted, what)
  if type(value) ~= wanted then
    errors.raise(("%s must be a %s, not %s"):format(what, wanted, type(value)))
  end
end

---@generic T
---@param value T
---@param wanted type
---@param what string
---@return T
function errors.optional(value, wanted, what)
  if value ~= nil then
    errors.expect(value, wanted, what)
  end
  return value
end

---@param options table
---@param known table<string, any> By the option's name.
---@param call string
function errors.expectKeys(options, known, call)
  for name in pairs(options) do
    if not known[name] then
      local names = {}
      for other in pairs(known) do
        names[#names + 1] = other
      end
      table.sort(names)
      errors.raise(("%s has no option %s; it has %s"):format(call, tostring(name), table.concat(names, ", ")))
    end
  end
end

---@param options any
---@param types table<string, type> By the option's name.
---@param call string
function errors.expectOptions(options, types, call)
  errors.expect(options, "table", call .. "'s options")
  errors.expectKeys(options, types, call)
  for name, value in pairs(options) do
    errors.expect(value, types[name], name)
  end
end

---Lua's own error for such a key would not name the game's line.
---@param key any
function errors.checkKey(key)
  if key == nil or key ~= key then
    errors.raise(key == nil and "table index is nil" or "table index is NaN")
  end
end

---Turns the outcome of a send into what the game's code gets.
---@param outcome integer|string 0, a NetError code, or the text of a mistake in the calling code.
---@return boolean sent
---@return integer? errorCode
function errors.checkOutcome(outcome)
  if outcome == 0 then
    return true
  elseif type(outcome) == "string" then
    errors.raise(outcome)
  end
  return false, outcome --[[@as integer]]
end

---@param problem any
---@return string
local function describe(problem)
  -- Near the limit of nested calls even `tostring` fails, and a string does not need it.
  if type(problem) == "string" then
    return problem
  end
  local printable, text = pcall(tostring, problem)
  return printable and text or "an error that cannot be shown"
end

---Lua's traceback, without the frames of the library and of C, and without the tail calls that led to those.
---@param thread thread
---@param problem any
---@return string
local function gameTraceback(thread, problem)
  local isShown = false
  return (
    finally
      .traceback(thread, problem)
      -- Lua names a file's top level after the field in which the library holds it.
      :gsub(
        "in %l+ 'chunk'(\n\t" .. LIBRARY_PLACE .. ")",
        "in main chunk%1"
      )
      :gsub("\n\t[^\n]*", function(line)
        if not IS_TAIL_CALL[line] then
          isShown = not (
            line:find("^\n\t" .. LIBRARY_PLACE)
            or line:find("^\n\t%[C%]: ")
            or line:find("^\n\t%[builtin#")
          )
        end
        return isShown and line or ""
      end)
  )
end

---@param thread thread
---@param problem any
---@return string
function errors.report(thread, problem)
  local earlier = raisedAgain[thread]
  raisedAgain[thread] = nil
  if earlier and rawequal(earlier.problem, problem) then
    return earlier.report
  end
  local text, trace = describe(problem), gameTraceback(thread, problem)
  -- Where the library passes a script's arguments on to one of Lua's functions, or makes the last call of a
  -- script's endless recursion, Lua blames the library's line.
  local mistake = text:match("^" .. LIBRARY_PLACE .. "%d+: (bad argument .*)")
    or text:match("^" .. LIBRARY_PLACE .. "%d+: (invalid value .*)")
    or text:match("^" .. LIBRARY_PLACE .. "%d+: (stack overflow.*)")
  local place = mistake and trace:match("\n\t([^\n]-:%d+: )")
  return (place and place .. mistake or text) .. "\n" .. trace
end

---Raises an error that the library has caught. Unless the game catches it too, the log gets its first report, whose
---traceback has the frames that are gone by now.
---@param problem any
---@param report? string
function errors.raiseAgain(problem, report)
  raisedAgain[coroutine.running()] = report and { problem = problem, report = report }
  error(problem, 0)
end

---Closes the variables of a coroutine that has failed, which Lua leaves open for the traceback.
---@param thread thread
---@param problem any
---@return string? report If that has raised another error.
function errors.close(thread, problem)
  local isClosed, last = finally.close(thread)
  local isNew = not isClosed and not rawequal(last, problem) and last == last
  return isNew and "error in __close: " .. describe(last) or nil
end

---A message handler for `xpcall`.
---@param problem any
---@return string
function errors.reportHere(problem)
  local thread = coroutine.running()
  local report = errors.report(thread, problem)
  if port.onUncaughtError then
    port.onUncaughtError(thread, report)
  end
  return report
end

return errors
