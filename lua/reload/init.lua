-- Reload, as a three-way merge. The old code and the new are each run from the start, in dry run.
-- What differs between the two is the edit, and what differs between the old one and the game is state.

local Merge = require("tidewire.reload.merge")
local Origins = require("tidewire.reload.origins")
local Pairing = require("tidewire.reload.pairing")
local DryRun = require("tidewire.reload.dry_run")
local Watchdog = require("tidewire.reload.watchdog")
local effects = require("tidewire.runtime.effects")
local findLiving = require("tidewire.reload.living")
local registrations = require("tidewire.reload.registrations")
local graph = require("tidewire.reload.graph")
local onClose = require("tidewire.runtime.on_close")
local report = require("tidewire.reload.report")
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

---A module that the game required while it ran may need what the game had made by then. It cannot be
---run in a dry run, which matters only when the edit touches it.
---@param before tidewire.World
---@param after tidewire.World
---@return string? problem
local function findProblem(before, after)
  if after.refusal or after.failures[1] then
    return after.refusal or after.failures[1]
  end
  for _, name in ipairs(scripts.roots) do
    if after.failures[name] and not before.failures[name] then
      return after.failures[name]
    end
  end
  for _, name in ipairs(after.newRoots) do
    if after.failures[name] then
      return after.failures[name]
    end
  end
  for name, script in pairs(scripts.loaded) do
    if
      type(before.copies[package.loaded][name]) == "table" and after.copies[package.loaded][name] == true
    then
      return script.path .. " no longer returns its table"
    end
    local hasRun = before.scripts[name] and before.scripts[name].hasFinished
    if not hasRun and next(before.failures) and scripts.source.find(name) ~= script.version then
      return script.path
        .. " cannot be reloaded: a top level needs something that the game makes only after loading.\n"
        .. select(2, next(before.failures))
    end
  end
  return nil
end

---@param world tidewire.World
---@param isNamed? boolean
---@return tidewire.Survey
---@return tidewire.Registration[]
local function survey(world, isNamed)
  local roots, all = { world.copies[package.loaded], world.copies[_G] }, {}
  for _, script in ipairs(world.finished) do
    table.move(script.registrations, 1, #script.registrations, #all + 1, all)
  end
  return graph.survey(table.move(all, 1, #all, #roots + 1, roots), isNamed), all
end

---@param before tidewire.World
---@param after tidewire.World
---@param pairing tidewire.Pairing
local function pairWorlds(before, after, pairing)
  for original, copy in pairs(before.copies) do
    pairing:pair(copy, after.copies[original])
  end
  pairing:followLocals()
  pairing:complete()
  for _, script in ipairs(before.finished) do
    registrations.pair(
      pairing,
      script.registrations,
      after.scripts[script.name] and after.scripts[script.name].registrations or {}
    )
  end
  pairing:complete()
end

---@param before tidewire.World
---@return table<any, any>
local function liveRoots(before)
  local roots = {}
  for original, copy in pairs(before.copies) do
    roots[copy] = original
  end
  for _, script in ipairs(before.finished) do
    for index, registration in ipairs(script.registrations) do
      local live = scripts.loaded[script.name].registrations[index]
      roots[registration] = live and live.kind == registration.kind and live or nil
    end
  end
  return roots
end

---The new code becomes what the next reload compares with.
---@param before tidewire.World
---@param after tidewire.World
---@param standIns table<any, any>
local function adoptScripts(before, after, standIns)
  scripts.origins = Origins.new()
  scripts.origins:remember(after.copies[_G], standIns)
  for _, script in ipairs(before.finished) do
    scripts.loaded[script.name] = nil
  end
  for _, script in ipairs(after.finished) do
    scripts.loaded[script.name] = script
    scripts.origins:remember(script.registrations, standIns)
  end
  local roots = {}
  for _, name in ipairs(scripts.roots) do
    roots[#roots + 1] = scripts.loaded[name] and name or nil
  end
  scripts.roots = table.move(after.newRoots, 1, #after.newRoots, #roots + 1, roots)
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

---@param dryRun tidewire.DryRun
---@param before tidewire.World
---@param after tidewire.World
---@return tidewire.Script[] edited
---@return fun() startRegistrations
local function commit(dryRun, before, after)
  local edited, editedSources = {}, {}
  for _, script in ipairs(after.finished) do
    if scripts.isEdited(script) then
      edited[#edited + 1], editedSources["@" .. script.path] = script, true
    end
  end

  for _, script in ipairs(before.finished) do
    editedSources["@" .. script.path] = editedSources["@" .. script.path]
      or not after.scripts[script.name]
      or nil
  end

  local old, oldRegistrations = survey(before)
  local new, newRegistrations = survey(after, true)
  local pairing = Pairing.new(old, new)
  pairWorlds(before, after, pairing)
  local liveOf = findLiving(old, scripts.origins, liveRoots(before))
  local merge = Merge.new(pairing, liveOf, editedSources)
  for fake, real in pairs(dryRun.real) do
    liveOf[fake], merge.standIns[fake] = real, real
  end

  local formerOrigins = scripts.origins
  adoptScripts(before, after, merge.standIns)
  report.warn(
    "No function uses these locals now; their values are kept in case an edit does again",
    merge:keepUnusedLocals(scripts.unusedLocals)
  )
  local startRegistrations = registrations.stop(merge, oldRegistrations, newRegistrations)
  local isRegistration = {}
  for _, registration in ipairs(oldRegistrations) do
    isRegistration[registration] = true
  end
  for _, container in ipairs(pairing.tables) do
    if not isRegistration[container] then
      merge:table(container)
    end
  end
  merge:locals(new.cells)

  local reached = { [scripts.origins] = true, [formerOrigins] = true, [graph.foreign] = true }
  local leftovers = walkHeap({
    standIns = merge.standIns,
    reached = reached,
    isOld = function(fn, source)
      return editedSources[source] and not new.references[fn] and not after.isChunk[fn]
    end,
  })

  local untaken = {}
  for _, edits in ipairs({ merge.refused, merge.taken }) do
    for _, edit in ipairs(edits) do
      if edits == merge.refused or (edit.target and not reached[edit.target]) then
        untaken[report.name(edit, new, after)] = true
      end
    end
  end
  report.warn("The game has changed these values, so their edits were not taken", untaken)
  report.warn("These still run old code", leftovers)

  -- Setting a metatable again puts its finalizer in force.
  for object in next, dryRun.unarmed do
    if reached[object] then
      setRawMetatable(object, getRawMetatable(object))
    end
  end
  return edited, startRegistrations
end

---@param before tidewire.World
---@param after tidewire.World
---@return table<integer, integer> moves The new id of each message whose id the edit has changed.
local function movedIds(before, after)
  local moves, ids = {}, after.copies[_G].MessageEnum or {}
  for name, id in pairs(before.copies[_G].MessageEnum or {}) do
    moves[id] = ids[name] ~= id and ids[name] or moves[id]
  end
  return moves
end

---A merge makes little garbage, and a collector would go through all its bookkeeping several times.
---@return table Starts it again when closed.
local function pauseCollector()
  local wasRunning = collectgarbage("isrunning")
  collectgarbage("stop")
  return onClose(function()
    if wasRunning then
      collectgarbage("restart")
    end
  end)
end

---Tries an edit in a dry run. Nothing of it reaches the game until `commit`, and then all of it does.
---@param switch? fun() Makes the source show the new files, if it shows the old ones until then.
---@return fun()? commit Call it before any more of the game runs, or never.
---@return string? problem
function reload.prepare(switch)
  local dryRun, kilobytes = DryRun.new(), collectgarbage("count")
  local before = dryRun:run(findOld)
  if switch then
    switch()
  end
  local after = dryRun:run(newFinder())
  local bookkeeping = math.max(collectgarbage("count") - kilobytes, 0) * 1024
  local problem = findProblem(before, after)
    or dryRun.watchdog.excess
    or not Watchdog.hasRoomFor(bookkeeping) and Watchdog.NO_ROOM
  if problem then
    return nil, problem
  end
  return function()
    local moves = movedIds(before, after)
    local edited, startRegistrations
    do
      local _ <close> = pauseCollector()
      edited, startRegistrations = commit(dryRun, before, after)
    end
    for _, renumber in ipairs(next(moves) and effects.renumberers or {}) do
      renumber(moves)
    end
    startRegistrations()
    runHooks(edited)
  end
end

return reload
