-- Finds where two values differ, and describes the differences.

local dump = require("tidewire.std.dump")
local errors = require("tidewire.runtime.errors")

local getinfo, getRawMetatable = debug.getinfo, debug.getmetatable

---@class tidewire.Matcher
---@field accepts fun(value: any, original: any): boolean
---@field text string

---The keys that lead to a value, as a linked list from the innermost key outwards.
---@class tidewire.KeyPath
---@field key any
---@field outer? tidewire.KeyPath

---@class tidewire.Difference
---@field path? tidewire.KeyPath
---@field expected any
---@field actual any

local MOST_SHOWN, EXCERPT_BYTES = 10, 60

local MATCHER = {
  __tostring = function(matcher)
    return matcher.text
  end,
  __call = function(matcher, value)
    return matcher.accepts(value, value)
  end,
}

local compare = {}

---@param text string
---@param accepts fun(value: any, original: any): boolean
---@return tidewire.Matcher
function compare.matcher(text, accepts)
  return setmetatable({ text = text, accepts = accepts }, MATCHER)
end

compare.ANYTHING = compare.matcher("match._", function()
  return true
end)

---@param value any
---@return boolean
function compare.isMatcher(value)
  return rawequal(getRawMetatable(value), MATCHER)
end

---Whether a table only presents fields that are elsewhere, as an entity's state or a class does.
---@param container table
---@return boolean
function compare.isProxy(container)
  local metatable = getRawMetatable(container)
  local iterate = metatable and rawget(metatable, "__pairs")
  return type(iterate) == "function"
    and (next(container) == nil or getinfo(iterate, "S").source == errors.LIBRARY)
end

---A copy of a table's fields. As in luassert these are its raw fields, since `__pairs` may hide some or raise an error.
---@param container table
---@return table
function compare.fieldsOf(container)
  local fields = {}
  local function collect(...)
    for key, value in ... do
      fields[key] = value
    end
  end
  if not (compare.isProxy(container) and pcall(function()
    collect(pairs(container))
  end)) then
    collect(next, container)
  end
  return fields
end

---@param container table
---@param key any
---@return any
local function readField(container, key)
  return container[key]
end

---As in luassert, a field that only one of two tables has may be one that the other inherits.
---@param container table
---@param fields table
---@param key any
---@return any
local function fieldOrInherited(container, fields, key)
  if fields[key] ~= nil then
    return fields[key]
  end
  local isRead, value = pcall(readField, container, key)
  if isRead then
    return value
  end
  return nil
end

---@param first table
---@param second table
---@return boolean
local function shareEq(first, second)
  local metatable = getRawMetatable(first)
  return metatable ~= nil
    and rawequal(metatable, getRawMetatable(second))
    and rawget(metatable, "__eq") ~= nil
end

---Tables are compared by their fields. As in luassert, `__eq` decides for the tables inside them that share it.
---@param wanted any May hold matchers.
---@param given any
---@param isExact? boolean Tells 1 from 1.0, and takes NaN for NaN.
---@return tidewire.Difference[]
function compare.differences(wanted, given, isExact)
  local found, visited = {}, {}
  local function visit(expected, actual, path)
    local isSame
    if compare.isMatcher(expected) then
      isSame = expected.accepts(actual, actual)
    elseif type(expected) ~= "table" or type(actual) ~= "table" or rawequal(expected, actual) then
      isSame = expected == actual
      if isExact then
        isSame = (isSame or expected ~= expected and actual ~= actual)
          and math.type(expected) == math.type(actual)
      end
    elseif path and not isExact and shareEq(expected, actual) then
      isSame = expected == actual
    else
      visited[expected] = visited[expected] or {}
      if not visited[expected][actual] then
        visited[expected][actual] = true
        local fields, others = compare.fieldsOf(expected), compare.fieldsOf(actual)
        for key, value in next, fields do
          visit(value, fieldOrInherited(actual, others, key), { key = key, outer = path })
        end
        for key, value in next, others do
          if fields[key] == nil then
            visit(fieldOrInherited(expected, fields, key), value, { key = key, outer = path })
          end
        end
      end
      return
    end
    if not isSame then
      found[#found + 1] = { path = path, expected = expected, actual = actual }
    end
  end
  visit(wanted, given)
  return found
end

---@param expected any
---@param actual any
---@return boolean
function compare.isSame(expected, actual)
  return #compare.differences(expected, actual) == 0
end

---Returns "expected X, got Y", in enough detail to tell the two values apart.
---@param expected any
---@param actual any
---@return string
function compare.describeMismatch(expected, actual)
  local first, second = dump(expected), dump(actual)
  if first == second and type(expected) == "number" then
    first, second = ("%.17g"):format(expected), ("%.17g"):format(actual)
  elseif first == second and type(expected) == "string" then
    local at = 1
    while at <= #expected and expected:byte(at) == actual:byte(at) do
      at = at + 1
    end
    first = ("%s from byte %d"):format(dump(expected:sub(at, at + EXCERPT_BYTES)), at)
    second = dump(actual:sub(at, at + EXCERPT_BYTES))
  end
  return ("expected %s, got %s"):format(first, second)
end

---@param path? tidewire.KeyPath
---@return string
local function formatPath(path)
  if not path then
    return ""
  end
  local isName = type(path.key) == "string" and path.key:find("^[%a_][%w_]*$")
  return formatPath(path.outer) .. (isName and "." .. path.key or "[" .. dump(path.key) .. "]")
end

---@param differences tidewire.Difference[] At least one.
---@param actual any
---@return string
function compare.explain(differences, actual)
  if not differences[1].path then
    return compare.describeMismatch(differences[1].expected, actual)
  end
  local lines = {}
  for index, difference in ipairs(differences) do
    lines[index] = formatPath(difference.path)
      .. ": "
      .. compare.describeMismatch(difference.expected, difference.actual)
  end
  table.sort(lines)
  local text = table.concat(lines, "\n", 1, math.min(#lines, MOST_SHOWN))
  local more = #lines > MOST_SHOWN and ("\nand %d more"):format(#lines - MOST_SHOWN) or ""
  return (("the tables differ\n%s%s\nin %s"):format(text, more, dump(actual)):gsub("\n", "\n  "))
end

return compare
