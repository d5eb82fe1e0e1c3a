-- `match`: matchers, which accept a range of values in `called_with` and `same`. Each assertion on values has a matcher.

local errors = require("tidewire.runtime.errors")
local checks = require("tidewire.testing.checks")
local compare = require("tidewire.testing.compare")
local dump = require("tidewire.std.dump")
local readModifiers = require("tidewire.testing.modifiers")
local custom = require("tidewire.testing.custom")

---@param matchers tidewire.Matcher[]
---@return integer
local function countAccepting(matchers, ...)
  local count = 0
  for _, matcher in ipairs(matchers) do
    count = count + (matcher.accepts(...) and 1 or 0)
  end
  return count
end

---@type table<string, fun(given: table, value: any, original: any): boolean>
local SPECIAL = {
  ref = function(given, _, original)
    return rawequal(given[1], original)
  end,
  all_of = function(given, ...)
    return countAccepting(given, ...) == #given
  end,
  any_of = function(given, ...)
    return countAccepting(given, ...) > 0
  end,
  none_of = function(given, ...)
    return countAccepting(given, ...) == 0
  end,
}

---@param check tidewire.Check
---@return fun(given: table, value: any): boolean
local function fromCheck(check)
  return function(given, value)
    if check.minArguments < 2 then
      return (check.test(value, given[1]))
    end
    -- The assertion raises an error for a value of the wrong type, but a matcher must only reject it.
    local ok, holds = pcall(check.test, given[1], value, table.unpack(given, 2, given.n))
    return ok and holds
  end
end

---@param wasNegated boolean
---@return table
local function chain(wasNegated)
  local function index(_, key)
    if key == "_" then
      return compare.ANYTHING
    end
    local name, isNegated = readModifiers(key, wasNegated, custom.matchers)
    if name == "" then
      return chain(isNegated)
    end
    local accepts = custom.matchers[name] or SPECIAL[name] or checks[name] and fromCheck(checks[name])
    if not accepts then
      errors.raise("there is no matcher " .. dump(key))
    end
    return function(...)
      local given = table.pack(...)
      local text = ("match.%s%s(%s)"):format(
        isNegated and "not_" or "",
        name,
        given.n > 0 and dump((...)) or ""
      )
      return compare.matcher(text, function(...)
        return accepts(given, ...) ~= isNegated
      end)
    end
  end
  return setmetatable({}, { __name = "match", __index = index })
end

return chain(false)
