-- Cuts a dry run short: an edit that loops for ever, or fills the memory, should be refused and not cost the room.

local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local scripts = require("tidewire.runtime.scripts")

local getinfo, gethook, sethook = debug.getinfo, debug.gethook, debug.sethook

local LONGEST_SECONDS = 2
local INSTRUCTIONS_BETWEEN_LOOKS = 20000

---@class tidewire.Watchdog
---@field excess? string Why the dryRun was cut short.
---@field package isOn boolean
---@field package deadline number
---@field package threads table<thread, true>
---@field package hook fun()
local Watchdog = {}
Watchdog.__index = Watchdog

Watchdog.NO_ROOM =
  "the reload does not fit in memory; it needs several times what the top levels make (limits.memoryBytes)"

---Half of the host's limit is left for tables that double, and for the allocator.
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
      self.excess = self.excess or ("the top level is still running after %d s"):format(LONGEST_SECONDS)
    elseif not self.excess and not Watchdog.hasRoomFor(0) then
      self.excess = Watchdog.NO_ROOM
    end
    if self.excess then
      self:watch((coroutine.running()))
      if effects.loading and getinfo(2, "S").source ~= errors.LIBRARY then
        errors.raise(self.excess)
      end
    end
  end
  return self
end

---Each coroutine has a hook of its own. After an excess it looks at every instruction, so that no `pcall` can go on.
---@param thread thread
function Watchdog:watch(thread)
  if self.isOn then
    self.threads[thread] = true
    sethook(thread, self.hook, "", self.excess and 1 or INSTRUCTIONS_BETWEEN_LOOKS)
  end
end

---An engine's debugger keeps its hook.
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
