-- Reload, as a three-way merge. The old code and the new code each run from the start, in a dry run.
-- What differs between the two runs is the edit. What differs between the old run and the live game is state.

local Changes = require("tidewire.reload.changes")
local Origins = require("tidewire.reload.origins")
local Pairing = require("tidewire.reload.pairing")
local DryRun = require("tidewire.reload.dry_run")
local Watchdog = require("tidewire.reload.watchdog")
local effects = require("tidewire.runtime.effects")
local finally = require("tidewire.runtime.finally")
local findInconsistency = require("tidewire.reload.consistency")
local findLiveObjects = require("tidewire.reload.live_objects")
local registrations = require("tidewire.reload.registrations")
local graph = require("tidewire.reload.graph")
local merge = require("tidewire.reload.merge")
local recordSkipped = require("tidewire.reload.skipped")
local report = require("tidewire.reload.report")
local retained = require("tidewire.reload.retained")
local scan = require("tidewire.reload.scan")
local scripts = require("tidewire.runtime.scripts")
local tasks = require("tidewire.runtime.tasks")
local walkHeap = require("tidewire.reload.heap")

local getRawMetatable, setRawMetatable = debug.getmetatable, debug.setmetatable

local reload = {}

---@param name string
---@return tidewire.Script?, string?
local function findOld(name)
  return scripts.loaded[name], "it was not loaded"
end

---@return fun(name: string): table?, string?
local function newFinder()
  local found = {}
  return function(name)
    local version, path = scripts.source.find(name)
    if version == nil then
      return nil, path
    end
    local old = scripts.loaded[name]
    found[name] = found[name]
      or {
        version = version,
        path = path,
        chunk = old and old.version == version and old.chunk or scripts.source.compile(name),
      }
    return found[name]
  end
end

---A module that the game required while it ran may need what the game had made by then. Such a module
---fails in both dry runs, which is a problem only if the edit changes it.
---@param oldRun tidewire.Run
---@param newRun tidewire.Run
---@return string? problem
local function findProblem(oldRun, newRun)
  if newRun.refusal or newRun.failures[1] then
    return newRun.refusal or newRun.failures[1]
  end
  for _, name in ipairs(scripts.roots) do
    if newRun.failures[name] and not oldRun.failures[name] then
      return newRun.failures[name]
    end
  end
  for _, name in ipairs(newRun.newRoots) do
    if newRun.failures[name] then
      return newRun.failures[name]
    end
  end
  for name, script in pairs(scripts.loaded) do
    if
      type(oldRun.copies[package.loaded][name]) == "table" and newRun.copies[package.loaded][name] == true
    then
      return script.path .. " no longer returns its table"
    end
    local hasRun = oldRun.scripts[name] and oldRun.scripts[name].hasFinished
    if not hasRun and next(oldRun.failures) and scripts.source.find(name) ~= script.version then
      return script.path
        .. " cannot be reloaded: a top level needs something that the game makes only after loading.\n"
        .. select(2, next(oldRun.failures))
    end
  end
  return nil
end

---@param oldRun tidewire.Run
---@param newRun tidewire.Run
---@param pairing tidewire.Pairing
local function pairRuns(oldRun, newRun, pairing)
  for original, copy in pairs(oldRun.copies) do
    pairing:pair(copy, newRun.copies[original])
  end
  pairing:followLocals()
  pairing:complete()
  for _, script in ipairs(oldRun.finished) do
    registrations.pair(
      pairing,
      script.registrations,
      newRun.scripts[script.name] and newRun.scripts[script.name].registrations or {}
    )
  end
  pairing:complete()
end

---@param oldRun tidewire.Run
---@return table<any, any>
local function liveRoots(oldRun)
  local roots = {}
  for original, copy in pairs(oldRun.copies) do
    roots[copy] = original
  end
  for _, script in ipairs(oldRun.finished) do
    for index, registration in ipairs(script.registrations) do
      local live = scripts.loaded[script.name].registrations[index]
      roots[registration] = live and live.kind == registration.kind and live or nil
    end
  end
  return roots
end

---Records the new code as the running code, which the next reload will compare with.
---@param oldRun tidewire.Run
---@param newRun tidewire.Run
---@param replacements table<any, any>
local function adoptScripts(oldRun, newRun, replacements)
  scripts.origins = Origins.new()
  scripts.origins:remember({ newRun.copies[_G] }, replacements)
  for _, script in ipairs(oldRun.finished) do
    scripts.loaded[script.name] = nil
  end
  for _, script in ipairs(newRun.finished) do
    scripts.loaded[script.name] = script
    scripts.origins:remember(script.registrations, replacements)
  end
  local roots = {}
  for _, name in ipairs(scripts.roots) do
    roots[#roots + 1] = scripts.loaded[name] and name or nil
  end
  scripts.roots = table.move(newRun.newRoots, 1, #newRun.newRoots, #roots + 1, roots)
end

---@param edited tidewire.Script[]
local function runHooks(edited)
  for _, fn in ipairs(effects.afterReload) do
    fn()
  end
  for _, script in ipairs(edited) do
    local module = package.loaded[script.name]
    if type(module) == "table" and type(rawget(module, "OnReload")) == "function" then
      tasks.start(module.OnReload, module)
    end
  end
  if type(rawget(_G, "OnReload")) == "function" then
    tasks.start(rawget(_G, "OnReload"))
  end
end

---@param oldRun tidewire.Run
---@param newRun tidewire.Run
---@return tidewire.Script[] edited
---@return table<string, true> editedSources The chunk names of the edited files, and of those no longer required.
local function findEdited(oldRun, newRun)
  local edited, editedSources = {}, {}
  for _, script in ipairs(newRun.finished) do
    if scripts.isEdited(script) then
      edited[#edited + 1], editedSources["@" .. script.path] = script, true
    end
  end
  for _, script in ipairs(oldRun.finished) do
    if not newRun.scripts[script.name] then
      editedSources["@" .. script.path] = true
    end
  end
  return edited, editedSources
end

---Works out the merge, without changing the game.
---@param dryRun tidewire.DryRun
---@param oldRun tidewire.Run
---@param newRun tidewire.Run
---@param editedSources table<string, true>
---@return (fun(): fun())? apply Changes the game, and returns the function that starts the new registrations.
---@return string? problem
local function planMerge(dryRun, oldRun, newRun, editedSources)
  local old, oldRegistrations = scan(oldRun)
  local new, newRegistrations = scan(newRun, true)
  local liveOf = findLiveObjects(old, scripts.origins, liveRoots(oldRun), dryRun.realOf)
  local restored = retained.addTo(old, new, liveOf, dryRun)
  local pairing = Pairing.new(old, new, restored.fields)
  pairRuns(oldRun, newRun, pairing)

  local changes = Changes.new(pairing, liveOf, editedSources)
  for stub, real in pairs(dryRun.realOf) do
    changes.replacements[stub] = real
  end
  local isRegistration = {}
  for _, registration in ipairs(oldRegistrations) do
    isRegistration[registration] = true
  end
  for _, container in ipairs(pairing.tables) do
    if not isRegistration[container] and not restored.isDropped[container] then
      changes:compareTables(container)
    end
  end
  changes:compareUpvalues()

  local function nameOf(parent, slot)
    return report.name(parent, slot, new, newRun)
  end
  local problem = findInconsistency(changes, nameOf)
  if problem then
    return nil, problem
  end

  return function()
    report.warn(
      "No function uses these locals now; their values are kept in case an edit does again",
      retained.update(changes, restored)
    )
    local formerOrigins = scripts.origins
    adoptScripts(oldRun, newRun, changes.replacements)
    local startRegistrations = registrations.stop(changes, oldRegistrations, newRegistrations)
    merge(changes)

    local reached = { [scripts.origins] = true, [formerOrigins] = true, [graph.foreign] = true }
    local oldCode = walkHeap({
      replacements = changes.replacements,
      reached = reached,
      retained = retained.store,
      isOld = function(fn, source)
        return editedSources[source] and not new.references[fn] and not newRun.isChunk[fn]
      end,
    })

    local notApplied = {}
    for _, change in ipairs(changes.conflicts) do
      if not (change.isInGame and change.target) then
        local name = nameOf(change.parent, change.slot)
        local isList = change.slot == nil and not new.isUpvalue[change.parent]
        notApplied[name] = not recordSkipped(name, change, isList) or notApplied[name]
      end
    end
    report.warn("The game has changed these values, so their edits were not taken", notApplied)
    report.warn("These still run old code", oldCode)

    -- The dry run kept these objects' finalizers off. Setting the metatable again turns the finalizer on.
    for object in next, dryRun.deferredFinalizers do
      if reached[object] then
        setRawMetatable(object, getRawMetatable(object))
      end
    end
    return startRegistrations
  end
end

---@param oldRun tidewire.Run
---@param newRun tidewire.Run
---@return table<integer, integer> moves The new id of each message whose id the edit has changed.
local function movedIds(oldRun, newRun)
  local moves, ids = {}, newRun.copies[_G].MessageEnum or {}
  for name, id in pairs(oldRun.copies[_G].MessageEnum or {}) do
    moves[id] = ids[name] ~= id and ids[name] or moves[id]
  end
  return moves
end

---A merge allocates much and frees little, so collecting garbage during it would only waste time.
---@param fn function
---@return any ...
local function withoutCollector(fn, ...)
  local wasRunning = collectgarbage("isrunning")
  collectgarbage("stop")
  local function restart()
    if wasRunning then
      collectgarbage("restart")
    end
  end
  return finally.call(restart, fn, ...)
end

---Tries an edit in a dry run. The game is unchanged until `commit` is called.
---@param switch? fun() Called between the two runs, for a source that must be told to serve the new files.
---@return fun()? commit Applies the edit. It is valid only until more of the game's code runs.
---@return string? problem
function reload.prepare(switch)
  if not debug.upvaluejoin then
    return nil,
      "Lua 5.1 cannot reload, since it has no debug.upvaluejoin. Start the game again to take the edit."
  end
  local dryRun, kilobytes = DryRun.new(), collectgarbage("count")
  local oldRun = dryRun:run(findOld)
  if switch then
    switch()
  end
  local newRun = dryRun:run(newFinder())
  local bytesOfRuns = math.max(collectgarbage("count") - kilobytes, 0) * 1024
  local problem = findProblem(oldRun, newRun)
    or dryRun.watchdog.problem
    or not Watchdog.hasRoomFor(bytesOfRuns) and Watchdog.NO_ROOM
  if problem then
    return nil, problem
  end
  -- Otherwise a table that the game has dropped would count as live until the collector happened to reach it.
  collectgarbage()
  local edited, editedSources = findEdited(oldRun, newRun)
  local apply, inconsistency = withoutCollector(planMerge, dryRun, oldRun, newRun, editedSources)
  if not apply then
    return nil, inconsistency
  end
  return function()
    local moves = movedIds(oldRun, newRun)
    local startRegistrations = withoutCollector(apply)
    for _, renumber in ipairs(next(moves) and effects.renumberers or {}) do
      renumber(moves)
    end
    startRegistrations()
    runHooks(edited)
  end
end

return reload
