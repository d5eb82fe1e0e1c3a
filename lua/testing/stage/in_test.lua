-- The entry of a test's own Lua: a room that nobody joins, and where the game's `main.lua` does not run.

local api = require("tidewire.testing.stage.api")
local errors = require("tidewire.runtime.errors")
local host = require("tidewire.testing.stage.host")
local rpc = require("tidewire.testing.stage.rpc")
local custom = require("tidewire.testing.custom")
local testing = require("tidewire.testing")

local Async = rawget(_G, "Async")

---Lets `require` find the helpers beside the tests, after the game's own modules, and busted's and luassert's modules.
---@param port tidewire.TestPort
local function addModules(port)
  table.insert(package.searchers, function(name)
    local path = name:gsub("[./]+", "/"):gsub("^/", "")
    for _, form in ipairs({ "test/%s.lua", "spec/%s.lua", "%s.lua", "test/%s/init.lua", "spec/%s/init.lua" }) do
      local chunk = port.loadTest(form:format(path))
      if chunk then
        return chunk
      end
    end
    if name == "say" then
      return function()
        return custom.say
      end
    end
    return ("no file 'test/%s.lua'"):format(path)
  end)
  for name, tool in pairs(testing.tools) do
    package.loaded[name == "assert" and "luassert" or "luassert." .. name] = tool
  end
  package.loaded["luassert.assert"], package.loaded.busted = testing.tools.assert, {}
  testing.install(package.loaded.busted)
  -- A spec calls this so that it can also be run as a script.
  package.loaded["busted.runner"] = function() end
end

---@param port tidewire.TestPort
---@return table functions What the host calls.
return function(port)
  rpc.port = port
  local freezeHost = host.offer()
  ---@type thread
  local thread

  ---@param path string
  ---@param case? tidewire.Case The test to run. Without it the tests are only listed.
  ---@return string[] failures
  ---@return boolean? isPending
  local function play(path, case)
    local ok, chunk = pcall(port.loadTest, path)
    if not ok then
      return { (chunk:gsub("^tidewire:%d+: ", "")) }
    end
    if case then
      return testing.run(case, chunk, freezeHost)
    end
    local isCollected, cases = pcall(testing.collect, chunk)
    if not isCollected then
      return { cases }
    end
    local tests = {}
    for index, found in ipairs(cases) do
      tests[index] =
        { name = found.name, place = found.place, address = found.address, isPending = not found.body }
    end
    port.declared(tests)
    return {}
  end

  return {
    receive = rpc.receive,
    signIn = function(...)
      Async(api.signIn, ...)
    end,
    answerHttp = function(...)
      Async(api.answerHttp, ...)
    end,
    start = function(path, case)
      addModules(port)
      testing.install(_G)
      _G.Test = api.Test
      Async(function()
        thread = coroutine.running()
        local ok, result, isPending = xpcall(play, errors.reportHere, path, case)
        port.finished(ok and result or { result }, isPending)
      end)
    end,
    ---@param problem string
    ---@return string report
    describeLocation = function(problem)
      return errors.report(thread, problem)
    end,
  }
end
