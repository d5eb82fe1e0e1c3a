-- `DS.Store`. This only runs the game's functions and holds their tables: transaction.ts decides what happens.

local effects = require("tidewire.runtime.effects")
local errors = require("tidewire.runtime.errors")
local port = require("tidewire.runtime.port")
local serializer = require("tidewire.runtime.serializer")
local types = require("tidewire.runtime.types")

local getinfo, pack, pcall, unpack, xpcall = debug.getinfo, table.pack, pcall, table.unpack, xpcall

---A collection and a leaderboard are plain tables, so a reload merges an edit into them like any other.
---@class tidewire.Collection
---@field id integer The host's number for this declaration.
---@field migrations function[]

---@class tidewire.Transaction
---@field id? integer Nil once its function has returned.
---@field thread thread
---@field documents table<integer, table> By the host's slot.
---@field owners table<integer, integer> The id of each one's collection.
---@field slots integer One more than the highest slot.

local Collection, Leaderboard, Transaction = {}, {}, {}
local COLLECTION = { __name = "Collection", __index = Collection }
local LEADERBOARD = { __name = "Leaderboard", __index = Leaderboard }
local TRANSACTION = { __name = "Transaction", __index = Transaction }

---A misspelt code would be nil, which commits. So while a transaction's function runs, reading one is an error.
local STRICT_CODES = {
  __index = function(_, name)
    errors.raise(("there is no MessageError.%s"):format(name))
  end,
}
---@type table?
local strictCodes

---@param thread? thread The coroutine that runs a transaction's function from now on.
local function setRunning(thread)
  effects.transaction = thread
  local codes = thread and rawget(_G, "MessageError")
  if type(codes) == "table" and getmetatable(codes) == nil then
    strictCodes = setmetatable(codes, STRICT_CODES)
  elseif strictCodes and not thread then
    setmetatable(strictCodes, nil)
    strictCodes = nil
  end
  if effects.onTransaction then
    effects.onTransaction(thread ~= nil)
  end
end

---The report of the last error in the function of each coroutine's present transaction.
---@type table<thread, string>
local reports = setmetatable({}, { __mode = "k" })

---@return boolean
local function isCaughtByGame()
  local isProtected = false
  for level = 2, math.huge do
    local frame = getinfo(level, "Sf")
    if not frame then
      break
    elseif isProtected and frame.source ~= errors.LIBRARY then
      return true
    end
    isProtected = frame.func == pcall or frame.func == xpcall
  end
  return false
end

---A message handler. The error is raised again only after a wait, when the log and a debugger could no longer see its place.
---@param problem any
---@return any problem
local function keepReport(problem)
  local thread = coroutine.running()
  local report = errors.report(thread, problem)
  -- The function may run several times, and fail in the same way each time.
  if report ~= reports[thread] and port.onUncaughtError and not isCaughtByGame() then
    port.onUncaughtError(thread, report)
  end
  reports[thread] = report
  return problem
end

---@param value any
---@param label string
---@param wanted string
local function refuse(value, label, wanted)
  if label == "the self" then
    errors.raise(("call the methods of %s with a colon"):format(wanted))
  end
  errors.raise(("%s must be %s, not %s"):format(label, wanted, type(value)))
end

---@param migrations table
---@return function[]
local function checkMigrations(migrations)
  local list = {}
  for _ in pairs(migrations) do
    local number = #list + 1
    errors.expect(migrations[number], "function", ("Migrations[%d]"):format(number))
    list[number] = migrations[number]
  end
  return list
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local store = {
    classes = {
      ["DS.Collection"] = { methods = Collection },
      ["DS.Leaderboard"] = { methods = Leaderboard },
      ["DS.Transaction"] = { methods = Transaction },
    },
    checkFunction = types["function"],
  }

  ---@type tidewire.Check
  function store.checkCollection(value, label)
    return getmetatable(value) == COLLECTION and value or refuse(value, label, "a collection")
  end

  ---@type tidewire.Check
  function store.idOfBoard(value, label)
    return getmetatable(value) == LEADERBOARD and value.id or refuse(value, label, "a leaderboard")
  end

  ---@type tidewire.Check
  function store.idOfEither(value, label)
    return getmetatable(value) == LEADERBOARD and value.id or store.checkCollection(value, label).id
  end

  ---@param name string
  ---@param options { type: string, default?: table, migrations?: table, isShared?: boolean }
  ---@return tidewire.Collection
  function store.collection(name, options)
    local migrations = checkMigrations(options.migrations or {})
    local id =
      host.defineCollection(name, options.type, #migrations, options.isShared == true, options.default)
    host.check(id)
    return setmetatable({ id = id, migrations = migrations }, COLLECTION)
  end

  ---@param name string
  ---@param options? table
  ---@return table
  function store.leaderboard(name, options)
    local id = host.defineBoard(name, options)
    host.check(id)
    return setmetatable({ id = id }, LEADERBOARD)
  end

  ---@param id integer A reload may have given the collection another id since the bytes were asked for.
  ---@param migrations function[]
  ---@param bytes string
  ---@param migration integer
  ---@param catalogEntry? string
  ---@return table
  local function decode(id, migrations, bytes, migration, catalogEntry)
    local document = host.decode(id, bytes, migration, catalogEntry)
    for number = migration + 1, catalogEntry and host.migrationOf(id) or 0 do
      local result = migrations[number](document)
      if result ~= nil and result ~= document then
        errors.raise(("Migrations[%d] must change its document in place, and return nothing"):format(number))
      end
      document = host.afterMigration(id, number, catalogEntry, document)
    end
    return document
  end

  ---@param collection tidewire.Collection
  ---@return table
  function store.get(_, collection, key)
    local id = collection.id
    local found = host.fetch(id, key)
    return decode(id, collection.migrations, found.bytes, found.migration, found.catalogEntry)
  end

  ---@param collection tidewire.Collection
  ---@return table[]
  function store.list(_, collection, options)
    local id, items = collection.id, {}
    for index, found in ipairs(host.page(id, options)) do
      local document = decode(id, collection.migrations, found.bytes, found.migration, found.catalogEntry)
      items[index] = { Key = found.key, Value = document }
    end
    return items
  end

  ---@return integer? rank, number? score
  function store.rank(_, id, key, options)
    local standing = host.standing(id, key, options) or {}
    return standing.rank, standing.score
  end

  ---Makes a call of the host's, and makes it again for as long as that asks for documents to be loaded.
  ---@param thread thread The running one.
  ---@param tx tidewire.Transaction
  ---@param call function
  ---@return any, string, integer, string?
  local function whenLoaded(thread, tx, call, ...)
    if getmetatable(tx) ~= TRANSACTION then
      refuse(tx, "the self", "a transaction")
    elseif not tx.id or tx.thread ~= thread then
      errors.raise("a transaction can be used only inside its own function")
    end
    local result, bytes, migration, catalogEntry = call(tx.id, ...)
    while not result do
      setRunning(nil)
      local isLoaded, problem = pcall(host.load, tx.id)
      setRunning(thread)
      if not isLoaded then
        error(problem, 0)
      end
      result, bytes, migration, catalogEntry = call(tx.id, ...)
    end
    return result, bytes, migration, catalogEntry
  end

  ---@param tx tidewire.Transaction
  ---@param collection tidewire.Collection
  ---@param creates? boolean
  ---@return table
  local function getIn(thread, tx, collection, key, creates)
    local id = collection.id
    local slot, bytes, migration, catalogEntry = whenLoaded(thread, tx, host.read, id, key, creates == true)
    if bytes then
      tx.documents[slot] = decode(id, collection.migrations, bytes, migration, catalogEntry)
      tx.owners[slot], tx.slots = id, slot < tx.slots and tx.slots or slot + 1
    end
    return tx.documents[slot] or errors.raise("a migration of this document has failed")
  end
  store.getInTransaction = getIn

  ---@param tx tidewire.Transaction
  function store.deleteInTransaction(thread, tx, id, key)
    local slot = whenLoaded(thread, tx, host.delete, id, key)
    tx.documents[slot] = nil
  end

  ---@return number kept
  function store.submitInTransaction(thread, tx, id, key, score)
    return (whenLoaded(thread, tx, host.submit, id, key, score))
  end

  ---Checks a function's results, and hands its documents to the host if it commits.
  ---@param tx tidewire.Transaction
  ---@param hasOnce boolean
  ---@return integer code, any ...
  local function conclude(tx, hasOnce, code, ...)
    if code == nil and type((...)) == "string" then
      -- That is Lua's usual way to fail, so it must not commit.
      errors.raise(
        "a transaction's function has returned nil and a string; return a code to refuse, or 0 to save"
      )
    elseif code ~= nil and math.type(code) ~= "integer" then
      local given = type(code) == "number" and code or type(code)
      errors.raise(("a transaction's first result must be nil or an integer code, not %s"):format(given))
    elseif code and code ~= 0 then
      return code, ...
    end
    for slot = 0, tx.slots - 1 do
      local document, id = tx.documents[slot], tx.owners[slot]
      if document then
        host.write(tx.id, slot, id, host.encode(id, document))
      end
    end
    if hasOnce then
      local bytes, problem = serializer.serialize(pack(0, ...), "results")
      if problem then
        errors.raise(problem:match("^.-, which") .. " cannot be kept under a Once key")
      end
      host.keepResults(tx.id, bytes)
    end
    return 0, ...
  end

  ---@param body fun(tx: tidewire.Transaction): ...
  ---@return integer code, any ...
  local function run(tx, hasOnce, body)
    return conclude(tx, hasOnce, body(tx))
  end

  ---@param thread thread
  ---@param body fun(tx: tidewire.Transaction): ...
  ---@param options? { once?: integer|string }
  ---@return integer code, any ...
  local function transact(thread, body, options)
    local once = options and options.once
    local id = host.begin(once)
    local step, results = not once or host.start(id), nil
    reports[thread] = nil
    while step == true do
      local tx =
        setmetatable({ id = id, thread = thread, documents = {}, owners = {}, slots = 0 }, TRANSACTION)
      setRunning(thread)
      results = pack(xpcall(run, keepReport, tx, once ~= nil, body))
      setRunning(nil)
      tx.id = nil
      -- An error may be due to a stale document too, so it is raised only once the host has checked them all.
      step = host.finish(id, results[1] and results[2] == 0)
    end
    if step then
      results = serializer.deserialize(step)
      return unpack(results, 1, results.n)
    elseif not results[1] then
      errors.raiseAgain(results[2], reports[thread])
    end
    return unpack(results, 2, results.n)
  end
  store.transact = transact

  ---@return integer code, any ...
  function store.update(thread, collection, key, body, options)
    return transact(thread, function(tx)
      return body(getIn(thread, tx, collection, key, true))
    end, options)
  end

  ---@return integer code
  function store.deleteScore(thread, id, key)
    return transact(thread, function(tx)
      store.deleteInTransaction(thread, tx, id, key)
    end)
  end

  ---@return integer code
  function store.deleteDocument(thread, collection, key)
    return store.deleteScore(thread, collection.id, key)
  end

  ---@return integer code, number kept
  function store.submitScore(thread, id, key, score, options)
    return transact(thread, function(tx)
      return 0, store.submitInTransaction(thread, tx, id, key, score)
    end, options)
  end

  return store
end
