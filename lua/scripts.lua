-- Loads the game's files for `require`, and keeps what a reload needs to know about each.

local Origins = require("tidewire.reload.origins")
local blame = require("tidewire.blame")
local effects = require("tidewire.effects")
local graph = require("tidewire.reload.graph")

local getRawMetatable = debug.getmetatable

---Where scripts come from.
---@class tidewire.Source
---@field find fun(name: string): any, string A version that changes with the text, and the path; or nil, and why not.
---@field compile fun(name: string): function Raises a syntax error.
---@field start? fun(globals: table) Loads the game into these globals, through their `require`.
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
  ---@type table<string, { value: any }>
  shelf = {},
}

local isStarting = false
local unremembered = {}

---@param original table
---@return table
local function shallowCopy(original)
  local copy = {}
  for key, value in next, original do
    copy[key] = value
  end
  return copy
end

---Makes `topLevel` the file that is loading, until the returned value is closed.
---@param topLevel tidewire.TopLevel
---@return table
function scripts.enter(topLevel)
  local outer, onLoading = effects.loading, scripts.source.onLoading
  effects.loading = topLevel
  if onLoading and not outer then
    onLoading(true)
  end
  return setmetatable({}, {
    __close = function()
      effects.loading = outer
      if onLoading and not outer then
        onLoading(false)
      end
    end,
  })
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
    fixtures = {},
    acts = {},
  }
end

scripts.NO_ROOM =
  "the reload does not fit in memory; it needs several times what the top levels make (limits.memoryBytes)"

---Half of the host's limit is left for tables that double, and for the allocator.
---@param bytes number
---@return boolean
function scripts.hasRoomFor(bytes)
  local allowed = (scripts.source.memoryBytes or math.huge) / 2 - bytes
  return collectgarbage("count") * 1024 < allowed
    or (collectgarbage() and collectgarbage("count") * 1024 < allowed)
end

---Whether a rehearsed script is not the one that the game runs.
---@param script tidewire.Script
---@return boolean
function scripts.isEdited(script)
  local running = scripts.loaded[script.name]
  return not running or running.version ~= script.version
end

---@param script tidewire.Script
---@return any
local function run(script)
  local isOutermost = not effects.loading
  local result
  do
    local _ <close> = scripts.enter(script)
    result = script.chunk(script.name, script.path)
  end
  if isOutermost and not isStarting and not scripts.loaded[script.name] then
    table.insert(scripts.roots, script.name)
  end
  scripts.loaded[script.name], script.thread = script, nil
  table.insert(unremembered, script.fixtures)
  table.insert(unremembered, result or false)
  -- Only now, since a file may still add to the tables of one that it has required.
  if isOutermost then
    table.insert(unremembered, _G)
    for _, root in ipairs(unremembered) do
      scripts.origins:remember(root, graph.NOTHING)
    end
    unremembered = {}
  end
  return result
end

---@param name string
---@return function|string loader
---@return string? path
local function search(name)
  local version, path = scripts.source.find(name)
  if version == nil then
    return path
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
  local _, problem = xpcall(scripts.source.start, blame.reportHere, _G)
  isStarting = false
  return problem
end

---From now on `require` asks this source first, after `package.preload`.
---@param source tidewire.Source
function scripts.use(source)
  scripts.source = source
  table.insert(package.searchers, 2, search)
  scripts.pristine = {}
  for _, special in ipairs({ _G, package.loaded, package.preload }) do
    scripts.pristine[special] = shallowCopy(special)
  end
  for _, value in next, _G do
    if type(value) == "table" then
      scripts.pristine[value] = scripts.pristine[value] or shallowCopy(value)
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
