-- The parts of Lua 5.4's standard library that ours uses, for the older Luas. A bundle for native engines declares
-- each field of this table as a local ahead of its modules, so they use the usual names and no global changes.

local version = require("tidewire.runtime.lua_version")

local compat = {
  coroutine = coroutine,
  debug = debug,
  load = load,
  math = math,
  pairs = pairs,
  table = table,
  tostring = tostring,
  xpcall = xpcall,
}

---@param library table
---@param additions table
---@return table
local function extended(library, additions)
  for name, value in pairs(library) do
    additions[name] = additions[name] or value
  end
  return additions
end

if version.number >= 503 then
  compat.rawlen, compat.utf8 = rawlen, utf8
end
if version.number == 503 then
  local len = utf8.len
  compat.utf8 = extended(utf8, {
    -- Lua 5.3 takes the encoding of a surrogate for UTF-8.
    len = function(text)
      local length, badByte = len(text)
      local surrogate = length ~= #text and text:find("\237[\160-\191]")
      if surrogate and (length or surrogate < badByte) then
        return nil, surrogate
      end
      return length, badByte
    end,
  })
end
if version.number >= 503 then
  return compat
end

local atan2, floor, format, log = math.atan2, math.floor, string.format, math.log
local select, tostring, type, unpack = select, tostring, type, unpack

---All numbers are doubles here. Up to this one, each integer has a double of its own.
local MAX_INTEGER = 2 ^ 53 - 1

---@param value any
---@return boolean
local function isInteger(value)
  return type(value) == "number" and value == floor(value) and value <= MAX_INTEGER and value >= -MAX_INTEGER
end

compat.math = extended(math, {
  -- Lua's own `atan` would ignore the second argument, and so would the `log` of Lua 5.1.
  atan = function(y, x)
    return atan2(y, x or 1)
  end,
  log = not version.jit and function(value, base)
    return base == 10 and math.log10(value) or base and log(value) / log(base) or log(value)
  end or nil,
  maxinteger = MAX_INTEGER,
  mininteger = -MAX_INTEGER,
  tointeger = function(value)
    return isInteger(value) and value or nil
  end,
  type = function(value)
    return isInteger(value) and "integer" or type(value) == "number" and "float" or nil
  end,
})

---Lua's own keeps only 14 digits.
---@param value any
---@return string
function compat.tostring(value)
  return isInteger(value) and format("%.0f", value) or tostring(value)
end

compat.table = extended(table, {
  unpack = unpack,
  pack = function(...)
    return { n = select("#", ...), ... }
  end,
  move = table.move
    or function(source, first, last, to, target)
      target = target or source
      local isBackwards = to > first and rawequal(source, target)
      for offset = isBackwards and last - first or 0, isBackwards and 0 or last - first, isBackwards and -1 or 1 do
        target[to + offset] = source[first + offset]
      end
      return target
    end,
})

local getRawMetatable, next = debug.getmetatable, next

function compat.pairs(container)
  local metatable = getRawMetatable(container)
  local iterate = metatable and rawget(metatable, "__pairs")
  if iterate then
    return iterate(container)
  elseif type(container) ~= "table" then
    error(("bad argument #1 to 'pairs' (table expected, got %s)"):format(type(container)), 2)
  end
  return next, container, nil
end

compat.rawlen = rawget(_G, "rawlen") or function(container)
  return #container
end

compat.utf8 = require("tidewire.compat.utf8")
compat.coroutine = extended(coroutine, require("tidewire.compat.coroutine"))
-- A userdata's environment is what later Luas call its user value.
compat.debug = extended(debug, { getuservalue = debug.getfenv, setuservalue = debug.setfenv })

if version.jit then
  return compat
end

function compat.xpcall(fn, handler, ...)
  local count, arguments = select("#", ...), { ... }
  return xpcall(function()
    return fn(unpack(arguments, 1, count))
  end, handler)
end

function compat.load(chunk, name, mode, globals)
  if type(chunk) == "string" and mode == "t" and chunk:byte() == 27 then
    return nil, "attempt to load a binary chunk (mode is 't')"
  end
  local fn, problem = (type(chunk) == "function" and load or loadstring)(chunk, name)
  if not fn then
    return nil, problem
  end
  return globals and setfenv(fn, globals) or fn
end

return compat
