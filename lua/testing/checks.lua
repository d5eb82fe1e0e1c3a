-- The assertions on values. As in luassert, the expected value is the first argument.

local errors = require("tidewire.runtime.errors")
local compare = require("tidewire.testing.compare")
local dump = require("tidewire.std.dump")

---@class tidewire.Check
---@field minArguments integer The number of required arguments.
---@field maxArguments? integer The number of arguments with the optional ones. The test's own message follows them.
---@field test fun(...): boolean, (fun(isNegated: boolean): string), table? Returns whether the assertion holds, a function that builds the failure's message, and the assertion's results.

---@type table<string, tidewire.Check>
local checks = {}

---@param wanted string
---@param actual any
---@return fun(isNegated: boolean): string
local function expecting(wanted, actual)
  return function(isNegated)
    return ("expected %s%s, got %s"):format(isNegated and "anything but " or "", wanted, dump(actual))
  end
end

---@param name string
---@param wanted string
---@param accepts fun(value: any): any
local function unary(name, wanted, accepts)
  checks[name] = {
    minArguments = 0,
    maxArguments = 1,
    test = function(value)
      return accepts(value) and true or false, expecting(wanted, value)
    end,
  }
end

for _, kind in ipairs({ "nil", "boolean", "number", "string", "table", "function", "userdata", "thread" }) do
  unary(kind, kind == "nil" and kind or "a " .. kind, function(value)
    return type(value) == kind
  end)
end
for _, boolean in ipairs({ true, false }) do
  unary(tostring(boolean), tostring(boolean), function(value)
    return value == boolean
  end)
  unary(boolean and "truthy" or "falsy", boolean and "a truthy value" or "false or nil", function(value)
    return not value ~= boolean
  end)
end

checks.equal = {
  minArguments = 2,
  test = function(expected, actual)
    return expected == actual,
      function(isNegated)
        if isNegated then
          return "expected anything but " .. dump(expected)
        end
        local hasSameFields = type(expected) == "table" and compare.isSame(expected, actual)
        return compare.describeMismatch(expected, actual)
          .. (hasSameFields and "; assert.same compares tables' fields" or "")
      end
  end,
}

for name, isExact in pairs({ same = false, exactly = true }) do
  checks[name] = {
    minArguments = 2,
    test = function(expected, actual)
      local differences = compare.differences(expected, actual, isExact)
      return #differences == 0,
        function(isNegated)
          return isNegated and "expected anything but " .. dump(expected)
            or compare.explain(differences, actual)
        end
    end,
  }
end

checks.near = {
  minArguments = 3,
  test = function(expected, actual, tolerance)
    expected, actual = tonumber(expected) or expected, tonumber(actual) or actual
    tolerance = tonumber(tolerance) or tolerance
    errors.expect(expected, "number", "what is expected")
    errors.expect(actual, "number", "the value")
    errors.expect(tolerance, "number", "the tolerance")
    return actual >= expected - tolerance and actual <= expected + tolerance,
      expecting(("%s +/- %s"):format(expected, tolerance), actual)
  end,
}

checks.matches = {
  minArguments = 2,
  maxArguments = 4,
  test = function(pattern, actual, from, isPlain)
    errors.expect(pattern, "string", "the pattern")
    if type(actual) == "number" or type(actual) == "table" and (getmetatable(actual) or {}).__tostring then
      actual = tostring(actual)
    end
    errors.expect(actual, "string", "what is matched")
    -- The test's own message may stand in place of `from`.
    local isFound = actual:find(pattern, tonumber(from), isPlain == true) ~= nil
    local captures = isPlain ~= true and { actual:match(pattern, tonumber(from)) } or nil
    return isFound, expecting("a match for " .. dump(pattern), actual), captures
  end,
}

checks.unique = {
  minArguments = 1,
  maxArguments = 2,
  test = function(list, isDeep)
    errors.expect(list, "table", "the list")
    local seen, tables, isUnique = {}, {}, true
    for _, item in pairs(list) do
      if isDeep == true and type(item) == "table" then
        for _, other in ipairs(tables) do
          isUnique = isUnique and not compare.isSame(other, item)
        end
        tables[#tables + 1] = item
      elseif item == item then
        isUnique, seen[item] = isUnique and not seen[item], true
      end
    end
    return isUnique, expecting("items that all differ", list)
  end,
}

checks.returned_arguments = {
  minArguments = 1,
  maxArguments = math.maxinteger - 1,
  test = function(expected, ...)
    return tonumber(expected) == select("#", ...), expecting(("%s values"):format(expected), select("#", ...))
  end,
}

---`assert.array(list)` supplies the first argument.
checks.holes = {
  minArguments = 1,
  maxArguments = 2,
  test = function(list, length)
    errors.expect(list, "table", "the list of assert.array")
    local last, hole = 0, nil
    for key in pairs(list) do
      last = math.type(key) == "integer" and math.max(last, key) or last
    end
    for index = length or last, 1, -1 do
      hole = list[index] == nil and index or hole
    end
    return hole ~= nil, expecting("a list with a hole", list), { hole, n = 1 }
  end,
}

---@param fn any
---@return boolean hasFailed
---@return any problem Without the file and line that Lua puts in front.
local function attempt(fn)
  -- Calling a value that is not callable would raise an error too, and the assertion would wrongly pass.
  if not (type(fn) == "table" and (getmetatable(fn) or {}).__call) then
    errors.expect(fn, "function", "what should fail")
  end
  local ok, problem = pcall(fn)
  return not ok, type(problem) == "string" and problem:gsub("^[^\n]-:%d+: ", "", 1) or problem
end

---@param wanted string
---@param hasFailed boolean
---@param problem any
---@return fun(isNegated: boolean): string
local function expectingError(wanted, hasFailed, problem)
  return function(isNegated)
    local got = hasFailed and dump(problem) or "none"
    return ("expected %s error%s, got %s"):format(isNegated and "no" or "an", wanted, got)
  end
end

checks.error = {
  minArguments = 1,
  maxArguments = 2,
  test = function(fn, expected)
    local hasFailed, problem = attempt(fn)
    local isText = type(expected) == "string"
    problem = type(expected) == "number" and tonumber(problem) or problem
    local isExpected = expected == nil or compare.isSame(expected, isText and tostring(problem) or problem)
    local wanted = expected == nil and "" or " " .. dump(expected)
    return hasFailed and isExpected, expectingError(wanted, hasFailed, problem), { problem }
  end,
}

checks.error_matches = {
  minArguments = 2,
  maxArguments = 4,
  test = function(fn, pattern, ...)
    local hasFailed, problem = attempt(fn)
    local isFound, _, captures = checks.matches.test(pattern, tostring(problem), ...)
    return hasFailed and isFound,
      expectingError(" that matches " .. dump(pattern), hasFailed, problem),
      captures
  end,
}

checks.equals, checks.match, checks.errors = checks.equal, checks.matches, checks.error
for _, alias in ipairs({ "error_match", "matches_error", "match_error" }) do
  checks[alias] = checks.error_matches
end

return checks
