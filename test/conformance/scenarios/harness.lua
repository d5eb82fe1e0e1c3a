-- A scenario is a test that gives `T.play` a part for the server and one for each client. Each end runs its own part
-- in its own Lua state, against the public API, and prints what the test reads. The link takes 0.05 s each way.
-- The host provides `Disconnect()`, which ends a client's session.

local testing = require("testing")

testing.install(_G)

-- With these, a scenario has Lua 5.4's calls on any Lua.
local T = { math = testing.math, table = testing.table }
T.canWaitInPcall = _VERSION ~= "Lua 5.1" or rawget(_G, "jit") ~= nil

-- `fn` must be one line long, and raise its error at that line.
function T.raises(fn, text)
  local info = debug.getinfo(fn, "S")
  local place = info.short_src .. ":" .. info.lastlinedefined - 1 .. ": "
  local ok, problem = pcall(fn)
  assert.is_false(ok)
  assert.equal(place, problem:sub(1, #place))
  assert.matches(text, problem, 1, true)
end

-- So far this end has logged `count` lines with this text. Any line that no such call names fails the test.
function T.logged(text, count)
  print(("LOGGED %d %s"):format(count or 1, text))
end

-- "file:line" of the line above the call.
function T.lineAbove()
  local info = debug.getinfo(2, "Sl")
  return info.short_src .. ":" .. info.currentline - 1
end

function T.handle(id, handler, options)
  assert.is_true(DS.Network:RegisterMessage(id, T, function(_, ...)
    handler(...)
  end, options))
end

-- Sends a request for each number, and returns the list that their callbacks fill with "n:code".
function T.ask(id, ...)
  local results = {}
  for _, n in ipairs({ ... }) do
    Client.Network:SendMessage(id, { n = n }, function(errorCode)
      results[#results + 1] = n .. ":" .. errorCode
    end)
  end
  return results
end

-- Returns the list that pushes with this id fill with their `n`.
function T.listen(id)
  local heard = {}
  Client.Network:RegisterMessage(id, heard, function(self, message)
    self[#self + 1] = message.n
  end)
  return heard
end

-- A file's scenarios, as JSON.
function T.list(file)
  local rows = {}
  for _, case in
    ipairs(testing.collect(function()
      require(file)
    end))
  do
    function T.play(scenario)
      local row = '{ "name": %q, "clients": %d, "settings": %s }'
      rows[#rows + 1] = row:format(case.name, #scenario.clients, scenario.settings or "{}")
    end
    case.body()
  end
  return "[" .. table.concat(rows, ",") .. "]"
end

-- `part` is 0 for the server, or a client's number.
function T.run(file, name, part)
  local play
  function T.play(scenario)
    play = part == 0 and scenario.server or scenario.clients[part]
  end
  Async(function()
    local failures = testing.runNamed(function()
      require(file)
    end, name)
    if failures[1] then
      return print("FAIL " .. failures[1]:gsub("\n%s*", " | "))
    elseif part > 0 then
      -- Time for a connection, so that every host starts the clients alike.
      Wait(1)
    end
    -- The part runs outside the test's `xpcall`, in which Lua 5.1 cannot wait. An error is logged, and DONE is missing.
    play()
    print("DONE")
  end)
end

return T
