-- Runs the game's functions in coroutines, so that they can wait, and so that an error ends only one of them.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local logError = require("tidewire.runtime.error_log")
local port = require("tidewire.runtime.port")
local version = require("tidewire.runtime.lua_version")

local create, resume, status = coroutine.create, coroutine.resume, coroutine.status
local getinfo, getupvalue, traceback = debug.getinfo, debug.getupvalue, debug.traceback

---@class tidewire.Suspended
---@field fn? function
---@field onError? fun()
---@field finishFailure? fun() Set while a debugger shows the stack of the coroutine, which has failed.

---@type table<thread, tidewire.Suspended>
local suspended = setmetatable({}, { __mode = "k" })

---The player whom each task serves, and the id of the message that it handles, for the log.
---@type table<thread, integer>, table<thread, integer>
local uids, messageIds = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })

---The coroutines that the game has made, each with the name of the function that made it.
---@type table<thread, "create"|"wrap">
local madeByGame = setmetatable({}, { __mode = "k" })

local tasks = {
  ---Hears of each call of `Wait`, for as long as a room's `OnStart` is loading.
  ---@type fun(thread: thread)?
  onWait = nil,
  ---One task, and the tasks and timers that it starts. A client has a group while it changes rooms.
  ---@type table<thread, true>?
  group = nil,
  ---Set while the library calls a function of the game's outside any coroutine: how the error of a wait goes on.
  ---@type string?
  whyMainCannotWait = nil,
  running = coroutine.running,
  ---Lua's own, for a module that loads after `watchGameCoroutines`.
  create = create,
}

---Makes the running task the first of a new group.
function tasks.beginGroup()
  -- The game's `running` tells the host not to use this coroutine again.
  tasks.group = setmetatable({ [_G.coroutine.running()] = true }, { __mode = "k" })
end

---@return table? group The group, if one of its tasks is running or has resumed the coroutine that is.
function tasks.currentGroup()
  for thread in pairs(tasks.group or {}) do
    local state = status(thread)
    if state == "running" or state == "normal" then
      return tasks.group
    end
  end
end

---@param thread thread
---@param problem any
---@param fn? function
---@param onError? fun()
local function fail(thread, problem, fn, onError)
  local text = errors.report(thread, problem)
  -- After a tail call Lua has no frame left of the function that the game gave us.
  if
    fn
    and not errors.isOurs(fn)
    and (traceback(thread):find("\n\t%(%.*tail call") or text:find("traceback:$"))
  then
    text = text .. "\n\t" .. errors.definition(fn) .. ": in the function defined here"
  end
  logError(text, uids[thread], messageIds[thread])
  local function finishFailure()
    local later = errors.close(thread, problem)
    if later then
      logError(later)
    end
    if onError then
      onError()
    end
  end
  if port.onUncaughtError and port.onUncaughtError(thread, text) then
    suspended[thread] = { finishFailure = finishFailure }
  else
    finishFailure()
  end
end

---@param thread thread
---@param uid integer
---@param messageId? integer
function tasks.setOrigin(thread, uid, messageId)
  uids[thread], messageIds[thread] = uid, messageId
end

---Takes charge of a coroutine whose first run has not ended well: it has failed, or it is waiting.
---@param thread thread
---@param problem any
---@param fn? function The game's function that it runs.
---@param onError? fun()
function tasks.adopt(thread, problem, fn, onError)
  if status(thread) == "dead" then
    fail(thread, problem, fn, onError)
  else
    suspended[thread] = { fn = fn, onError = onError }
  end
end

---Starts `fn` at once.
---@param fn function
function tasks.start(fn, ...)
  local thread = create(fn)
  if tasks.group and tasks.currentGroup() then
    tasks.group[thread] = true
  end
  local ok, problem = resume(thread, ...)
  if not ok or status(thread) ~= "dead" then
    tasks.adopt(thread, problem, fn)
  end
end

---Starts `fn` at once, as a task of a group that may have ended.
---@param group table
---@param fn function
function tasks.startIn(group, fn, ...)
  tasks.start(function(...)
    group[coroutine.running()] = true
    tasks.start(fn, ...)
  end, ...)
end

---@param thread thread
function tasks.wake(thread, ...)
  if status(thread) == "dead" then
    local finishFailure = suspended[thread] and suspended[thread].finishFailure
    suspended[thread] = nil
    return finishFailure and finishFailure()
  end
  local ok, problem = resume(thread, ...)
  if not ok then
    local task = suspended[thread] or {}
    fail(thread, problem, task.fn, task.onError)
  end
end

---Notes the coroutines that scripts make from now on, so that a wait inside one is an error. An engine's own Lua
---never calls this, and so its coroutines can wait.
function tasks.watchGameCoroutines()
  for _, name in ipairs({ "create", "wrap" }) do
    local make = coroutine[name]
    _G.coroutine[name] = function(body)
      if type(body) ~= "function" then
        errors.raise(("bad argument #1 to '%s' (function expected, got %s)"):format(name, type(body)))
      end
      local made = make(body)
      madeByGame[name == "wrap" and select(2, getupvalue(made, 1)) or made] = name
      return made
    end
  end
end

local ELSEWHERE = "so call it in a handler, in a callback or inside Async(function() ... end)"
local IN_OWN_COROUTINE = "and cannot do so in a coroutine that the script has made, whose resumer would take the "
  .. "wait for a yield. Start that code with Async(function() ... end), or wait outside the coroutine"

local CAN_SUSPEND = (version.number > 501 or version.jit) and { pcall = true, xpcall = true } or {}

---Lua cannot suspend a coroutine while a function in C waits for a result, except for those above.
---@param thread thread The running one.
---@param isMain boolean
---@return string
local function whyNotYieldable(thread, isMain)
  if effects.dryRun or effects.loading and effects.loading.thread == thread then
    return ELSEWHERE .. ": a file's top level cannot wait"
  end
  local isBelowGame = false
  for level = 2, math.huge do
    local frame = getinfo(level, "Sn")
    if not frame then
      break
    elseif frame.name == "__gc" then
      return "and cannot do so in a finalizer"
    elseif frame.what ~= "C" then
      isBelowGame = isBelowGame or frame.source ~= errors.LIBRARY
    elseif (isBelowGame or frame.name == "pcall") and not isMain and not CAN_SUSPEND[frame.name] then
      local text =
        "and cannot do so in a function that '%s' calls, since Lua cannot suspend that. Wait before or after it"
      return text:format(frame.name or "?")
    end
  end
  return isMain and (tasks.whyMainCannotWait or ELSEWHERE)
    or "and cannot do so while an error is being handled, or a coroutine closed"
end

---The running coroutine, for a function that is about to suspend it.
---@param name string
---@param isPartOfTransaction? boolean
---@return thread
function tasks.current(name, isPartOfTransaction)
  if effects.transaction and not isPartOfTransaction then
    effects.refuseInTransaction(name)
  end
  local thread, isMain = coroutine.running()
  if effects.dryRun or not coroutine.isyieldable() then
    errors.raise(name .. " waits, " .. whyNotYieldable(thread, isMain))
  elseif madeByGame[thread] then
    local text = name .. " waits, " .. IN_OWN_COROUTINE
    -- Scripts often ignore what `coroutine.resume` returns, and then nobody would see the error.
    if madeByGame[thread] == "create" then
      logError(errors.report(thread, (errors.caller() or "?") .. ": " .. text))
    end
    errors.raise(text)
  end
  return thread
end

---For a call that finds its coroutine running again before its wait is over.
---@param name string
function tasks.raiseResumedEarly(name)
  errors.raise(name .. " was still waiting when the script resumed its coroutine")
end

return tasks
