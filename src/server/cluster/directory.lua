-- The directory's store, as one script for Redis's Lua 5.1. src/server/cluster/store.ts says what each operation does.
-- luacheck: read globals redis cjson KEYS ARGV unpack
---@diagnostic disable: undefined-global, deprecated

-- In a rolling restart, older versions of this script use the same data. So no key or stored field can be renamed.
--
-- META                A hash: `server` (Redis's run id), `secret`, `epoch` (the highest so far), `waitsUntil` (when recovery ends)
--                     and `clockAt` (the time of the last operation).
-- PROCESSES           A hash from a process's id to JSON. LEASES is a sorted set of the same ids, by expiry.
-- ROOMS               A hash from a room's name to a DirectoryEntry. OPTIONS and HANDOFFS hold each room's large values.
-- UNOWNED             A sorted set of the rooms without an owner, by when they are removed.
-- RESERVATIONS        A hash from a UID to the room where its seat is reserved. RESERVATION_ENDS sorts those UIDs by expiry.
-- USERS               A hash from a UID to JSON: `owner` (a process), `visit` (the session's id), `evicts`, `epoch` and `room`.
-- ENDED_SESSIONS      A sorted set of UIDs, by the epoch of the last session that has ended.
-- The rest are sorted sets in text order, which are searched by their members' first word:
-- VACANT              "<kind> <time> <room>" for each room with a free seat.
-- LISTED              "<kind> <room>" for each public room.
-- OWNED               "<process> room <room>" and "<process> user <uid>".
-- EVICTIONS           "<process> <uid> <session>" for each session that its process is asked to end.
local META, PROCESSES, LEASES, ROOMS, OPTIONS, HANDOFFS, VACANT, LISTED = unpack(KEYS, 1, 8)
local UNOWNED, OWNED, RESERVATION_ENDS, RESERVATIONS, USERS, EVICTIONS, ENDED_SESSIONS = unpack(KEYS, 9, 15)

-- Redis serves nobody else while a script runs, so one run removes at most this many expired items of a kind.
local MOST_SWEPT = 500

-- A live process sends five heartbeats in a lease, so this share of a lease never passes without an operation.
local LONGEST_GAP_IN_LEASES = 0.6

-- A member of VACANT is a room's kind, the time since which it has had a free seat, and its name.
local VACANCY_NAME = "^%S+ %d+ (.*)$"

local run = redis.call
local call = cjson.decode(ARGV[1])
local me = call.id
local time = run("TIME")
local now = time[1] * 1000 + math.floor(time[2] / 1000)

---@class tidewire.DirectoryEntry
---@field name string
---@field plan? { kind: string, capacity: integer, isPrivate: boolean } Nil in a tombstone.
---@field owner? string
---@field epoch integer
---@field handoffEpoch? integer
---@field isContested? boolean A former owner may still be alive, so the entry stays as a tombstone when the room ends.
---@field held integer The count of reserved seats.
---@field players integer
---@field taken integer
---@field isLocked boolean
---@field will? string The recovery handoff.
---@field vacancy? string The room's member of VACANT.

---@param key string
---@param field string|integer
---@return any
local function read(key, field)
  local text = run("HGET", key, field)
  return text and cjson.decode(text) or nil
end

---@param key string
---@param prefix string
---@param most integer -1 for all.
---@return string[] members The members that start with the prefix and a space.
local function withPrefix(key, prefix, most)
  return run("ZRANGEBYLEX", key, "[" .. prefix .. " ", "(" .. prefix .. "!", "LIMIT", 0, most)
end

---@param key string
---@param limit? number The highest score that has expired; by default the time.
---@return string[]
local function expired(key, limit)
  return run("ZRANGEBYSCORE", key, "-inf", limit or now, "LIMIT", 0, MOST_SWEPT)
end

---@type table<string, table|false>
local processes = {}

---@param id? string
---@return table|false process
local function liveProcess(id)
  if id and processes[id] == nil then
    local process = read(PROCESSES, id)
    processes[id] = process and process.expiresAt > now and process or false
  end
  return id and processes[id] or false
end

---@param id string
---@param process table
local function putProcess(id, process)
  run("HSET", PROCESSES, id, cjson.encode(process))
  run("ZADD", LEASES, process.expiresAt, id)
  processes[id] = nil
end

---@param id string
local function endLease(id)
  local process = read(PROCESSES, id)
  process.expiresAt = 0
  putProcess(id, process)
end

---After a loss of data, no room is granted for one lease, so that running rooms can be reclaimed first.
---@param longerMs? integer
---@return boolean
local function isRecovering(longerMs)
  return now < run("HGET", META, "waitsUntil") + (longerMs or 0)
end

---@param entry tidewire.DirectoryEntry
---@return boolean
local function isVacant(entry)
  local plan = entry.plan
  if not plan or plan.isPrivate or entry.isLocked or entry.taken + entry.held >= plan.capacity then
    return false
  end
  return liveProcess(entry.owner) and true
end

---@param entry tidewire.DirectoryEntry
local function save(entry)
  local vacant = isVacant(entry)
  if vacant and not entry.vacancy then
    entry.vacancy = ("%s %s%06d %s"):format(entry.plan.kind, time[1], time[2], entry.name)
    run("ZADD", VACANT, 0, entry.vacancy)
  elseif entry.vacancy and not vacant then
    run("ZREM", VACANT, entry.vacancy)
    entry.vacancy = nil
  end
  run("HSET", ROOMS, entry.name, cjson.encode(entry))
end

---@param entry tidewire.DirectoryEntry
local function removeOwner(entry)
  if entry.owner then
    run("ZREM", OWNED, entry.owner .. " room " .. entry.name)
  end
  if entry.plan then
    run("ZREM", LISTED, entry.plan.kind .. " " .. entry.name)
  end
  entry.owner = nil
  save(entry)
  run("ZADD", UNOWNED, now + call.unownedMs, entry.name)
end

---@param entry tidewire.DirectoryEntry
local function removeRoom(entry)
  removeOwner(entry)
  run("ZREM", UNOWNED, entry.name)
  for _, key in ipairs({ ROOMS, OPTIONS, HANDOFFS }) do
    run("HDEL", key, entry.name)
  end
end

---Replaces a room's entry with a new one, which the caller must save.
---@param name string
---@param plan table
---@param owner? string
---@param epoch integer
---@return tidewire.DirectoryEntry
local function put(name, plan, owner, epoch)
  local old = read(ROOMS, name)
  if old then
    removeRoom(old)
  end
  if plan.options then
    run("HSET", OPTIONS, name, plan.options)
  end
  if not plan.isPrivate then
    run("ZADD", LISTED, 0, plan.kind .. " " .. name)
  end
  if owner then
    run("ZADD", OWNED, 0, owner .. " room " .. name)
  end
  return {
    name = name,
    plan = { kind = plan.kind, capacity = plan.capacity, isPrivate = plan.isPrivate },
    owner = owner,
    epoch = epoch,
    handoffEpoch = plan.handoffEpoch,
    held = 0,
    players = 0,
    taken = 0,
    isLocked = false,
  }
end

---@param entry tidewire.DirectoryEntry
---@return table plan The plan, with the room's name and options.
local function planOf(entry)
  local plan = entry.plan
  local options = run("HGET", OPTIONS, entry.name) or nil
  return {
    name = entry.name,
    kind = plan.kind,
    capacity = plan.capacity,
    isPrivate = plan.isPrivate,
    options = options,
  }
end

---@param least number
---@param step integer
---@return number epoch The highest so far.
local function raiseEpoch(least, step)
  local epoch = math.max(tonumber(run("HGET", META, "epoch") or 0) + step, least)
  run("HSET", META, "epoch", ("%.0f"):format(epoch))
  return epoch
end

---@param uid integer|string
---@return tidewire.DirectoryEntry? entry The room in which the seat was reserved.
local function cancelReservation(uid)
  local reservation = read(RESERVATIONS, uid)
  if not reservation then
    return nil
  end
  run("HDEL", RESERVATIONS, uid)
  run("ZREM", RESERVATION_ENDS, uid)
  local entry = read(ROOMS, reservation.name)
  if not entry or entry.epoch ~= reservation.epoch then
    return nil
  end
  entry.held = math.max(entry.held - 1, 0)
  save(entry)
  return entry
end

local function expireReservations()
  for _, uid in ipairs(expired(RESERVATION_ENDS)) do
    cancelReservation(uid)
  end
end

---@param id string
---@param most integer
---@return string[] rooms
---@return integer[] users
local function ownedBy(id, most)
  local rooms, users = {}, {}
  for _, member in ipairs(withPrefix(OWNED, id, most)) do
    local what, which = member:match("^%S+ (%S+) (.*)$")
    table.insert(what == "room" and rooms or users, what == "room" and which or tonumber(which))
  end
  return rooms, users
end

---@param id string
---@param uid integer
---@param wasUnused? boolean
local function releaseUser(id, uid, wasUnused)
  if run("ZREM", OWNED, id .. " user " .. uid) == 0 then
    return
  end
  local user = not wasUnused and read(USERS, uid)
  if user and user.epoch then
    run("ZADD", ENDED_SESSIONS, "GT", user.epoch, uid)
  end
  run("HDEL", USERS, uid)
end

---@param uid integer
---@param user table
local function putUser(uid, user)
  local old = read(USERS, uid)
  if old then
    -- A session that is claimed again has not ended.
    releaseUser(old.owner, uid, old.visit == user.visit)
  end
  run("HSET", USERS, uid, cjson.encode(user))
  run("ZADD", OWNED, 0, me .. " user " .. uid)
end

---@param id string
---@return { uid: integer, sessionId: string }[]
local function takeEvictions(id)
  local evictions = {}
  for index, member in ipairs(withPrefix(EVICTIONS, id, -1)) do
    local uid, sessionId = member:match("^%S+ (%S+) (.*)$")
    evictions[index] = { uid = tonumber(uid), sessionId = sessionId }
    run("ZREM", EVICTIONS, member)
  end
  return evictions
end

local function sweep()
  expireReservations()
  local dead = expired(LEASES)[1]
  if dead then
    local rooms, users = ownedBy(dead, MOST_SWEPT)
    for _, name in ipairs(rooms) do
      removeOwner(read(ROOMS, name))
    end
    for _, uid in ipairs(users) do
      releaseUser(dead, uid)
    end
    if #rooms + #users < MOST_SWEPT then
      takeEvictions(dead)
      run("ZREM", LEASES, dead)
      run("HDEL", PROCESSES, dead)
    end
  end
  for _, name in ipairs(expired(UNOWNED)) do
    removeRoom(read(ROOMS, name))
  end
  local uids = expired(ENDED_SESSIONS, (now - call.unownedMs) * call.epochsPerMs)
  if #uids > 0 then
    run("ZREM", ENDED_SESSIONS, unpack(uids))
  end
end

---Keeps each lease at the time that it had left. Redis has no monotonic clock, and its wall clock may be set at any time.
---A gap in which no process ran looks the same as a step forward, and costs only a wait for the dead processes' leases.
---@param before number The time of the last operation.
local function followClockStep(before)
  local step, latest = now - before, now + call.leaseMs
  for _, id in ipairs(run("HKEYS", PROCESSES)) do
    local process = read(PROCESSES, id)
    process.expiresAt = process.expiresAt > before and math.min(process.expiresAt + math.max(step, 0), latest)
      or 0
    putProcess(id, process)
  end
  for _, uid in ipairs(run("ZRANGEBYSCORE", RESERVATION_ENDS, latest, "+inf")) do
    run("ZADD", RESERVATION_ENDS, latest, uid)
  end
  local recoveryEndsAt = run("HGET", META, "waitsUntil")
  if recoveryEndsAt then
    run("HSET", META, "waitsUntil", math.min(recoveryEndsAt + step, latest))
  end
end

---Makes the script's first write. At `maxmemory` Redis refuses a script's first write if that takes memory, and allows
---every later one. The directory must go on then, since only its own operations free what it holds.
---@return boolean isFull
local function recordTime()
  local before = tonumber(run("HGET", META, "clockAt")) or now
  local isFull = type(redis.pcall("HSET", META, "clockAt", now)) == "table"
  if isFull then
    run("HDEL", META, "clockAt")
    run("HSET", META, "clockAt", now)
  end
  if now < before or now - before > call.leaseMs * LONGEST_GAP_IN_LEASES then
    followClockStep(before)
  end
  return isFull
end

---Begins recovery if Redis's run id has changed. Redis may have data then, from a snapshot or a replica, but not the latest.
---@param secret string
local function checkForLoss(secret)
  local server = run("INFO", "server"):match("run_id:(%x+)") or ""
  if run("HGET", META, "server") == server then
    return
  end
  run("HSET", META, "server", server, "waitsUntil", now + call.leaseMs)
  run("HSETNX", META, "secret", secret)
  for _, id in ipairs(run("HKEYS", PROCESSES)) do
    endLease(id)
  end
end

---@return table? address The address of any other process that takes rooms.
local function otherAddress()
  local addresses = {}
  for _, id in ipairs(run("HKEYS", PROCESSES)) do
    local process = id ~= me and liveProcess(id)
    addresses[#addresses + 1] = process and process.takesRooms and process.address or nil
  end
  return #addresses > 0 and addresses[time[2] % #addresses + 1] or nil
end

local isStoreFull = recordTime()
local operations = {}

function operations.heartbeat(request)
  checkForLoss(request.secret)
  local before = read(PROCESSES, me)
  if before and before.term > call.term then
    return nil
  end
  local hadExpired = not liveProcess(me)
  local expiresAt = now + call.leaseMs
  putProcess(
    me,
    { address = request.address, takesRooms = request.takesRooms, term = call.term, expiresAt = expiresAt }
  )
  if not isRecovering() then
    sweep()
  end
  return {
    hadExpired = hadExpired,
    secret = run("HGET", META, "secret"),
    epoch = raiseEpoch(request.epoch, 0),
    isFull = isStoreFull,
    evictions = takeEvictions(me),
  }
end

function operations.releaseLease()
  endLease(me)
  return true
end

function operations.isAlive(request)
  return isRecovering() or liveProcess(request.id) ~= false
end

function operations.listOwned()
  local rooms, users = ownedBy(me, -1)
  return { rooms = rooms, users = users }
end

function operations.listProcesses()
  local ids, list = run("HKEYS", PROCESSES), {}
  table.sort(ids)
  for _, id in ipairs(ids) do
    local process = liveProcess(id)
    list[#list + 1] = process and { id = id, address = process.address, takesRooms = process.takesRooms }
      or nil
  end
  return { processes = list, isComplete = not isRecovering() }
end

function operations.findRoom(request)
  local entry = read(ROOMS, request.name)
  if entry and liveProcess(entry.owner) then
    return { status = "running", process = entry.owner, kind = entry.plan.kind, epoch = entry.epoch }
  elseif isRecovering() then
    return { status = "wait" }
  elseif not (entry and entry.plan) then
    return { status = "none" }
  end
  return { status = "unowned", kind = entry.plan.kind, epoch = entry.epoch }
end

function operations.findRooms(request)
  local rooms = {}
  for index, name in ipairs(request.names) do
    rooms[index] = operations.findRoom({ name = name })
  end
  return { rooms = rooms }
end

function operations.findUsers(request)
  local users = {}
  for _, uid in ipairs(request.uids) do
    local user = read(USERS, uid)
    if user and user.room and liveProcess(user.owner) then
      users[#users + 1] = { uid = uid, process = user.owner, room = user.room }
    end
  end
  return { users = users, isComplete = not isRecovering() }
end

---@param isNewName? boolean
function operations.claimRoom(request, isNewName)
  local name = request.name
  local old = read(ROOMS, name)
  local owner = old and liveProcess(old.owner)
  if owner then
    return old.owner == me and { status = "yours", name = name }
      or { status = "elsewhere", address = owner.address }
  elseif isRecovering() then
    return { status = "wait" }
  end
  local roomLease = old and old.plan and planOf(old) or request.plan
  if not roomLease then
    return { status = "none" }
  elseif not request.mayOwn then
    local address = request.instead or otherAddress()
    return { status = address and "elsewhere" or "full", address = address }
  end
  roomLease.name, roomLease.epoch = name, raiseEpoch(now * call.epochsPerMs, 1)
  roomLease.handoff = run("HGET", HANDOFFS, name) or nil
  roomLease.handoffEpoch = old and (roomLease.handoff and old.epoch or old.handoffEpoch) or 0
  local entry = put(name, roomLease, me, roomLease.epoch)
  if old then
    entry.isContested, entry.will = old.epoch > 0, old.will
  else
    entry.isContested = not isNewName and isRecovering(call.unownedMs)
  end
  if roomLease.handoff then
    run("HSET", HANDOFFS, name, roomLease.handoff)
  end
  roomLease.handoff = roomLease.handoff or entry.will
  entry.isLocked = roomLease.handoff ~= nil
  save(entry)
  return { status = "granted", roomLease = roomLease }
end

function operations.matchRoom(request)
  expireReservations()
  local entry = cancelReservation(request.uid)
  while not (entry and isVacant(entry) and entry.plan.kind == request.kind) do
    local vacancy = withPrefix(VACANT, request.kind, 1)[1]
    entry = vacancy and read(ROOMS, vacancy:match(VACANCY_NAME))
    if not vacancy then
      break
    elseif not entry or entry.vacancy ~= vacancy then
      run("ZREM", VACANT, vacancy)
    elseif not isVacant(entry) then
      save(entry)
    end
  end
  request.name = entry and entry.name or request.name
  local placement = operations.claimRoom(request, true)
  entry = entry or read(ROOMS, request.name)
  if entry then
    entry.held = entry.held + 1
    save(entry)
    run("HSET", RESERVATIONS, request.uid, cjson.encode({ name = entry.name, epoch = entry.epoch }))
    run("ZADD", RESERVATION_ENDS, now + call.leaseMs, request.uid)
  end
  return placement
end

function operations.createRoom(request)
  if isStoreFull then
    return false
  end
  local entry = put(request.name, request.plan, nil, 0)
  entry.taken = request.taken
  save(entry)
  run("HSET", HANDOFFS, entry.name, request.handoff)
  run("ZADD", UNOWNED, now + request.seconds * 1000, entry.name)
  return true
end

function operations.updateRoom(request)
  if request.uid then
    cancelReservation(request.uid)
  end
  local user = request.isSeated and read(USERS, request.uid)
  if user and user.owner == me then
    user.room = request.name
    run("HSET", USERS, request.uid, cjson.encode(user))
  end
  local entry = read(ROOMS, request.name)
  if entry and entry.owner == me then
    entry.players, entry.taken, entry.isLocked = request.players, request.taken, request.isLocked
    entry.will = request.recoveryHandoff
    save(entry)
    if not request.keepsHandoff then
      run("HDEL", HANDOFFS, entry.name)
    end
  end
  return true
end

function operations.releaseRoom(request)
  local entry = read(ROOMS, request.name)
  if not entry or entry.owner ~= me then
    return true
  end
  removeOwner(entry)
  if run("HEXISTS", HANDOFFS, entry.name) == 1 then
    return true
  elseif entry.isContested then
    entry.plan, entry.will = nil, nil
    save(entry)
  else
    removeRoom(entry)
  end
  return true
end

---Replaces a room's entry with the caller's own record of it.
---@param roomLease table
---@param old? tidewire.DirectoryEntry Its epoch is not later than the lease's.
---@return tidewire.DirectoryEntry
local function restore(roomLease, old)
  raiseEpoch(roomLease.epoch, 0)
  local isDisplacing = old and old.epoch < roomLease.epoch
  if isDisplacing and old.owner ~= me and liveProcess(old.owner) then
    endLease(old.owner)
  end
  local entry = put(roomLease.name, roomLease, me, roomLease.epoch)
  entry.isContested = not old or isDisplacing or old.isContested
  save(entry)
  if roomLease.handoff then
    run("HSET", HANDOFFS, entry.name, roomLease.handoff)
  end
  return entry
end

function operations.storeHandoff(request)
  local old = read(ROOMS, request.name)
  if old and old.epoch > request.epoch then
    return (not request.handoff or (old.handoffEpoch or 0) >= request.epoch) and "taken" or "superseded"
  elseif not request.handoff then
    return old and old.epoch == request.epoch and "stored" or "missing"
  end
  removeOwner(restore(request, old))
  return "stored"
end

function operations.reclaimRoom(request)
  local old = read(ROOMS, request.name)
  if old and old.epoch > request.epoch then
    return false
  end
  restore(request, old)
  return operations.updateRoom(request)
end

function operations.listRooms(request)
  local listings, seen = {}, {}
  local function add(key, pattern)
    for _, member in ipairs(withPrefix(key, request.kind, request.most + #listings)) do
      local entry = #listings < request.most and read(ROOMS, member:match(pattern))
      if entry and not seen[entry.name] and (entry.epoch == 0 or liveProcess(entry.owner)) then
        local listing = planOf(entry)
        listing.players, listing.taken, listing.isLocked = entry.players, entry.taken, entry.isLocked
        listings[#listings + 1], seen[entry.name] = listing, true
      end
    end
  end
  add(VACANT, VACANCY_NAME)
  add(LISTED, "^%S+ (.*)$")
  return listings
end

function operations.claimUser(request)
  local uid, evicts = request.uid, request.evicts
  local user = read(USERS, uid)
  if user and user.owner ~= me and liveProcess(user.owner) then
    if evicts == "" or (evicts ~= "*" and evicts ~= user.visit and evicts ~= user.evicts) then
      return { status = "taken" }
    end
    run("ZADD", EVICTIONS, 0, ("%s %d %s"):format(user.owner, uid, user.visit))
    return { status = "evicting" }
  elseif isRecovering() and not request.isNew then
    return { status = "wait" }
  end
  local epoch = raiseEpoch(now * call.epochsPerMs, 1)
  putUser(uid, { owner = me, visit = request.sessionId, evicts = evicts, epoch = epoch })
  return { status = "granted", epoch = epoch }
end

function operations.reclaimUser(request)
  local uid, epoch = request.uid, request.epoch
  local user = read(USERS, uid)
  -- A session without an epoch is an older version's. It has replaced the caller's, so it is the later one.
  local isReplaced = user and (user.epoch or math.huge) > epoch
  if isReplaced or (tonumber(run("ZSCORE", ENDED_SESSIONS, uid)) or 0) > epoch then
    return false
  elseif user and user.owner ~= me and liveProcess(user.owner) then
    endLease(user.owner)
  end
  raiseEpoch(epoch, 0)
  putUser(uid, { owner = me, visit = request.sessionId, evicts = "", epoch = epoch, room = request.room })
  return true
end

function operations.releaseUser(request)
  releaseUser(me, request.uid, request.wasUnused)
  return true
end

if call.name ~= "heartbeat" and not (liveProcess(me) and liveProcess(me).term == call.term) then
  return "{}"
end
local answer = operations[call.name](call.request)
return cjson.encode(call.name == "listRooms" and { listings = answer } or { answer = answer })
