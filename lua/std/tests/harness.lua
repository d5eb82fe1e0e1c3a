-- Runs one case of a file in cases/, and prints "passed".

local testing = require("testing")

local T = {}

function T.equal(actual, expected)
  return testing.tools.assert.exactly(expected, actual)
end

-- `code` is one line, which must raise this error at that line. It gets the other arguments as `a`, `b` and `c`.
function T.raises(text, code, ...)
  local ok, problem = pcall(assert(testing.load("local a, b, c = ...\n" .. code, "=caller")), ...)
  local expected = "caller:2: " .. text
  if ok or problem:sub(1, #expected) ~= expected then
    error(("expected the error %q, got %s"):format(expected, ok and "none" or problem), 2)
  end
end

function T.run(file, wanted)
  local failures = testing.runNamed(function()
    require(file)(T, testing.it)
  end, wanted)
  print(failures[1] or "passed")
end

return T
