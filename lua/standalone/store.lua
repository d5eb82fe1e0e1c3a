-- The writable folder, as src/core/update/host.ts asks for it. Copies of a game share it through locks, which
-- the system takes from a process that dies.

---A copy of the game that finds this many others running gets no lock, and the others take it for crashed.
local MOST_RUNS = 256
---The state's lock is held for one write. A copy that keeps it for longer than this has been suspended.
local LOCK_TIMEOUT_MS = 3000

---@type tidewire.Lock
local FREE_LOCK = {
  IsBusy = function()
    return false
  end,
  Close = function() end,
}

---A host on which only one copy of a game can run needs no locks.
---@param primitives tidewire.Primitives
---@param path string
---@return tidewire.Lock?
local function takeLock(primitives, path)
  return not primitives.Lock and FREE_LOCK or primitives.Lock(path)
end

---@param primitives tidewire.Primitives
---@param path string
---@return boolean
local function isLocked(primitives, path)
  local lock = takeLock(primitives, path)
  local isBusy = lock ~= nil and lock:IsBusy()
  if lock then
    lock:Close()
  end
  return isBusy
end

---A run shows that it is alive by holding the lock of a numbered file, its slot.
---@param primitives tidewire.Primitives
---@param folder string
---@return integer slot
---@return tidewire.Lock? lock
local function lockFreeSlot(primitives, folder)
  for slot = 1, MOST_RUNS do
    local lock = takeLock(primitives, folder .. "/runs/" .. slot)
    if not lock or not lock:IsBusy() then
      return slot, lock
    end
    lock:Close()
  end
  return 0, nil
end

---@param primitives tidewire.Primitives
---@param scheduler table
---@param streams table
---@param folder string
---@param isUsed boolean A package without a key stores nothing, and should leave no folder behind.
---@return table store
return function(primitives, scheduler, streams, folder, isUsed)
  local slot, slotLock = 0, nil
  if isUsed then
    slot, slotLock = lockFreeSlot(primitives, folder)
  end
  local store = { runId = ("%d-%.0f"):format(slot, primitives.UnixTime() * 1000) }
  local statePath = folder .. "/state.txt"

  ---@param name string
  ---@return string
  function store.pathOf(name)
    return folder .. "/files/" .. name
  end

  function store.statusOfRun(runId, done)
    local other = tonumber(runId:match("^%d+"))
    local isRunning = runId == store.runId
      or other and other ~= slot and isLocked(primitives, folder .. "/runs/" .. other)
    done(isRunning and "running" or "crashed")
  end

  function store.read(name, done)
    done(primitives.ReadFile(store.pathOf(name)))
  end

  function store.write(name, bytes, done)
    streams.await(primitives.WriteFile(store.pathOf(name), bytes), function(_, problem)
      done(problem)
    end)
  end

  function store.remove(name, done)
    primitives.RemoveFile(store.pathOf(name))
    done()
  end

  ---Lists files, pieces of downloads and temporary files. Anything else in the folder is left alone.
  function store.list(done)
    local names = {}
    for _, name in ipairs(primitives.ListFolder(folder .. "/files")) do
      local stem = name:match("^(%w+)%.?%d*$") or ""
      if stem == "draft" or #stem == 64 and not stem:find("%X") then
        names[#names + 1] = name
      end
    end
    done(names)
  end

  function store.readState(done)
    done(primitives.ReadFile(statePath) or "")
  end

  ---@param deadline number
  ---@param done fun(lock: tidewire.Lock?)
  local function lockState(deadline, done)
    local lock = takeLock(primitives, folder .. "/state.lock")
    if not lock or not lock:IsBusy() then
      return done(lock)
    end
    lock:Close()
    if scheduler.now() > deadline then
      return done(nil)
    end
    scheduler:soon(function()
      lockState(deadline, done)
    end)
  end

  function store.swapState(expected, text, done)
    lockState(scheduler.now() + LOCK_TIMEOUT_MS, function(lock)
      if not lock then
        return done("failed")
      elseif (primitives.ReadFile(statePath) or "") ~= expected then
        lock:Close()
        return done("stale")
      end
      streams.await(primitives.WriteFile(statePath, text), function(_, problem)
        lock:Close()
        done(problem and "failed" or "swapped")
      end)
    end)
  end

  function store.close()
    return slotLock and slotLock:Close()
  end

  return store
end
