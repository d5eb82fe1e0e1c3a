-- UnLua always sets the global `Class`, to a function that takes nothing or the name of a parent's module. This
-- makes a `Class` that leaves those calls to UnLua, and gives every other call to ours.

local tryIndex = require("tidewire.native.try_index")

local getinfo = debug.getinfo

---@param name string
---@return boolean
local function isModuleRunning(name)
  local ending = "." .. name:lower():gsub("[/\\]", ".")
  for level = 3, math.huge do
    local frame = getinfo(level, "S")
    if not frame then
      break
    end
    local module = "." .. frame.source:lower():gsub("^[@=]", ""):gsub("%.lua$", ""):gsub("[/\\]", ".")
    if module:sub(-#ending) == ending then
      return true
    end
  end
  return false
end

---Whether `require` could return this module as a parent. `Class("Npc")` in Npc.lua names a new class.
---@param name string
---@return boolean
local function isParentModule(name)
  local package = tryIndex(_G, "package")
  local loaded = (tryIndex(package, "loaded") or {})[name]
  if type(loaded) == "table" and type(rawget(loaded, "__newindex")) == "function" then
    return true
  elseif isModuleRunning(name) then
    return false
  elseif loaded then
    return type(loaded) == "table" and tryIndex(getmetatable(loaded), "__name") ~= "class"
  end
  for _, search in ipairs(tryIndex(package, "searchers") or {}) do
    if type(search(name)) == "function" then
      return true
    end
  end
  return false
end

---@param ours table
return function(ours)
  local theirs = tryIndex(tryIndex(_G, "UnLua"), "Class")
  if theirs == nil or not rawequal(theirs, tryIndex(_G, "Class")) then
    return
  end
  local function call(_, name, ...)
    if name == nil or select("#", ...) == 0 and type(name) == "string" and isParentModule(name) then
      return theirs(name)
    end
    return ours(name, ...)
  end
  rawset(_G, "Class", setmetatable({}, { __index = ours, __call = call }))
end
