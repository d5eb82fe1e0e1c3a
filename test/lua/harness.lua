-- Runs one case of a file in cases/, and prints "passed".

local T = {}

local function isSame(first, second)
  if type(first) ~= "table" or type(second) ~= "table" or rawequal(first, second) then
    return rawequal(first, second) and math.type(first) == math.type(second)
  end
  for key, value in next, first do
    if not isSame(value, rawget(second, key)) then
      return false
    end
  end
  for key in next, second do
    if rawget(first, key) == nil then
      return false
    end
  end
  return true
end

-- Compares raw fields, and tells 1 from 1.0.
function T.equal(actual, expected)
  if not isSame(actual, expected) then
    error(("expected %s, got %s"):format(Log.Dump(expected), Log.Dump(actual)), 2)
  end
end

-- `code` is one line, which must raise this error at that line. It gets the other arguments as `a`, `b` and `c`.
function T.raises(text, code, ...)
  local ok, problem = pcall(assert(load("local a, b, c = ...\n" .. code, "=caller")), ...)
  local expected = "caller:2: " .. text
  if ok or problem:sub(1, #expected) ~= expected then
    error(("expected the error %q, got %s"):format(expected, ok and "none" or problem), 2)
  end
end

function T.run(file, wanted)
  require(file)(T, function(name, case)
    if name == wanted then
      case()
      print("passed")
    end
  end)
end

return T
