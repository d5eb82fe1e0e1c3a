-- Cuts a dry run short: an edit that loops for ever, or fills the memory, should be refused and not cost the room.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local scripts = require("tidewire.runtime.scripts")

local getinfo, gethook, sethook = debug.getinfo, debug.gethook, debug.sethook

local LONGEST_SECONDS = 2
local INSTRUCTIONS_BETWEEN_CHECKS = 20000

---@class tidewire.Watchdog
---@field problem? string Why the dry run was stopped.
---@field package isOn boolean
---@field package deadline number
---@field package threads table<thread, true>
---@field package hook fun()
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

---@return tidewire.Watchdog
function Watchdog.new()
  local self = setmetatable({ threads = setmetatable({}, { __mode = "k" }) }, Watchdog)
  function self.hook()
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
    sethook(thread, self.hook, "", self.problem and 1 or INSTRUCTIONS_BETWEEN_CHECKS)
  end
end

---The watchdog stays off if a hook is already set, since that hook belongs to an engine's debugger.
function Watchdog:start()
  self.isOn, self.deadline = gethook() == nil, os.clock() + LONGEST_SECONDS
  self:watch((coroutine.running()))
end

function Watchdog:stop()
  self.isOn = false
  for thread in next, self.threads do
    sethook(thread)
  end
end

return Watchdog
