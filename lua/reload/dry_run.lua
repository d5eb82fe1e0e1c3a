-- Runs all of the game's top levels in globals of their own, where nothing that they do reaches the game.

local Watchdog = require("tidewire.reload.watchdog")
local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local onClose = require("tidewire.runtime.on_close")
local port = require("tidewire.runtime.port")
local scripts = require("tidewire.runtime.scripts")

local getupvalue, upvaluejoin = debug.getupvalue, debug.upvaluejoin

---These give the second dry run what they gave the first, so that chance and time never pass for an edit.
local CHANCE = { math = { "random" }, os = { "time", "clock", "date" }, Clock = { "Now", "ErrorBound" } }

---@class tidewire.World
---@field copies table<table, table> For `_G` and each table that was in it, the one that this run had.
---@field scripts table<string, tidewire.Script>
---@field finished tidewire.Script[] Those that ran to their end, in that order.
---@field newRoots string[] Modules that no top level requires any more, though a function may.
---@field isChunk table<function, true>
---@field failures table<string|1, string> The report of each root module that failed; at 1, the start's.
---@field refusal? string

---@class tidewire.DryRun
---@field real table<function, function> For each function that stands in for one of Lua's, the real one.
---@field watchdog tidewire.Watchdog
---@field unarmed table<table, true> The objects whose finalizer is not in force.
---@field package fakes table<function, function>
---@field package world tidewire.World
---@field package before? tidewire.World The run of the old code, once that is done.
---@field package find fun(name: string): { version: any, path: string, chunk: function }?, string?
---@field package draws table<string, table[]>
---@field package drawn table<string, integer>
local DryRun = {}
DryRun.__index = DryRun

---@param chunk function
---@param globals? table
local function giveGlobals(chunk, globals)
  upvaluejoin(chunk, 1, function()
    return globals
  end, 1)
end

---Calls one of Lua's own functions for the game, whose line an error then names.
---@param fn function
---@return any
local function relay(fn, ...)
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
  return self.before ~= nil and script ~= nil and scripts.isEdited(script)
end

---@param name string
---@return any
function DryRun:require(name)
  local copies = self.world.copies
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
    local script = scripts.newScript(name, found.version, found.path, found.chunk)
    self.world.scripts[name] = script
    local _ <close> = scripts.enter(script)
    -- The chunk outlives the dry run, and must not keep all that this has made alive.
    local _ <close> = onClose(function()
      giveGlobals(found.chunk, nil)
    end)
    giveGlobals(found.chunk, copies[_G])
    result = found.chunk(name, found.path)
    script.hasFinished, script.thread, self.world.isChunk[found.chunk] = true, nil, true
    table.insert(self.world.finished, script)
  elseif package.loaded[name] and not scripts.loaded[name] then
    return package.loaded[name]
  else
    errors.raise(("module '%s' not found: %s"):format(name, whyNot))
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
  -- A file that has not changed may repeat what it did when it loaded: that is simply not done again.
  if self.before and not isReplaceable and (self:isInEditedFile() or not calls[#calls]) then
    self.world.refusal = self.world.refusal or effects.refusal(name)
    error(self.world.refusal, 0)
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
    local draws, turn = self.draws[key] or {}, (self.drawn[key] or 0) + 1
    draws[turn] = draws[turn] or fn(...)
    self.draws[key], self.drawn[key] = draws, turn
    return draws[turn]
  end
end

---@param fn function
---@return function
function DryRun:quiet(fn)
  return function(...)
    if self:isInEditedFile() then
      return fn(...)
    end
  end
end

---Most of what a dry run makes is thrown away, and must not act then. Lua runs an object's finalizer only if
---`__gc` was there when the metatable was set.
---@param set fun(object: any, metatable: any): any
---@param object any
---@param metatable any
---@return any object
function DryRun:setMetatable(set, object, metatable)
  local finalizer = type(metatable) == "table" and rawget(metatable, "__gc")
  if not finalizer then
    return relay(set, object, metatable)
  end
  rawset(metatable, "__gc", nil)
  local _ <close> = onClose(function()
    rawset(metatable, "__gc", finalizer)
  end)
  self.unarmed[relay(set, object, metatable)] = true
  return object
end

---@return tidewire.DryRun
function DryRun.new()
  local unarmed = setmetatable({}, { __mode = "k" })
  local self =
    setmetatable({ fakes = {}, real = {}, draws = {}, unarmed = unarmed, watchdog = Watchdog.new() }, DryRun)
  local globals = scripts.pristine[_G]

  local function fake(owner, name, make)
    local fn = scripts.pristine[owner] and scripts.pristine[owner][name]
    if fn then
      self.fakes[fn] = make(fn)
      self.real[self.fakes[fn]] = fn
    end
  end
  local function quiet(fn)
    return self:quiet(fn)
  end

  fake(_G, "print", quiet)
  fake(globals.io, "write", quiet)
  fake(_G, "require", function()
    return function(name)
      return self:require(name)
    end
  end)
  fake(_G, "load", function(load)
    return function(chunk, name, mode, ...)
      return load(chunk, name, mode, select("#", ...) == 0 and self.world.copies[_G] or ...)
    end
  end)
  fake(globals.math, "randomseed", function()
    return function() end
  end)
  fake(globals.os, "exit", function(exit)
    return effects.acting("os.exit", exit)
  end)
  for _, owner in ipairs({ _G, globals.debug }) do
    fake(owner, "setmetatable", function(set)
      return function(object, metatable)
        return self:setMetatable(set, object, metatable)
      end
    end)
  end
  for _, name in ipairs({ "create", "wrap" }) do
    fake(globals.coroutine, name, function(make)
      return function(body)
        local made = relay(make, body)
        self.watchdog:watch(name == "wrap" and select(2, getupvalue(made, 1)) or made)
        return made
      end
    end)
  end
  for owner, names in pairs(CHANCE) do
    for _, name in ipairs(names) do
      fake(globals[owner], name, function(fn)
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
      copies[original][key] = copies[value] or self.fakes[value] or value
    end
    setmetatable(copies[original], scripts.metatables[original])
  end
  return copies
end

---Puts the process-wide things in the dry run's hands, until the returned value is closed.
---@return table
function DryRun:takeOver()
  local strings, log = getmetatable(""), port.log
  local methods = strings.__index
  strings.__index = self.world.copies[methods] or methods
  port.log = self:quiet(log)
  effects.dryRun = self
  self.watchdog:start()
  return onClose(function()
    self.watchdog:stop()
    strings.__index, port.log, effects.dryRun = methods, log, nil
  end)
end

---@return table<string, tidewire.Script>
function DryRun:scripts()
  return self.world.scripts
end

---Whether any file still has a module's name among its constants, as one does that requires it in a function.
---@param name string
---@param world tidewire.World
---@param dumps string[] The bytecode of each finished script, filled in as it is needed.
---@return boolean
local function isMentioned(name, world, dumps)
  for index, script in ipairs(world.finished) do
    dumps[index] = dumps[index] or string.dump(script.chunk, true)
    if dumps[index]:find(name, 1, true) then
      return true
    end
  end
  return false
end

---The first run is of the old code, and the second of the new.
---@param find fun(name: string): { version: any, path: string, chunk: function }?, string?
---@return tidewire.World
function DryRun:run(find)
  self.before, self.find, self.drawn = self.world, find, {}
  self.world =
    { copies = self:copyGlobals(), scripts = {}, finished = {}, isChunk = {}, newRoots = {}, failures = {} }
  local world = self.world
  local _ <close> = self:takeOver()
  local globals = world.copies[_G]
  if scripts.source.start then
    world.failures[1] = select(2, xpcall(scripts.source.start, errors.reportHere, globals))
  end
  local function runRoot(name)
    world.failures[name] = select(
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
  for _, script in ipairs(self.before and self.before.finished or {}) do
    if
      not world.scripts[script.name]
      and not world.failures[1]
      and isMentioned(script.name, world, dumps)
    then
      table.insert(world.newRoots, script.name)
      runRoot(script.name)
    end
  end
  return world
end

return DryRun
