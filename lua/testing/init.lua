-- Tests in busted's style. This part runs on any Lua, and needs no host; stage/ adds rooms and clients.

local spies = require("tidewire.testing.spy")
local suite = require("tidewire.testing.suite")

local testing = {
  -- Lua 5.4's libraries, for the project's own tests that run on older Luas.
  load = load,
  math = math,
  table = table,
  it = suite.globals.it,
  collect = suite.collect,
  run = suite.run,
  tools = {
    assert = require("tidewire.testing.assert"),
    match = require("tidewire.testing.match"),
    mock = spies.mock,
    spy = spies.spy,
    stub = spies.stub,
  },
}

---Gives `describe`, `it`, `assert` and the rest to a table of globals.
---@param env table
function testing.install(env)
  for _, group in ipairs({ suite.globals, testing.tools }) do
    for name, value in pairs(group) do
      env[name] = value
    end
  end
end

---Runs one of a file's tests, in a host that has no stage.
---@param declare function Runs the file.
---@param name string With the names of its blocks in front.
---@return string[] failures
function testing.runNamed(declare, name)
  for _, case in ipairs(suite.collect(declare)) do
    if case.name == name then
      return (suite.run(case))
    end
  end
  return { "there is no test " .. name }
end

return testing
