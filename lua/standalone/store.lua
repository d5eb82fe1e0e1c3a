-- The writable folder, as src/core/update/host.ts asks for it. Copies of a game share it through locks, which
-- the system takes from a process that dies.

---Past this many running copies, the store takes one for dead.
local MOST_RUNS = 256
---The state's lock is held for one write. A copy that keeps it for longer than this has been suspended.
local LOCK_TIMEOUT_MS = 3000

---@param primitives tidewire.Primitives
---@param path string
---@return boolean
local function isLocked(primitives, path)
  local lock = primitives.Lock(path)
  local isBusy = lock ~= nil and lock:IsBusy()
  if lock then
    lock:Close()
  end
  return isBusy
end

---A run shows that it lives by holding the lock of a seat.
---@param primitives tidewire.Primitives
---@param folder string
---@return integer seat
---@return tidewire.Lock? lock
local function takeSeat(primitives, folder)
  for seat = 1, MOST_RUNS do
    local lock = primitives.Lock(folder .. "/runs/" .. seat)
    if not lock or not lock:IsBusy() then
      return seat, lock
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
  local seat, seatLock = 0, nil
  if isUsed then
    seat, seatLock = takeSeat(primitives, folder)
  end
  local store = { runId = ("%d-%x"):format(seat, math.floor(primitives.UnixTime() * 1000)) }
  local statePath = folder .. "/state.txt"

  ---@param name string
  ---@return string
  function store.pathOf(name)
    return folder .. "/files/" .. name
  end

  function store.fateOf(runId, done)
    local other = tonumber(runId:match("^%d+"))
    local isRunning = runId == store.runId
      or other and other ~= seat and isLocked(primitives, folder .. "/runs/" .. other)
    done(isRunning and "running" or "died")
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

  ---A file, a piece of a download, or a write that was cut short. Nothing else in the folder is ours.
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
    local lock = primitives.Lock(folder .. "/state.lock")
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
    return seatLock and seatLock:Close()
  end

  return store
end
