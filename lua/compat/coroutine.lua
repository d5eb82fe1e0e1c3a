-- What the coroutines of Lua 5.1 and LuaJIT lack.

local version = require("tidewire.runtime.lua_version")

local create, resume, running, status =
  coroutine.create, coroutine.resume, coroutine.running, coroutine.status
local getinfo = debug.getinfo

---These Luas give the main coroutine no value, so this one stands for it.
local MAIN = create(function() end)

local additions = {}

---@return thread
---@return boolean isMain
function additions.running()
  local thread, isMain = running()
  if thread and not isMain then
    return thread, false
  end
  return MAIN, true
end

---@param thread thread
---@return string
function additions.status(thread)
  if thread == MAIN then
    return additions.running() == MAIN and "running" or "normal"
  end
  return status(thread)
end

---Lua 5.1 cannot yield across any function in C. LuaJIT can across `pcall` and `xpcall`.
---@return boolean
local function isyieldable()
  if additions.running() == MAIN then
    return false
  end
  for level = 2, math.huge do
    local frame = getinfo(level, "Sf")
    if not frame then
      return true
    elseif frame.what == "C" and not (version.jit and (frame.func == pcall or frame.func == xpcall)) then
      return false
    end
  end
end
additions.isyieldable = coroutine.isyieldable or isyieldable

if version.jit then
  return additions
end

---Lua 5.1 takes only a function in Lua.
---@param body function
---@return thread
function additions.create(body)
  local isMade, thread = pcall(create, body)
  return isMade and thread or create(function(...)
    return body(...)
  end)
end

---@param ok boolean
---@return any ...
local function resultsOrRaise(ok, ...)
  if not ok then
    error((...), 0)
  end
  return ...
end

---As on other Luas, the coroutine is the first upvalue of the result. Lua 5.1 hides those of its own functions.
---@param body function
---@return function
function additions.wrap(body)
  local thread = additions.create(body)
  return function(...)
    local resumed = thread
    return resultsOrRaise(resume(resumed, ...))
  end
end

return additions
