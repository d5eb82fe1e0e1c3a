-- Finds a game's `local` variables, where most games keep their state, through the functions that use them.

local errors = require("tidewire.runtime.errors")

---@class tidewire.Local
---@field fn function
---@field index integer Of the upvalue.
---@field file string

---@param debug debuglib The whole library, which scripts do not have.
---@param name string
---@return tidewire.Local[] uses
local function findUses(debug, name)
  local uses, queue, seen = {}, { debug.getregistry() }, {}
  local function add(value)
    if (type(value) == "table" or type(value) == "function") and not seen[value] then
      queue[#queue + 1], seen[value] = value, true
    end
  end
  for _, object in ipairs(queue) do
    if type(object) == "table" then
      add(debug.getmetatable(object))
      for key, value in next, object do
        add(key)
        add(value)
      end
    else
      local info = debug.getinfo(object, "Su")
      for index = 1, info.nups do
        local upvalue, value = debug.getupvalue(object, index)
        add(value)
        if upvalue == name and info.source:find("^@") then
          uses[#uses + 1] = { fn = object, index = index, file = info.source:sub(2) }
        end
      end
    end
  end
  return uses
end

---@param debug debuglib
---@param name string
---@return tidewire.Local? use One of the variable with this name. Several are an error, unless they hold one value.
---@return any value
return function(debug, name)
  local uses = findUses(debug, name)
  local function valueOf(use)
    return (select(2, debug.getupvalue(use.fn, use.index)))
  end
  for _, use in ipairs(uses) do
    if not rawequal(valueOf(use), valueOf(uses[1])) then
      local text =
        "the game has several locals named %s, in %s and %s; reach the one you mean through its module"
      errors.raise(text:format(name, uses[1].file, use.file))
    end
  end
  return uses[1], uses[1] and valueOf(uses[1])
end
