-- Runs all of the game's top levels in globals of their own, where nothing that they do reaches the game.

local Watchdog = require("tidewire.reload.watchdog")
local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local finally = require("tidewire.runtime.finally")
local graph = require("tidewire.reload.graph")
local port = require("tidewire.runtime.port")
local scripts = require("tidewire.runtime.scripts")
local version = require("tidewire.runtime.lua_version")

---A value of each type whose values all share one metatable.
local TYPE_SAMPLES = table.pack(nil, false, 0, "", type, coroutine.create(function() end))

local getlocal, getupvalue, upvaluejoin = debug.getlocal, debug.getupvalue, debug.upvaluejoin

---The new run gets the same results from these functions as the old run did. Otherwise a random number or
---the time would look like an edit.
local NONDETERMINISTIC =
  { math = { "random" }, os = { "time", "clock", "date" }, Clock = { "Now", "ErrorBound" } }

---What one dry run has made.
---@class tidewire.Run
---@field copies table<table, table> This run's copy of `_G` and of each library table, by the original.
---@field scripts table<string, tidewire.Script>
---@field finished tidewire.Script[] The scripts that ran to their end, in the order in which they ended.
---@field newRoots string[] Modules that no top level requires any more, though a function may.
---@field isChunk table<function, true>
---@field failures table<string|1, string> The error of each root module that failed. The error of the game's start is at index 1.
---@field refusal? string
---@field named table<string, any> As in `tidewire.ObjectGraph`.
---@field declarations string[]

---@class tidewire.DryRun
---@field realOf table<function, function> The library function that each stub replaces.
---@field watchdog tidewire.Watchdog
---@field deferredFinalizers table<table, true> The objects whose finalizer stays off unless they enter the game.
---@field package stubs table<function, function> By the library function that each replaces.
---@field package current tidewire.Run The run in progress.
---@field package oldRun? tidewire.Run Set while the new code runs.
---@field package find fun(name: string): { version: any, path: string, chunk: function }?, string?
---@field package recordedResults table<string, any[]> What nondeterministic calls returned, by file, function and arguments.
---@field package callCounts table<string, integer> How many of each of those calls the current run has made.
local DryRun = {}
DryRun.__index = DryRun

---@param chunk function
---@param globals? table
local function setGlobals(chunk, globals)
  if version.jit then
    debug.setfenv(chunk, globals or _G)
    return
  end
  upvaluejoin(chunk, 1, function()
    return globals
  end, 1)
end

---Lua 5.3 gives a chunk that runs again the same closures as before, where their upvalues are the same. Each run
---needs closures of its own, so there it gets a copy of the chunk.
---@param chunk function
---@return function
local function chunkForRun(chunk)
  return version.number == 503 and assert(load(graph.dump(chunk), nil, "b")) or chunk
end

---Calls one of Lua's own functions so that an error names the game's line, and not the stub's.
---@param fn function
---@return any
local function callForGame(fn, ...)
  local ok, result = pcall(fn, ...)
  if not ok then
    errors.raise(result)
  end
  return result
end

---Whether the file that is loading is one that the edit has changed or added.
---@return boolean
function DryRun:isInEditedFile()
  local script = effects.loading --[[@as tidewire.Script?]]
  return self.oldRun ~= nil and script ~= nil and scripts.isEdited(script)
end

---@param name string
---@return any
function DryRun:require(name)
  local copies = self.current.copies
  local loaded = copies[package.loaded]
  if loaded[name] then
    return loaded[name]
  end
  local preloaded = copies[package.preload][name]
  local found, whyNot = self.find(name)
  local result
  if preloaded then
    result = preloaded(name, ":preload:")
  elseif found then
    local chunk = chunkForRun(found.chunk)
    local script = scripts.newScript(name, found.version, found.path, chunk)
    self.current.scripts[name] = script
    -- The chunk outlives the dry run, and its `_ENV` would keep all of the run's objects alive.
    local function releaseGlobals()
      setGlobals(chunk, nil)
    end
    setGlobals(chunk, copies[_G])
    self.watchdog:watchForFileEnd()
    result = finally.call(releaseGlobals, scripts.runTopLevel, script)
    self.watchdog:watchForFileEnd()
    script.hasFinished, script.thread, self.current.isChunk[chunk] = true, nil, true
    table.insert(self.current.finished, script)
  elseif package.loaded[name] and not scripts.loaded[name] then
    return package.loaded[name]
  else
    return scripts.source.requireOther and scripts.source.requireOther(name)
      or errors.raise(("module '%s' not found: %s"):format(name, whyNot))
  end
  if result ~= nil or loaded[name] == nil then
    loaded[name] = result == nil or result
  end
  return loaded[name], found and found.path
end

---@param name string
---@param isReplaceable boolean
---@return any ...
function DryRun:act(name, isReplaceable)
  local script = effects.loading --[[@as tidewire.Script]]
  local calls = script.acts[name] or {}
  local real = scripts.loaded[script.name]
  script.acts[name] = calls
  calls[#calls + 1] = real and real.acts[name] and real.acts[name][#calls + 1] or false
  -- An unchanged file may repeat a call that it made when it loaded. The call is skipped, and gets the recorded results.
  if self.oldRun and not isReplaceable and (self:isInEditedFile() or not calls[#calls]) then
    self.current.refusal = self.current.refusal or effects.refusal(name)
    error(self.current.refusal, 0)
  end
  local results = calls[#calls] or { n = 0 }
  return table.unpack(results, 1, results.n)
end

---@param name string
---@param fn function
---@return function
function DryRun:repeatable(name, fn)
  return function(...)
    local key = name
    for index = 1, select("#", ...) do
      local argument = select(index, ...)
      if type(argument) == "table" and name == "time" then
        return fn(...)
      end
      key = key .. "\0" .. (type(argument) == "table" and "" or tostring(argument))
    end
    key = effects.loading.path .. "\0" .. key
    local results, count = self.recordedResults[key] or {}, (self.callCounts[key] or 0) + 1
    results[count] = results[count] or fn(...)
    self.recordedResults[key], self.callCounts[key] = results, count
    return results[count]
  end
end

---Wraps an output function so that only an edited file's top level prints again.
---@param fn function
---@return function
function DryRun:muted(fn)
  return function(...)
    if self:isInEditedFile() then
      return fn(...)
    end
  end
end

---Sets a metatable and leaves its finalizer off, since most objects of a dry run are thrown away. Lua runs a
---finalizer only if `__gc` was in the metatable when that was set.
---@param set fun(object: any, metatable: any): any
---@param object any
---@param metatable any
---@return any object
function DryRun:setMetatable(set, object, metatable)
  local finalizer = type(metatable) == "table" and rawget(metatable, "__gc")
  if not finalizer then
    return callForGame(set, object, metatable)
  end
  rawset(metatable, "__gc", nil)
  local function restore()
    rawset(metatable, "__gc", finalizer)
  end
  self.deferredFinalizers[finally.call(restore, callForGame, set, object, metatable)] = true
  return object
end

---Records the objects in the locals of the file that is ending. No function may use a local, and then its
---name is nowhere else to be found.
---@param level integer The file's frame, as `debug.getlocal` counts from here.
function DryRun:recordLocals(level)
  local run, source = self.current, "@" .. effects.loading.path
  for index = 1, math.maxinteger do
    local name, value = getlocal(level, index)
    -- Lua names its own temporaries in parentheses.
    if not name or name:sub(1, 1) == "(" then
      return
    elseif graph.IS_OBJECT[type(value)] then
      local key = graph.localKey(source, name)
      while run.named[key] do
        key = key .. "'"
      end
      run.named[key], run.declarations[#run.declarations + 1] = value, key
    end
  end
end

---@return tidewire.DryRun
function DryRun.new()
  local deferredFinalizers = setmetatable({}, { __mode = "k" })
  local self = setmetatable(
    { stubs = {}, realOf = {}, recordedResults = {}, deferredFinalizers = deferredFinalizers },
    DryRun
  )
  self.watchdog = Watchdog.new(function(level)
    self:recordLocals(level + 1)
  end)
  local globals = scripts.pristine[_G]

  local function stub(owner, name, make)
    local fn = scripts.pristine[owner] and scripts.pristine[owner][name]
    if fn then
      self.stubs[fn] = make(fn)
      self.realOf[self.stubs[fn]] = fn
    end
  end
  local function muted(fn)
    return self:muted(fn)
  end

  stub(_G, "print", muted)
  stub(globals.io, "write", muted)
  stub(_G, "require", function()
    return function(name)
      return self:require(name)
    end
  end)
  stub(_G, "load", function(load)
    return function(chunk, name, mode, ...)
      return load(chunk, name, mode, select("#", ...) == 0 and self.current.copies[_G] or ...)
    end
  end)
  stub(globals.math, "randomseed", function()
    return function() end
  end)
  stub(globals.os, "exit", function(exit)
    return effects.acting("os.exit", exit)
  end)
  for _, owner in ipairs({ _G, globals.debug }) do
    stub(owner, "setmetatable", function(set)
      return function(object, metatable)
        return self:setMetatable(set, object, metatable)
      end
    end)
  end
  for _, name in ipairs({ "create", "wrap" }) do
    stub(globals.coroutine, name, function(make)
      return function(body)
        local made = callForGame(make, body)
        self.watchdog:watch(name == "wrap" and select(2, getupvalue(made, 1)) or made)
        return made
      end
    end)
  end
  for owner, names in pairs(NONDETERMINISTIC) do
    for _, name in ipairs(names) do
      stub(globals[owner], name, function(fn)
        return self:repeatable(name, fn)
      end)
    end
  end
  return self
end

---@return table<table, table>
function DryRun:copyGlobals()
  local copies = {}
  for original in pairs(scripts.pristine) do
    copies[original] = {}
  end
  for original, fields in pairs(scripts.pristine) do
    for key, value in next, fields do
      copies[original][key] = copies[value] or self.stubs[value] or value
    end
    setmetatable(copies[original], scripts.metatables[original])
  end
  return copies
end

---Redirects what a copy of the globals cannot isolate, such as string methods and the log.
---@return fun() restore
function DryRun:redirect()
  local strings, log = getmetatable(""), port.log
  local methods = strings.__index
  strings.__index = self.current.copies[methods] or methods
  port.log = self:muted(log)
  local typeMetatables = {}
  for index = 1, TYPE_SAMPLES.n do
    typeMetatables[index] = debug.getmetatable(TYPE_SAMPLES[index])
  end
  effects.dryRun = self
  self.watchdog:start()
  return function()
    self.watchdog:stop()
    for index = 1, TYPE_SAMPLES.n do
      debug.setmetatable(TYPE_SAMPLES[index], typeMetatables[index])
    end
    strings.__index, port.log, effects.dryRun = methods, log, nil
  end
end

---@param library table
---@return table
function DryRun:copyOf(library)
  return self.current.copies[library]
end

---@return table<string, tidewire.Script>
function DryRun:scripts()
  return self.current.scripts
end

---Whether any file has the module's name among its constants, and so may require the module inside a function.
---@param name string
---@param run tidewire.Run
---@param dumps string[] The bytecode of each finished script, filled in as it is needed.
---@return boolean
local function isMentioned(name, run, dumps)
  for index, script in ipairs(run.finished) do
    dumps[index] = dumps[index] or graph.dump(script.chunk, true)
    if dumps[index]:find(name, 1, true) then
      return true
    end
  end
  return false
end

---The first run is of the old code, and the second of the new.
---@param find fun(name: string): { version: any, path: string, chunk: function }?, string?
---@return tidewire.Run
function DryRun:run(find)
  self.oldRun, self.find, self.callCounts = self.current, find, {}
  self.current = {
    copies = self:copyGlobals(),
    scripts = {},
    finished = {},
    isChunk = {},
    newRoots = {},
    failures = {},
    named = {},
    declarations = {},
  }
  finally.call(self:redirect(), self.runTopLevels, self)
  return self.current
end

---@package
function DryRun:runTopLevels()
  local run, find = self.current, self.find
  local globals = run.copies[_G]
  if scripts.source.start then
    run.failures[1] = select(2, xpcall(scripts.source.start, errors.reportHere, globals))
  end
  local function runRoot(name)
    run.failures[name] = select(
      2,
      xpcall(function()
        if find(name) then
          self:require(name)
        end
      end, errors.reportHere)
    )
  end
  for _, name in ipairs(scripts.roots) do
    runRoot(name)
  end
  local dumps = {}
  for _, script in ipairs(self.oldRun and self.oldRun.finished or {}) do
    if not run.scripts[script.name] and not run.failures[1] and isMentioned(script.name, run, dumps) then
      table.insert(run.newRoots, script.name)
      runRoot(script.name)
    end
  end
end

return DryRun
