-- A game's tables and functions, seen as a graph whose edges are fields, metatables and file-level locals.

local getinfo, getupvalue, upvalueid = debug.getinfo, debug.getupvalue, debug.upvalueid
local getRawMetatable = debug.getmetatable
local mathType, next, rawequal, type = math.type, next, rawequal, type

local LIBRARY = getinfo(1, "S").source

local MOST_UPVALUES = 255

local graph = {
  LIBRARY = LIBRARY,
  NOTHING = {},
  ---The slot that stands for a table's metatable.
  METATABLE = {},
  ---The types of value that a file makes anew each time it runs.
  IS_OBJECT = { table = true, ["function"] = true, thread = true },
  ---What was there before the game. It is shared by every run of the game, so nothing looks inside it.
  ---@type table<any, true>
  foreign = {},
}

local IS_OBJECT, METATABLE, foreign = graph.IS_OBJECT, graph.METATABLE, graph.foreign

---@type table<function, debuginfo>?
local infos

---Asking Lua about a function makes a table each time, and a reload asks about each several times.
---@return table answers They are kept until this is closed.
function graph.rememberInfo()
  infos = setmetatable({}, {
    __close = function()
      infos = nil
    end,
  })
  return infos
end

---@param fn function
---@return debuginfo
local function infoOf(fn)
  local info = infos and infos[fn]
  if not info then
    info = getinfo(fn, "S")
    if infos then
      infos[fn] = info
    end
  end
  return info
end
graph.infoOf = infoOf

---Calls `visit(index, name, value, source)` for each upvalue that belongs to the game. A closure that the
---library makes for a game keeps all that is the game's in one upvalue, named `captured`.
---@param fn function
---@param visit fun(index: integer, name: string, value: any, source: string)
function graph.eachUpvalue(fn, visit)
  local info = infoOf(fn)
  for index = 1, info.what == "C" and 0 or MOST_UPVALUES do
    local name, value = getupvalue(fn, index)
    if not name then
      return
    end
    if info.source ~= LIBRARY or name == "captured" then
      visit(index, name, value, info.source)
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
  local info = infoOf(fn)
  return info.linedefined .. " " .. info.lastlinedefined .. info.source
end

---As comparing `codeOf`, without making text.
---@param first function
---@param second function
---@return boolean
function graph.isSameCode(first, second)
  local one, other = infoOf(first), infoOf(second)
  return one.linedefined == other.linedefined
    and one.lastlinedefined == other.lastlinedefined
    and one.source == other.source
end

---A local that functions share.
---@class tidewire.Cell
---@field name string
---@field source string
---@field value any

---@class tidewire.Survey
---@field references table<any, integer> For each object, the number of places that hold it.
---@field isCell table<any, true>
---@field cells table<function, table<integer, tidewire.Cell>> By function and upvalue index.
---@field locals table<string, tidewire.Cell|false> By file and name; false where there are several.
---@field parents table<any, any> Where each object was first found: a table or a cell.
---@field slots table<any, any>

---@param roots table[] Those that come first give the objects their names.
---@return tidewire.Survey
function graph.survey(roots)
  local references, cells, locals, parents, slots = {}, {}, {}, {}, {}
  local cellsById, isCell, queue, queued = {}, {}, {}, 0

  local function reach(object, parent, slot)
    local count = references[object]
    if count then
      references[object] = count + 1
    elseif not foreign[object] then
      references[object], parents[object], slots[object] = 1, parent, slot
      queued = queued + 1
      queue[queued] = object
    end
  end

  local fn, own
  local function visitUpvalue(index, name, value, source)
    local id = upvalueid(fn, index)
    if not cellsById[id] then
      local cell, key = { name = name, source = source, value = value }, source .. "\0" .. name
      cellsById[id], isCell[cell], locals[key] = cell, true, locals[key] == nil and cell
      if IS_OBJECT[type(value)] then
        reach(value, cell, nil)
      end
    end
    own[index] = cellsById[id]
  end

  for _, root in ipairs(roots) do
    reach(root)
  end
  for _, object in ipairs(queue) do
    if type(object) == "table" then
      for key, value in next, object do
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
    elseif type(object) == "function" then
      fn, own = object, {}
      cells[object] = own
      graph.eachUpvalue(object, visitUpvalue)
    end
  end
  return {
    references = references,
    cells = cells,
    isCell = isCell,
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
