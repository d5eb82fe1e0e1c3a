-- Gives the game globals and modules of its own inside an engine's Lua state, so that the engine's stay as they are.

local compat = require("tidewire.compat")
local graph = require("tidewire.reload.graph")
local random = require("tidewire.standalone.random")
local tryIndex = require("tidewire.native.try_index")
local version = require("tidewire.runtime.lua_version")

local engineGlobals = _G

---The game has these of Lua's own as its own fields, which are quicker to read than inherited ones.
local STANDARD = "_VERSION assert collectgarbage error getmetatable ipairs next pcall rawequal rawget rawlen "
  .. "rawset select setmetatable string tonumber tostring type unpack utf8"
---A page's scripts have none of these, which would reach the engine's files and globals.
local IS_HIDDEN = { dofile = true, loadfile = true, module = true }

local guest = {}

---@param original table
---@return table
local function copy(original)
  local copied = {}
  for key, value in pairs(original) do
    copied[key] = value
  end
  return copied
end

---Calls `fn` from a function in C, across which no Lua yields. So a wait in it is an error, as in Lua's own `require`.
---@param fn fun()
function guest.callWithoutYield(fn)
  string.gsub("-", "-", fn)
end

---@param name string
---@return any module Nil if the engine has none of this name.
function guest.requireFromEngine(name)
  local engineRequire = tryIndex(engineGlobals, "require")
  if not engineRequire then
    return nil
  end
  local ok, module = pcall(engineRequire, name)
  if not ok and not tostring(module):find("module '" .. name .. "' not found", 1, true) then
    error(module, 0)
  elseif ok and type(module) == "table" then
    graph.foreign[module] = true
  end
  return ok and module or nil
end

---Returns a `require` like Lua's, over the game's `package`. It asks the engine for a module that the game lacks.
---@param package table
---@return fun(name: string): any, any
local function createRequire(package)
  local loaded = package.loaded
  return function(name)
    if type(name) ~= "string" then
      error(("bad argument #1 to 'require' (string expected, got %s)"):format(type(name)), 2)
    elseif loaded[name] then
      return loaded[name]
    end
    local tried = ""
    for _, search in ipairs(package.searchers) do
      local loader, place = search(name)
      if type(loader) == "function" then
        local result
        guest.callWithoutYield(function()
          result = loader(name, place)
        end)
        if result ~= nil or loaded[name] == nil then
          loaded[name] = result == nil or result
        end
        return loaded[name], place
      elseif type(loader) == "string" then
        tried = tried .. "\n\t" .. loader:gsub("^\n\t", "")
      end
    end
    return guest.requireFromEngine(name) or error(("module '%s' not found:%s"):format(name, tried), 2)
  end
end

---@param globals table
---@return table package
local function createPackage(globals)
  local package = { config = "/\n;\n?\n!\n-\n", loaded = { _G = globals }, preload = {} }
  package.searchers = {
    function(name)
      return package.preload[name] or ("no field package.preload['%s']"):format(name), ":preload:"
    end,
  }
  for name in ("coroutine math string table utf8"):gmatch("%S+") do
    package.loaded[name] = rawget(globals, name)
  end
  package.loaded.package = package
  return package
end

---Gives the game a `math.random` that it can seed without disturbing the engine's. Lua seeds its own only from 5.4 on.
---@param library table The game's `math`.
---@param nextInteger fun(): integer
local function addRandom(library, nextInteger)
  function library.random(low, high)
    local fraction = (nextInteger() + nextInteger() % 0x200000 / 0x200000) / random.LIMIT
    if low == nil then
      return fraction
    elseif high == nil then
      low, high = 1, low
    end
    if low % 1 ~= 0 or high % 1 ~= 0 or low > high then
      error("bad argument to 'random' (interval is empty, or its ends are no integers)", 2)
    elseif high - low < 0 then
      error("bad argument to 'random' (interval is too large)", 2)
    end
    return math.floor(low + math.floor(fraction * (high - low + 1.0)))
  end
  function library.randomseed(seed)
    nextInteger = random.new(tostring(seed or nextInteger()))
  end
end

---Makes the game's globals, which from now on are also the library's `_G`.
---@param nextInteger fun(): integer
---@return table globals
function guest.createGlobals(nextInteger)
  local globals = { coroutine = copy(coroutine), math = copy(math), table = copy(table) }
  globals.pairs, globals.xpcall = pairs, xpcall
  for name in STANDARD:gmatch("%S+") do
    globals[name] = tryIndex(engineGlobals, name)
  end
  globals._G, globals.debug = globals, tryIndex(engineGlobals, "debug")
  globals.package = createPackage(globals)
  globals.require = createRequire(globals.package)
  if version.number < 504 then
    addRandom(globals.math, random.new(tostring(nextInteger())))
  end
  if version.number == 501 then
    function globals.loadstring(text, name)
      return globals.load(text, name)
    end
  end
  compat.useGlobals(globals)
  return setmetatable(globals, {
    __index = function(_, name)
      local value = rawget(engineGlobals, name)
      if IS_HIDDEN[name] then
        return nil
      elseif value == nil and getmetatable(engineGlobals) then
        return tryIndex(engineGlobals, name)
      end
      return value
    end,
  })
end

---The engine's globals that the game sees, as they are now.
---@return table
function guest.inheritedGlobals()
  local inherited = {}
  for name, value in next, engineGlobals do
    if not IS_HIDDEN[name] and not rawequal(value, engineGlobals) then
      inherited[name] = value
    end
  end
  return inherited
end

return guest
