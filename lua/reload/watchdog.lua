-- Cuts a dry run short: an edit that loops for ever, or fills the memory, should be refused and not cost the room.
-- A coroutine has only one hook, so this one also reports the end of each file.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local scripts = require("tidewire.runtime.scripts")
local jit = require("tidewire.runtime.lua_version").jit

local getinfo, getlocal, gethook, sethook = debug.getinfo, debug.getlocal, debug.gethook, debug.sethook

local LONGEST_SECONDS = 2
---A check that falls inside the hook itself is skipped. The number is prime, so no loop skips them all.
local INSTRUCTIONS_BETWEEN_CHECKS = 20011
---The hook makes calls several times slower, so it gives up on the end of a file that makes more calls than this.
local MAX_WATCHED_RETURNS = 100000

---@class tidewire.Watchdog
---@field problem? string Why the dry run was stopped.
---@field package isOn boolean
---@field package wasCompiling boolean
---@field package deadline number
---@field package threads table<thread, true>
---@field package thread thread The coroutine that runs the top levels.
---@field package returnsLeft integer
---@field package hook fun(event: string)
local Watchdog = {}
Watchdog.__index = Watchdog

Watchdog.NO_ROOM =
  "the reload does not fit in memory; it needs several times what the top levels make (limits.memoryBytes)"

---Only half of the host's limit may be used, since a growing table doubles and the allocator has overhead.
---@param bytes number
---@return boolean
function Watchdog.hasRoomFor(bytes)
  local allowed = (scripts.source.memoryBytes or math.huge) / 2 - bytes
  return collectgarbage("count") * 1024 < allowed
    or (collectgarbage() and collectgarbage("count") * 1024 < allowed)
end

---@param onFileEnd fun(level: integer) Called as a file's top level returns, with that frame's stack level.
---@return tidewire.Watchdog
function Watchdog.new(onFileEnd)
  local self = setmetatable({ threads = setmetatable({}, { __mode = "k" }) }, Watchdog)
  function self.hook(event)
    if event == "return" or event == "line" then
      -- A file gets its path as its second argument. Testing that first spares most returns a `getinfo`.
      local _, path = getlocal(2, -2)
      local script = event == "return" and path and effects.loading --[[@as tidewire.Script?]]
      if script and path == script.path and getinfo(2, "f").func == script.chunk then
        onFileEnd(3)
      end
      self.returnsLeft = self.returnsLeft - 1
      if self.returnsLeft == 0 then
        self:watch(self.thread)
      end
      return
    end
    if os.clock() > self.deadline then
      self.problem = self.problem or ("the top level is still running after %d s"):format(LONGEST_SECONDS)
    elseif not self.problem and not Watchdog.hasRoomFor(0) then
      self.problem = Watchdog.NO_ROOM
    end
    if self.problem then
      self:watch((coroutine.running()))
      if effects.loading and getinfo(2, "S").source ~= errors.LIBRARY then
        errors.raise(self.problem)
      end
    end
  end
  return self
end

---Each coroutine has a hook of its own. Once a limit is passed the hook runs at every instruction, so that
---a loop around `pcall` cannot continue.
---@param thread thread
function Watchdog:watch(thread)
  if self.isOn then
    self.threads[thread] = true
    local events = thread == self.thread and self.returnsLeft > 0 and "r" or ""
    -- LuaJIT has one hook for all coroutines, and while it counts instructions it reports returns only with lines.
    if jit and self.returnsLeft > 0 then
      events = "rl"
    end
    sethook(thread, self.hook, events, self.problem and 1 or INSTRUCTIONS_BETWEEN_CHECKS)
  end
end

---Call this when a file starts to run, or goes on after a `require`.
function Watchdog:watchForFileEnd()
  local hasGivenUp = self.returnsLeft <= 0
  self.returnsLeft = MAX_WATCHED_RETURNS
  if hasGivenUp then
    self:watch(self.thread)
  end
end

---The watchdog stays off if a hook is already set, since that hook belongs to an engine's debugger.
function Watchdog:start()
  self.isOn, self.deadline = gethook() == nil, os.clock() + LONGEST_SECONDS
  self.thread, self.returnsLeft = coroutine.running(), MAX_WATCHED_RETURNS
  -- LuaJIT calls no hook in code that it has compiled.
  self.wasCompiling = jit ~= nil and jit.status()
  if self.wasCompiling then
    jit.off()
    jit.flush()
  end
  self:watch(self.thread)
end

function Watchdog:stop()
  self.isOn = false
  for thread in next, self.threads do
    sethook(thread)
  end
  if self.wasCompiling then
    jit.on()
  end
end

return Watchdog
