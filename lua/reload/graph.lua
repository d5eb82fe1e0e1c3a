-- A game's tables and functions, seen as a graph whose edges are fields, metatables and file-level locals.

local LIBRARY = require("tidewire.runtime.errors").LIBRARY
local version = require("tidewire.runtime.lua_version")

local getinfo, getupvalue = debug.getinfo, debug.getupvalue
local mathType, next, rawequal = math.type, next, rawequal

local MOST_UPVALUES = 255

local graph = {
  NOTHING = {},
  ---The slot that stands for a table's metatable.
  METATABLE = {},
  ---The types of value that a file makes anew each time it runs.
  IS_OBJECT = { table = true, ["function"] = true, thread = true },
  ---The objects that existed before the game loaded. Every run shares them, so a reload does not look inside them.
  ---The rows of design tables are here too, for as long as they live.
  ---@type table<any, true>
  foreign = setmetatable({}, { __mode = "k" }),
  ---A game may remove this function before its first reload.
  dump = string.dump,
}

-- Only `foreign` leads to the numbers of objects, so the walk of the heap does not find old code among them.
local NUMBERS, lastNumber = {}, 0
graph.foreign[NUMBERS] = setmetatable({}, { __mode = "k" })

-- A reload calls the next two functions several times for every object. A host may replace them with faster ones.

---Where a function is written.
---@param fn function
---@return string source
---@return integer first Its line, or -1 for a C function.
---@return integer last
function graph.locate(fn)
  local info = getinfo(fn, "S")
  return info.source, info.linedefined, info.lastlinedefined
end

---True only if no key or value of a table is an object or a userdata, so that a walk need not read them.
---@type fun(container: table): boolean
function graph.isFlat()
  return false
end

---Calls `visit(index, name, value, source)` for each upvalue that belongs to the game. A closure that the
---library makes for a game keeps all that is the game's in one upvalue, named `captured`.
---@param fn function
---@param visit fun(index: integer, name: string, value: any, source: string)
function graph.eachUpvalue(fn, visit)
  local source, line = graph.locate(fn)
  for index = 1, line < 0 and 0 or MOST_UPVALUES do
    local name, value = getupvalue(fn, index)
    if not name then
      return
    end
    if source ~= LIBRARY or name == "captured" then
      visit(index, name, value, source)
    end
  end
end

---Unlike `==`, this tells 1 from 1.0, takes NaN for itself, and asks no metamethod.
---@param first any
---@param second any
---@return boolean
function graph.isSameValue(first, second)
  if rawequal(first, second) then
    return mathType(first) == mathType(second)
  end
  return first ~= first and second ~= second
end

---An object's address, or a plain value as Lua code. Only the same value has the same text.
---@param value any
---@return string
function graph.textOf(value)
  local kind = mathType(value) or type(value)
  if kind == "string" or kind == "float" then
    return (kind == "string" and "%q" or "%a"):format(value)
  elseif kind == "integer" or kind == "boolean" or kind == "nil" then
    return tostring(value)
  elseif version.number ~= 503 then
    return ("%p"):format(value)
  end
  -- Lua 5.3 has no `%p`, so there each object gets a number.
  local numberOf = graph.foreign[NUMBERS]
  if not numberOf[value] then
    lastNumber = lastNumber + 1
    numberOf[value] = "#" .. lastNumber
  end
  return numberOf[value]
end

---Equal for functions that were made from the same place in the same file.
---@param fn function
---@return string
function graph.codeOf(fn)
  return table.concat({ graph.locate(fn) }, " ")
end

---The same as comparing `codeOf` of both, but without building strings.
---@param first function
---@param second function
---@return boolean
function graph.isSameCode(first, second)
  local source, from, to = graph.locate(first)
  local otherSource, otherFrom, otherTo = graph.locate(second)
  return from == otherFrom and to == otherTo and source == otherSource
end

---Identifies a local in both dry runs.
---@param source string
---@param name string
---@return string
function graph.localKey(source, name)
  return source .. "\0" .. name
end

---@param key string
---@return string source
---@return string name
function graph.splitLocalKey(key)
  local at = key:find("\0", 1, true)
  return key:sub(1, at - 1), key:sub(at + 1)
end

---The length of a table's list part, or nil if its integer keys are not 1 to n.
---@param container table
---@return integer?
function graph.listLength(container)
  local length, count = rawlen(container), 0
  for key in next, container do
    if mathType(key) == "integer" then
      if key < 1 or key > length then
        return nil
      end
      count = count + 1
    end
  end
  return count == length and length or nil
end

return graph
