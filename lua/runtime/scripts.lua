-- Loads the game's files for `require`, and keeps what a reload needs to know about each.

local Origins = require("tidewire.reload.origins")
local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local finally = require("tidewire.runtime.finally")
local graph = require("tidewire.reload.graph")
local luaVersion = require("tidewire.runtime.lua_version")

local dump, getRawMetatable = string.dump, debug.getmetatable

---Where scripts come from.
---@class tidewire.Source
---@field find fun(name: string): any, string A version that changes with the text, and the path; or nil, and why not.
---@field compile fun(name: string): function Raises a syntax error.
---@field start? fun(globals: table) Loads the game into these globals, through their `require`.
---@field inherited? table The engine's globals that the game sees through the metatable of its own.
---@field requireOther? fun(name: string): any Loads a module of the engine's, or returns nil.
---@field memoryBytes? number What the host allows this state.
---@field onLoading? fun(isLoading: boolean) Told when the outermost top level starts and ends.

---@class tidewire.Script: tidewire.TopLevel
---@field name string
---@field hasFinished? true
---@field version any
---@field chunk function

local scripts = {
  ---@type tidewire.Source
  source = nil,
  ---@type table<string, tidewire.Script>
  loaded = {},
  ---The modules that the game required as it ran, in order. The start and these rebuild the game.
  ---@type string[]
  roots = {},
  ---For `_G` and each table in it, the fields that it had before any script ran.
  ---@type table<table, table>
  pristine = nil,
  ---@type table<table, table>
  metatables = {},
  origins = Origins.new(),
}

local isStarting, isLate = false, false
local unremembered = {}
---What the globals held before the unremembered files ran, of those that they name.
---@type table<string, any>
local formerGlobals = {}

---@param original table
---@return table
local function shallowCopy(original)
  local copy = {}
  for key, value in next, original do
    copy[key] = value
  end
  return copy
end

---Runs a file's top level, as the file that is loading.
---@param script tidewire.Script
---@return any result
function scripts.runTopLevel(script)
  local outer, onLoading = effects.loading, scripts.source.onLoading
  effects.loading = script
  if onLoading and not outer then
    onLoading(true)
  end
  local function leave()
    effects.loading = outer
    if onLoading and not outer then
      onLoading(false)
    end
  end
  return finally.call(leave, function()
    return (script.chunk(script.name, script.path))
  end)
end

---@param name string
---@param version any
---@param path string
---@param chunk function
---@return tidewire.Script
function scripts.newScript(name, version, path, chunk)
  return {
    name = name,
    version = version,
    path = path,
    chunk = chunk,
    thread = coroutine.running(),
    registrations = {},
    acts = {},
  }
end

---Whether a script of a dry run is not the one that the game runs.
---@param script tidewire.Script
---@return boolean
function scripts.isEdited(script)
  local running = scripts.loaded[script.name]
  return not running or running.version ~= script.version
end

---Bytecode has each name that a file uses, among words that mean nothing.
---@param chunk function
local function noteNamedGlobals(chunk)
  for name in dump(chunk, true):gmatch("[%a_][%w_]*") do
    if formerGlobals[name] == nil then
      formerGlobals[name] = rawget(_G, name) or false
    end
  end
end

---@return table<string, any>
local function takeChangedGlobals()
  local changed = {}
  for name, former in next, formerGlobals do
    local value = rawget(_G, name)
    changed[name] = not rawequal(value, former) and value or nil
  end
  formerGlobals = {}
  return changed
end

---@param script tidewire.Script
---@return any
local function run(script)
  local isOutermost = not effects.loading
  if isOutermost then
    -- Once the game runs, most globals are not this file's doing, and they may lead to all of the game's state.
    isLate = not isStarting and next(scripts.loaded) ~= nil
  end
  if isLate then
    noteNamedGlobals(script.chunk)
  end
  local result = scripts.runTopLevel(script)
  if isOutermost and not isStarting and not scripts.loaded[script.name] then
    table.insert(scripts.roots, script.name)
  end
  scripts.loaded[script.name], script.thread = script, nil
  table.move(script.registrations, 1, #script.registrations, #unremembered + 1, unremembered)
  table.insert(unremembered, result or false)
  -- Only now, since a file may still add to the tables of one that it has required.
  if isOutermost then
    scripts.origins:remember(unremembered, graph.NOTHING)
    unremembered = {}
    scripts.origins:remember({ _G }, graph.NOTHING, isLate and takeChangedGlobals() or nil)
  end
  return result
end

---@param name string
---@return function|string loader
---@return string? path
local function search(name)
  local version, path = scripts.source.find(name)
  if version == nil then
    -- Before Lua 5.4, each searcher starts its own line of the error.
    return luaVersion.number < 504 and "\n\t" .. path or path
  end
  local chunk = scripts.source.compile(name)
  return function()
    return run(scripts.newScript(name, version, path, chunk))
  end, path
end

---Runs the source's `start`, and returns the report if that fails.
---@return string? problem
function scripts.start()
  isStarting = true
  local _, problem = xpcall(scripts.source.start, errors.reportHere, _G)
  isStarting = false
  return problem
end

---From now on `require` asks this source first, after `package.preload`.
---@param source tidewire.Source
function scripts.use(source)
  scripts.source = source
  table.insert(package.searchers or package.loaders, 2, search)
  scripts.pristine = {}
  for _, special in ipairs({ _G, package.loaded, package.preload }) do
    scripts.pristine[special] = shallowCopy(special)
  end
  for name, value in next, source.inherited or graph.NOTHING do
    if rawget(_G, name) == nil then
      scripts.pristine[_G][name] = value
    end
  end
  for _, value in next, scripts.pristine[_G] do
    if type(value) == "table" then
      scripts.pristine[value] = scripts.pristine[value] or shallowCopy(value)
    end
  end
  -- A game may have had a `DS.Store` of its own before we did, and still add to it with `DS.Store = DS.Store or {}`.
  for _, value in next, rawget(_G, "DS") or graph.NOTHING do
    if type(value) == "table" then
      scripts.pristine[value] = shallowCopy(value)
    end
  end
  for original, fields in pairs(scripts.pristine) do
    graph.foreign[original], scripts.metatables[original] = true, getRawMetatable(original)
    for _, value in next, fields do
      if graph.IS_OBJECT[type(value)] then
        graph.foreign[value] = true
      end
    end
  end
end

return scripts
