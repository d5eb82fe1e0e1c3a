-- Functions that check their arguments.

local errors = require("tidewire.runtime.errors")
local inheritance = require("tidewire.std.inheritance")
local isPoint = require("tidewire.std.vector").isPoint

local classOf, flattenedOf = inheritance.classOf, inheritance.flattenedOf
local getinfo, getlocal, getRawMetatable = debug.getinfo, debug.getlocal, debug.getmetatable
local select, tointeger, type = select, math.tointeger, type

---@class tidewire.Signature
---@field fn function
---@field types string[] The type of each argument. For a method the first is `SELF`.
---@field isOptional table<integer, true>
---@field isVariadic boolean

local SELF, NOTHING = "(self)", {}
local CORRECTIONS = { int = "integer", float = "number", double = "number", bool = "boolean", str = "string" }

---@param value any
---@return string
local function typeName(value)
  local metatable = getRawMetatable(value)
  local name = metatable and rawget(metatable, "__name")
  return type(name) == "string" and name or type(value)
end

---Checks the types that `type` alone cannot tell: integers, `any`, vectors, classes and host objects.
---@param value any
---@param kind type
---@param wanted string
---@return boolean
local function hasType(value, kind, wanted)
  if wanted == "integer" then
    return kind == "number" and tointeger(value) ~= nil
  elseif wanted == "any" then
    return value ~= nil
  elseif kind ~= "table" and kind ~= "userdata" then
    return false
  elseif wanted == "Vector" and isPoint(value) then
    return true
  end
  local class = classOf(value)
  if class then
    return flattenedOf(class).ancestors[wanted] == true
  end
  -- A host's metatable may give the names of its class's ancestors as a set.
  local ancestors = rawget(getRawMetatable(value) or NOTHING, "__ancestors") or NOTHING
  return typeName(value) == wanted or ancestors[wanted] == true
end

---The wrapper must call this directly, since it finds the function's name one level up the stack.
---@param signature tidewire.Signature
---@param receiver any
---@param problem string
local function raiseMismatch(signature, receiver, problem)
  local call = getinfo(2, "fn")
  local name = call.namewhat ~= "metamethod" and call.name
  local class = classOf(receiver) or inheritance.isClass(receiver) and receiver
  for key, member in next, class and flattenedOf(class).members or {} do
    if member == call.func and type(key) == "string" then
      name = getRawMetatable(class).name .. ":" .. key
    end
  end
  errors.raise(("%s: %s"):format(name or "the function at " .. errors.definition(signature.fn), problem))
end

---@param signature tidewire.Signature
---@param position integer
---@param value any
---@param count integer
---@return string
local function mismatch(signature, position, value, count)
  local wanted, skipped = signature.types[position], signature.types[1] == SELF and 1 or 0
  if not wanted then
    local declared = #signature.types - skipped
    return ("expected %d argument%s, got %d"):format(declared, declared == 1 and "" or "s", count - skipped)
  elseif wanted == SELF then
    return ("self is %s; call a method with a colon"):format(typeName(value))
  end
  local parameter = getlocal(signature.fn, position)
  return ("argument %d%s must be %s, not %s"):format(
    position - skipped,
    parameter and " (" .. parameter .. ")" or "",
    wanted == "any" and "a value" or wanted,
    position > count and "nil (it is missing)"
      or wanted == "integer" and type(value) == "number" and "number (" .. value .. ")"
      or typeName(value)
  )
end

---@param declared string[]
---@param fn function
---@return tidewire.Signature
local function parse(declared, fn)
  if not getinfo(1, "u").nparams then
    errors.raise("Typed needs to see a function's parameters, which Lua 5.1 does not show")
  end
  errors.expect(declared, "table", "Typed's list of types")
  errors.expect(fn, "function", "Typed's second argument")
  local count = 0
  for _ in pairs(declared) do
    count = count + 1
  end
  local info, first = getinfo(fn, "u"), getlocal(fn, 1)
  -- Bytecode that was stripped has no names.
  local isMethod = first == "self" or (first == "_" or first == nil) and info.nparams == count + 1
  local types, isOptional = { isMethod and SELF or nil }, {}
  for index = 1, count do
    local text = declared[index]
    local name, mark = (type(text) == "string" and text or ""):match("^([%w_.:\128-\255]+)(%??)$")
    if not name or CORRECTIONS[name] then
      local shown = type(text) == "string" and '"' .. text .. '"' or typeName(text)
      local example = name and '"' .. CORRECTIONS[name] .. '"' or 'a name, such as "integer" or "Actor?"'
      errors.raise(("Typed: type %d must be %s, not %s"):format(index, example, shown))
    end
    types[#types + 1] = name
    isOptional[#types] = mark == "?" or nil
  end
  if info.nparams > #types then
    errors.raise(("Typed: the parameter %s has no type"):format(getlocal(fn, #types + 1) or #types + 1))
  end
  return { fn = fn, types = types, isOptional = isOptional, isVariadic = info.isvararg }
end

---@generic F: function
---@param declared string[]
---@param fn F
---@return F
return function(declared, fn)
  local captured = parse(declared, fn)
  return function(...)
    local types, count = captured.types, select("#", ...)
    for position = 1, (count > #types and not captured.isVariadic) and count or #types do
      local value, wanted = select(position, ...), types[position]
      local kind = type(value)
      if
        kind ~= wanted
        and not (wanted == SELF and (kind == "table" or kind == "userdata"))
        and not (value == nil and (not wanted or captured.isOptional[position]))
        and not (wanted and hasType(value, kind, wanted))
      then
        raiseMismatch(captured, (...), mismatch(captured, position, value, count))
      end
    end
    return captured.fn(...)
  end
end
