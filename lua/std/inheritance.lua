-- Flattens what each class has and inherits into one table, so that a method costs one lookup at any depth.
-- The flattened tables are a cache of the classes' definitions, and a reload does not look at them.

local effects = require("tidewire.runtime.effects")
local graph = require("tidewire.reload.graph")
local version = require("tidewire.runtime.lua_version")

local getRawMetatable = debug.getmetatable
local collectgarbage, next, rawget, rawset, type = collectgarbage, next, rawget, rawset, type

---A class is an empty table, so that every write to it is seen. This is its metatable.
---@class tidewire.ClassDefinition
---@field name string
---@field parent table<string, table> The parent, keyed by its name, so that a reload never pairs a new parent with the old one.
---@field members table The members that the class itself defines.
---@field shared table<any, true> The members that `Class.Shared` has marked, which are not copied for each instance.
---@field instances table Its instances' metatable.
---@field __index table|function

---@class tidewire.Flattened
---@field isFromDryRun? boolean Nil while this cache is out of date.
---@field parent? table
---@field subclasses table<table, true>
---@field ancestors table<table|string, true> The class, its ancestors, and their names.
---@field members table The members that are read from the class, inherited ones included.
---@field instanceMembers table The members that are read through an instance: all but the defaults.
---@field defaults table<any, table> The tables that each instance gets a copy of.
---@field lateDefaults table<any, true> The defaults that were added after the first instance. An older instance copies one at its first read.
---@field metamethods table<string, true> The name of every metamethod that the class has ever had.
---@field instances table
---@field hasDefaults boolean
---@field hasInstances? true

local WEAK_KEYS = { __mode = "k" }

-- A reload walks the whole heap except `graph.foreign`. If it walked these tables, it would mix up a class
-- with its copies from dry runs, and report the methods of dead classes as running.
local foreign, FLATTENED, SHARED = graph.foreign, {}, {}
foreign[FLATTENED], foreign[SHARED] = setmetatable({}, WEAK_KEYS), setmetatable({}, WEAK_KEYS)

---What a class without a parent inherits.
local ROOT = { members = {}, defaults = {}, ancestors = {} }

local inheritance = { rootMembers = ROOT.members }

local isInstalled = false
local flatten

---@param value any
---@return boolean
local function isClass(value)
  return foreign[FLATTENED][value] ~= nil
end

---@param value any
---@return table? class
local function classOf(value)
  local metatable = getRawMetatable(value)
  local class = metatable and rawget(metatable, "__class")
  return foreign[FLATTENED][class] and class or nil
end

---A protected metatable marks a value such as `Json.Null`, whose copy would mean something else.
---@param value any
---@return boolean
local function isCopied(value)
  if type(value) ~= "table" or isClass(value) then
    return false
  end
  local metatable = getRawMetatable(value)
  return not metatable or rawget(metatable, "__metatable") == nil
end

---@param original table
---@param copies? table<table, table>
---@return table
local function deepCopy(original, copies)
  local copy = {}
  for key, value in next, original do
    if type(value) == "table" and isCopied(value) and not classOf(value) and not foreign[SHARED][value] then
      copies = copies or {}
      copies[original] = copy
      value = copies[value] or deepCopy(value, copies)
    end
    copy[key] = value
  end
  if copies then
    copies[original] = copy
  end
  local metatable = getRawMetatable(original)
  if metatable and effects.dryRun then
    return effects.dryRun:setMetatable(setmetatable, copy, metatable)
  end
  return setmetatable(copy, metatable)
end

---@param class table
---@return tidewire.Flattened flat Nil if the argument is not a class.
local function flattenedOf(class)
  local flat = foreign[FLATTENED][class]
  if flat and flat.isFromDryRun ~= (effects.dryRun ~= nil) then
    flatten(class, flat)
  end
  return flat
end

local function indexClass(class, key)
  return flattenedOf(class).members[key]
end

local function indexInstance(instance, key)
  local flat = flattenedOf(getRawMetatable(instance).__class)
  if flat.lateDefaults[key] then
    return rawget(rawset(instance, key, deepCopy(flat.defaults[key])), key)
  end
  return flat.instanceMembers[key]
end

---@type table<string, function>
local forwarders = {}

---@param name string
---@return function metamethod
local function forwarder(name)
  forwarders[name] = forwarders[name]
    or function(...)
      local first, second = ...
      local class = classOf(first)
      local own = class and flattenedOf(class).members[name]
      return (own or flattenedOf(classOf(second)).members[name])(...)
    end
  return forwarders[name]
end

---Writes the cache into the metatables. In a dry run, or while its cache is out of date, a class looks its members up
---through functions that all classes share, in which a reload finds neither an edit nor old code.
---@param definition tidewire.ClassDefinition
---@param flat tidewire.Flattened
local function install(definition, flat)
  local instances, isDirect = definition.instances, flat.isFromDryRun == false
  isInstalled = isInstalled or isDirect
  flat.instances, flat.hasDefaults = instances, next(flat.defaults) ~= nil
  definition.__index = isDirect and flat.members or indexClass
  instances.__index = isDirect and next(flat.lateDefaults) == nil and flat.instanceMembers or indexInstance
  for name in next, flat.metamethods do
    local value = flat.instanceMembers[name]
    instances[name] = not isDirect and type(value) == "function" and forwarder(name) or value
  end
end

---@param definition tidewire.ClassDefinition
---@param flat tidewire.Flattened
---@param inherited tidewire.Flattened
---@param key any
local function resolve(definition, flat, inherited, key)
  local value, default = definition.members[key], nil
  if value == nil then
    value, default = inherited.members[key], inherited.defaults[key]
  elseif isCopied(value) and not definition.shared[key] then
    default = value
  end
  if not default or not flat.defaults[key] then
    flat.lateDefaults[key] = default and flat.hasInstances
  end
  flat.members[key], flat.defaults[key], flat.instanceMembers[key] = value, default, value
  if default then
    flat.instanceMembers[key] = nil
  elseif type(key) == "string" and key:sub(1, 2) == "__" then
    flat.metamethods[key] = true
  end
end

---@param class table
---@param flat tidewire.Flattened
function flatten(class, flat)
  local definition = getRawMetatable(class)
  local _, parent = next(definition.parent)
  local inherited = parent and flattenedOf(parent) or ROOT
  flat.parent, flat.isFromDryRun = parent, effects.dryRun ~= nil
  flat.ancestors = { [class] = true, [definition.name] = true }
  for ancestor in next, inherited.ancestors do
    flat.ancestors[ancestor] = true
  end
  for _, keys in ipairs({ flat.members, inherited.members, definition.members }) do
    for key in next, keys do
      resolve(definition, flat, inherited, key)
    end
  end
  -- `self.Super` would be the parent of the instance's class, and not of the method's.
  flat.members.Super, flat.instanceMembers.Super, flat.instanceMembers.New = parent, nil, nil
  if parent then
    inherited.subclasses[class] = true
  end
  install(definition, flat)
end

---Marks every cache as out of date. Each class is flattened again when it is next used.
local function invalidateAll()
  isInstalled = false
  for class, flat in next, foreign[FLATTENED] do
    flat.isFromDryRun = nil
    install(getRawMetatable(class), flat)
  end
end

---@param class table
function inheritance.add(class)
  -- The reload that follows must not find the methods that it deletes in a flattened table.
  if effects.dryRun and isInstalled then
    invalidateAll()
  end
  local subclasses = setmetatable({}, WEAK_KEYS)
  foreign[FLATTENED][class] = {
    subclasses = subclasses,
    members = {},
    instanceMembers = {},
    defaults = {},
    lateDefaults = {},
    metamethods = {},
  }
  flattenedOf(class)
end

---Applies a change of one member to the class's instances and subclasses.
---@param class table
---@param key any
function inheritance.propagate(class, key)
  local definition, flat = getRawMetatable(class), flattenedOf(class)
  resolve(definition, flat, flat.parent and flattenedOf(flat.parent) or ROOT, key)
  install(definition, flat)
  for subclass in next, flat.subclasses do
    if flattenedOf(subclass).parent == class then
      inheritance.propagate(subclass, key)
    end
  end
end

---The tables that `Class.Shared` has marked.
---@return table<table, true>
function inheritance.sharedTables()
  return foreign[SHARED]
end

inheritance.isClass, inheritance.classOf = isClass, classOf
inheritance.flattenedOf, inheritance.deepCopy = flattenedOf, deepCopy

---Lua 5.1 and LuaJIT never collect a weak key that its own value leads to, and each reload makes copies of the classes.
---So for one collection each cache is held by its class alone. That cannot last, since a reload would find the cache there.
local function collectClasses()
  local weak = setmetatable({}, { __mode = "kv" })
  for class, flat in next, foreign[FLATTENED] do
    weak[class], getRawMetatable(class)[flat] = flat, true
  end
  foreign[FLATTENED] = weak
  collectgarbage()
  local kept = setmetatable({}, WEAK_KEYS)
  for class, flat in next, weak do
    kept[class], getRawMetatable(class)[flat] = flat, nil
  end
  foreign[FLATTENED] = kept
end

table.insert(effects.afterReload, function()
  if version.number == 501 then
    collectClasses()
  end
  invalidateAll()
  for class in next, foreign[FLATTENED] do
    flattenedOf(class)
  end
end)

return inheritance
