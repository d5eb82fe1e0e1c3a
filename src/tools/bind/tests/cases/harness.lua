-- Gives the cases `check`, and runs the collector as hard as it goes.

local LIBRARY = debug.getinfo(1, "S").source:match("^@(.*)harness.lua$")
  .. "../../../../../dist/runtime/testing.lua"
local assert = loadfile(LIBRARY)("tidewire.testing").tools.assert

local check = {}

function check.collect()
  for _ = 1, 4 do
    collectgarbage()
  end
end

function check.equal(actual, expected)
  return assert.same(expected, actual)
end

function check.fails(text, action, ...)
  local ok, message = pcall(action, ...)
  if ok then
    error(("expected an error with %q, got none"):format(text), 2)
  end
  return assert.matches(text, tostring(message), 1, true)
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
