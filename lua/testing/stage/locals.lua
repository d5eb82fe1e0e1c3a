-- Finds a game's `local` variables, where most games keep their state, through the functions that use them.

local errors = require("tidewire.runtime.errors")

---@class tidewire.Local
---@field fn function
---@field index integer Of the upvalue.
---@field file string

---A local of the game. Each function raises an error if the name does not tell which of several is meant.
---@class tidewire.Variable
---@field get fun(): any
---@field set fun(value: any)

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
---@return tidewire.Variable? variable Nil if no function of the game uses a local with this name.
return function(debug, name)
  local uses = findUses(debug, name)
  local first = uses[1]
  if not first then
    return nil
  end
  local function valueOf(use)
    return (select(2, debug.getupvalue(use.fn, use.index)))
  end
  ---@param mayShareValue boolean Whether several variables count as one while they hold the same value.
  local function expectOne(mayShareValue)
    local id = debug.upvalueid(first.fn, first.index)
    for _, use in ipairs(uses) do
      local isSame = debug.upvalueid(use.fn, use.index) == id
        or mayShareValue and rawequal(valueOf(use), valueOf(first))
      if not isSame then
        local files = use.file == first.file and use.file or first.file .. " and " .. use.file
        local text = "the game has several locals named %s, in %s; reach the one you mean through its module"
        errors.raise(text:format(name, files))
      end
    end
  end
  return {
    get = function()
      expectOne(true)
      return valueOf(first)
    end,
    set = function(value)
      expectOne(false)
      debug.setupvalue(first.fn, first.index, value)
    end,
  }
end
