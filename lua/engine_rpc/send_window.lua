-- Limits how much one end has in the engine's buffer of reliable RPCs, and queues the rest in order. Unreal closes
-- a connection that has 256 reliable bunches without an acknowledgement, and does not tell Lua how many it has.
--
-- So the ends tell each other. One sends a mark behind its RPCs, and the other echoes it. Both travel as bodies of
-- the clock's message that are neither a probe nor an answer, which an older library ignores. Until the other end
-- has echoed a mark, RPCs are taken to arrive at a fixed rate.

local core = require("tidewire.core.native")
local port = require("tidewire.runtime.port")

---Half of Unreal's buffer, which the actor's other RPCs share.
local DEFAULT_BUNCHES = 128
---Unreal splits an RPC into bunches that fit a packet of 1,024 bytes, with their headers.
local BUNCH_BYTES = 900
local BUNCHES_BETWEEN_MARKS = 32
local ASSUMED_BUNCHES_PER_MS = 0.24
---A mark is lost if it arrives while the client has no component attached.
local MARK_RETRY_MS = 5000

---A mark or an echo is one of these bytes, and then a serial number from 128 to 255.
local MARK, ECHO, FIRST_SERIAL, SERIALS = 254, 255, 128, 128

---What the windows of one side share.
---@class tidewire.SendWindows
---@field package calls tidewire.CallQueue
---@field package now fun(): number
---@field package limits table
---@field package bunches number The size of each window.
---@field package due tidewire.SendWindow[] The windows that have work for the next tick.
local SendWindows = {}
SendWindows.__index = SendWindows

---@class tidewire.SendWindow
---@field package side tidewire.SendWindows
---@field package component table|userdata
---@field package sendControl fun(bytes: string)
---@field package queued table<integer, table> Each is an RPC's name and arguments, from `first` to `last`.
---@field package first integer
---@field package last integer
---@field package queuedBytes integer
---@field package inFlight number Bunches that may not have arrived.
---@field package drainedAt number
---@field package peer? "unknown"|"echoes" Nil until the other end is known to be this library.
---@field package serial integer Of the last mark.
---@field package markedAt? number Set while a mark has no echo.
---@field package marked number The bunches before that mark.
---@field package toEcho? integer
---@field package isDue? boolean
---@field package hasRefused? boolean The log has been told since the queue was last empty.
---@field package isClosed? true
local SendWindow = {}
SendWindow.__index = SendWindow

---@param environment table The core's `Environment`.
---@param calls tidewire.CallQueue
---@param bunches? number
---@return tidewire.SendWindows
function SendWindows.new(environment, calls, bunches)
  local side =
    { calls = calls, now = environment.scheduler.now, limits = environment.settings.limits, due = {} }
  side.bunches = bunches or DEFAULT_BUNCHES
  return setmetatable(side, SendWindows)
end

---@param component table|userdata
---@param sendControl fun(bytes: string) Sends the clock's message reliably.
---@return tidewire.SendWindow
function SendWindows:open(component, sendControl)
  return setmetatable({
    side = self,
    component = component,
    sendControl = sendControl,
    queued = {},
    first = 1,
    last = 0,
    queuedBytes = 0,
    inFlight = 0,
    drainedAt = self.now(),
    serial = 0,
    marked = 0,
  }, SendWindow)
end

---Call this once a frame.
function SendWindows:flush()
  local due = self.due
  if due[1] then
    self.due = {}
    for _, window in ipairs(due) do
      window.isDue = false
      window:flush()
    end
  end
end

---@package
function SendWindow:flushNextTick()
  if not self.isDue then
    self.isDue = true
    table.insert(self.side.due, self)
  end
end

---Counts an RPC as sent, if the window has room for it. One that is larger than the window goes alone.
---@package
---@param size integer
---@return boolean hasRoom
function SendWindow:reserve(size)
  if self.peer ~= "echoes" then
    local now = self.side.now()
    self.inFlight = math.max(self.inFlight - (now - self.drainedAt) * ASSUMED_BUNCHES_PER_MS, 0)
    self.drainedAt = now
  end
  local bunches = 1 + math.floor(size / BUNCH_BYTES)
  if self.inFlight > 0 and self.inFlight + bunches > self.side.bunches then
    return false
  end
  self.inFlight = self.inFlight + bunches
  if self.inFlight >= BUNCHES_BETWEEN_MARKS and self.peer == "echoes" then
    self:flushNextTick()
  end
  return true
end

---Calls a reliable RPC, now or when the window has room.
---@param size integer Of the RPC's bytes.
---@param mayRefuse boolean Whether to drop it if too much is queued.
---@param name string
---@return integer? errorCode
function SendWindow:send(size, mayRefuse, name, ...)
  local calls, limits = self.side.calls, self.side.limits
  if self.isClosed or self.first > self.last and self:reserve(size) then
    return not calls:callRpc(self.component, name, ...) and core.NetError.E_DISCONNECTED or nil
  elseif
    mayRefuse
    and (
      self.last - self.first + 1 >= limits.waitingMessages or self.queuedBytes + size > limits.waitingBytes
    )
  then
    if not self.hasRefused then
      port.log(
        "warn",
        "Messages are refused: too many are waiting for the other end to take the earlier ones"
      )
    end
    self.hasRefused, calls.failure = true, core.NetError.E_QUEUE_FULL
    return calls.failure
  end
  self.last, self.queuedBytes = self.last + 1, self.queuedBytes + size
  self.queued[self.last] = { size = size, n = select("#", ...) + 1, name, ... }
  self:flushNextTick()
  return nil
end

---@package
function SendWindow:mark()
  self.serial, self.marked, self.markedAt = (self.serial + 1) % SERIALS, self.inFlight, self.side.now()
  self.sendControl(string.char(MARK, FIRST_SERIAL + self.serial))
end

---@package
function SendWindow:flush()
  local toEcho = self.toEcho
  if toEcho and not self.isClosed then
    self.toEcho = nil
    self.sendControl(string.char(ECHO, toEcho))
  end
  -- Inside an RPC the engine may detach the component, which empties the queue.
  while self.first <= self.last and self:reserve(self.queued[self.first].size) do
    local rpc = self.queued[self.first]
    self.queued[self.first], self.first, self.queuedBytes = nil, self.first + 1, self.queuedBytes - rpc.size
    self.side.calls:callRpc(self.component, table.unpack(rpc, 1, rpc.n))
  end
  if self.isClosed then
    return
  end

  local isBlocked = self.first <= self.last
  local needsMark = self.peer == "echoes" and (isBlocked or self.inFlight >= BUNCHES_BETWEEN_MARKS)
  if (needsMark or self.peer == "unknown") and not self.markedAt then
    self:mark()
  elseif needsMark and self.side.now() - self.markedAt > MARK_RETRY_MS then
    self:mark()
  end
  self.hasRefused = isBlocked and self.hasRefused
  if isBlocked then
    self:flushNextTick()
  end
end

---Notes that the other end is some version of this library, which will not mind a mark.
function SendWindow:allowMarks()
  if not self.peer then
    self.peer = "unknown"
    self:flushNextTick()
  end
end

---Takes a body of the clock's message.
---@param bytes string
---@return boolean isTaken False for a probe or an answer.
function SendWindow:receive(bytes)
  local kind, serial = bytes:byte(1, 2)
  if #bytes ~= 2 or kind < MARK or serial < FIRST_SERIAL then
    return false
  elseif kind == MARK then
    self.toEcho = serial
    self:allowMarks()
  elseif self.markedAt and serial == FIRST_SERIAL + self.serial then
    self.peer, self.markedAt, self.inFlight = "echoes", nil, math.max(self.inFlight - self.marked, 0)
  end
  self:flushNextTick()
  return true
end

---Drops what is queued. The last replies, which tell of the disconnection, are sent at once.
function SendWindow:close()
  self.isClosed, self.queued, self.first, self.last = true, {}, 1, 0
end

return SendWindows
