local errors = require("tidewire.runtime.errors")
local effects = require("tidewire.runtime.effects")
local inheritance = require("tidewire.std.inheritance")

local classOf, isClass = inheritance.classOf, inheritance.isClass
local deepCopy, flattenedOf = inheritance.deepCopy, inheritance.flattenedOf
local getRawMetatable, next = debug.getmetatable, next

local RESERVED = {
  New = "put the constructor's code in Init",
  Super = "name the parent in Class(name, parent)",
  IsA = "choose another name",
  __index = "a class finds its members without it",
  __metatable = "an instance's metatable cannot be hidden",
  __name = "define __tostring",
  __class = "choose another name",
}

---@param value any
---@return string
local function describe(value)
  local class = classOf(value)
  return class and "an instance of " .. getRawMetatable(class).name or type(value)
end

---@param defaults table<any, table>
---@return table
local function copyDefaults(defaults)
  local copies = {}
  for key, default in next, defaults do
    copies[key] = deepCopy(default)
  end
  return copies
end

local root = inheritance.rootMembers

---@param class table
---@return table instance
function root.New(class, ...)
  local flat = flattenedOf(class) or errors.raise("call New on a class with a colon, as in Npc:New(...)")
  local instance = flat.hasDefaults and copyDefaults(flat.defaults) or {}
  if flat.isFromDryRun then
    effects.dryRun:setMetatable(setmetatable, instance, flat.instances)
  else
    setmetatable(instance, flat.instances)
  end
  flat.hasInstances = true
  flat.members.Init(instance, ...)
  return instance
end

---@param value table An instance or a class.
---@param class table
---@return boolean
function root.IsA(value, class)
  if not isClass(class) then
    errors.raise("IsA takes a class, as in npc:IsA(Actor), not " .. describe(class))
  end
  local own = classOf(value) or isClass(value) and value
  return own and flattenedOf(own).ancestors[class] or false
end

---This lets `Npc.Super.Init(self)` work whether or not the parent has an `Init`.
function root.Init() end

local function setMember(class, key, value)
  local definition = getRawMetatable(class)
  if RESERVED[key] then
    errors.raise(("%s.%s cannot be set; %s"):format(definition.name, key, RESERVED[key]))
  elseif key == nil or key ~= key then
    errors.raise(("a member of %s cannot be named %s"):format(definition.name, tostring(key)))
  elseif key == "OnReload" then
    -- This is the reload hook of a module that returns the class. It belongs to the file, so nothing inherits it.
    rawset(class, key, value)
    return
  end
  definition.members[key] = value
  definition.shared[key] = definition.shared[key] or inheritance.sharedTables()[value]
  inheritance.propagate(class, key)
end

local function eachOwnMember(class)
  return next, getRawMetatable(class).members
end

local function showClass(class)
  return "class " .. getRawMetatable(class).name
end

---@param name string
---@return table class
local function define(_, name, ...)
  errors.expect(name, "string", "a class's name")
  -- In `Class(name, require(...))`, the file's path comes as a further argument.
  local parent, other = ...
  if other ~= nil and type(other) ~= "string" then
    errors.raise(name .. " can have only one parent")
  elseif select("#", ...) > 0 and not isClass(parent) then
    local hint = parent == nil and "; is its name misspelt, or do two files require each other?"
      or parent == true and "; does its file return it?"
      or ""
    errors.raise(("the parent of %s must be a class, not %s%s"):format(name, describe(parent), hint))
  end
  local class = {}
  setmetatable(class, {
    name = name,
    parent = parent and { [getRawMetatable(parent).name] = parent } or {},
    members = {},
    shared = {},
    instances = { __name = name, __class = class },
    __name = "class",
    __newindex = setMember,
    __pairs = eachOwnMember,
    __tostring = showClass,
  })
  inheritance.add(class)
  return class
end

---Marks a table as one for all instances, where a default would be copied for each.
---@generic T: table
---@param value T
---@return T
local function share(value)
  errors.expect(value, "table", "Class.Shared's argument")
  inheritance.sharedTables()[value] = true
  return value
end

return { define = define, share = share }
