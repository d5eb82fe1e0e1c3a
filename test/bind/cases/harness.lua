-- Gives the cases `check`, and runs the collector as hard as it goes.

local check = {}

function check.collect()
  for _ = 1, 4 do
    collectgarbage()
  end
end

local function show(value)
  if type(value) ~= "table" then
    return math.type(value) == "float" and ("%g"):format(value) or ("%q"):format(tostring(value))
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = show(key) .. "=" .. show(item)
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ",") .. "}"
end

function check.equal(actual, expected)
  if
    actual ~= expected
    and not (type(actual) == "table" and show(actual):gsub('"', "") == show(expected):gsub('"', ""))
  then
    error(("expected %s, got %s"):format(show(expected), show(actual)), 2)
  end
end

function check.fails(text, action, ...)
  local ok, message = pcall(action, ...)
  if ok or not tostring(message):find(text, 1, true) then
    error(("expected an error with %q, got %s"):format(text, ok and "none" or message), 2)
  end
end

local Counted = require("fixture").kit.Counted
local baseline

--- How many counted objects this case has that survive a collection.
function check.alive()
  check.collect()
  return Counted.alive - baseline
end

function check.case(name, body)
  check.collect()
  baseline = Counted.alive
  local ok, message = xpcall(body, debug.traceback)
  if ok and check.alive() ~= 0 then
    ok, message = false, check.alive() .. " objects are left"
  end
  print(ok and "ok" or ("FAILED %s: %s"):format(name, message))
end

require("fixture").kit.frozen()
collectgarbage("incremental", 1, 1000)
package.loaded.check = check
