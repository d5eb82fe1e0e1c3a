-- Lists the tables, functions and upvalues that a dry run has made.

local graph = require("tidewire.reload.graph")

local IS_OBJECT, METATABLE, NOTHING, foreign = graph.IS_OBJECT, graph.METATABLE, graph.NOTHING, graph.foreign
local getRawMetatable, upvalueid = debug.getmetatable, debug.upvalueid
local next, type = next, type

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
---@field named table<string, any> By file and name, the object in each file-level local when its file ended.
---@field declarations string[] The keys of `named`, in the order of their declarations.

---@param run tidewire.Run
---@param recordsPaths? boolean Whether to fill `parents` and `slots`.
---@return tidewire.ObjectGraph
---@return tidewire.Registration[] registrations Of all files, in order.
return function(run, recordsPaths)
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
      local key = graph.localKey(source, name)
      upvalue = { name = name, source = source, value = value }
      upvaluesById[id], isUpvalue[upvalue], locals[key] = upvalue, true, locals[key] == nil and upvalue
      if IS_OBJECT[type(value)] then
        reach(value, upvalue, nil)
      end
    end
    own[index] = upvalue
  end

  -- An object's path starts at the first root that leads to it.
  reach(run.copies[package.loaded])
  reach(run.copies[_G])
  local registrations = {}
  for _, script in ipairs(run.finished) do
    for _, registration in ipairs(script.registrations) do
      registrations[#registrations + 1] = registration
      reach(registration)
    end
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
    named = run.named,
    declarations = run.declarations,
  },
    registrations
end
