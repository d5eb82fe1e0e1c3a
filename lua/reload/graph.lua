-- A game's tables and functions, seen as a graph whose edges are fields, metatables and file-level locals.

local LIBRARY = require("tidewire.runtime.errors").LIBRARY

local getinfo, getupvalue, upvalueid = debug.getinfo, debug.getupvalue, debug.upvalueid
local getRawMetatable = debug.getmetatable
local mathType, next, rawequal, type = math.type, next, rawequal, type

local MOST_UPVALUES = 255

local graph = {
  NOTHING = {},
  ---The slot that stands for a table's metatable.
  METATABLE = {},
  ---The types of value that a file makes anew each time it runs.
  IS_OBJECT = { table = true, ["function"] = true, thread = true },
  ---The objects that existed before the game loaded. Every run shares them, so a reload does not look inside them.
  ---@type table<any, true>
  foreign = {},
}

local IS_OBJECT, METATABLE, NOTHING, foreign = graph.IS_OBJECT, graph.METATABLE, graph.NOTHING, graph.foreign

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

---A local variable that one or more functions use.
---@class tidewire.Upvalue
---@field name string
---@field source string
---@field value any

---@class tidewire.ObjectGraph
---@field references table<any, integer> For each object, the number of places that hold it.
---@field isUpvalue table<any, true>
---@field upvalues table<function, table<integer, tidewire.Upvalue>> By function and upvalue index.
---@field locals table<string, tidewire.Upvalue|false> By file and name; false where there are several.
---@field parents table<any, any> Where each table was first found: a table or an upvalue.
---@field slots table<any, any>

---@param roots table[] An object's path starts at the first root that leads to it.
---@param recordsPaths? boolean Whether to fill `parents` and `slots`.
---@return tidewire.ObjectGraph
function graph.scan(roots, recordsPaths)
  local references, upvalues, locals, parents, slots = {}, {}, {}, {}, {}
  local upvaluesById, isUpvalue, queue, queued = {}, {}, {}, 0

  local function reach(object, parent, slot)
    local count = references[object]
    if count then
      references[object] = count + 1
    elseif not foreign[object] then
      queued = queued + 1
      references[object], queue[queued] = 1, object
      if recordsPaths and type(object) == "table" then
        parents[object], slots[object] = parent, slot
      end
    end
  end

  local fn, own
  local function visitUpvalue(index, name, value, source)
    local id = upvalueid(fn, index)
    local upvalue = upvaluesById[id]
    if not upvalue then
      local key = source .. "\0" .. name
      upvalue = { name = name, source = source, value = value }
      upvaluesById[id], isUpvalue[upvalue], locals[key] = upvalue, true, locals[key] == nil and upvalue
      if IS_OBJECT[type(value)] then
        reach(value, upvalue, nil)
      end
    end
    own[index] = upvalue
  end

  for _, root in ipairs(roots) do
    reach(root)
  end
  for _, object in ipairs(queue) do
    local kind = type(object)
    if kind == "table" then
      for key, value in next, graph.isFlat(object) and NOTHING or object do
        if IS_OBJECT[type(value)] then
          reach(value, object, key)
        end
        if IS_OBJECT[type(key)] then
          reach(key, object, key)
        end
      end
      local metatable = getRawMetatable(object)
      if metatable then
        reach(metatable, object, METATABLE)
      end
    elseif kind == "function" then
      -- The nils reserve room for a few upvalues, since growing a table costs as much as making one.
      fn, own = object, { nil, nil, nil, nil }
      upvalues[object] = own
      graph.eachUpvalue(object, visitUpvalue)
    end
  end
  return {
    references = references,
    upvalues = upvalues,
    isUpvalue = isUpvalue,
    locals = locals,
    parents = parents,
    slots = slots,
  }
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
