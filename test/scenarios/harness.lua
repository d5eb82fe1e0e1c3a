-- A scenario has a part for the server and one for each client. Each end runs its own part in its own
-- Lua state, against the public API, and prints what the test reads. The link takes 0.05 s each way.
-- The host provides `Disconnect()`, which ends a client's session.

local T = {}

local function show(value)
  if type(value) ~= "table" then
    return type(value) == "string" and ("%q"):format(value) or tostring(value)
  end
  local parts = {}
  for key, item in pairs(value) do
    parts[#parts + 1] = ("[%s]=%s"):format(show(key), show(item))
  end
  table.sort(parts)
  return "{" .. table.concat(parts, ", ") .. "}"
end

local function fail(text)
  print("FAIL " .. debug.traceback(text, 3):gsub("\n%s*", " | "))
end

function T.equal(actual, expected)
  if show(actual) ~= show(expected) then
    fail(("expected %s, got %s"):format(show(expected), show(actual)))
  end
end

-- `fn` must be one line long, and raise its error at that line.
function T.raises(fn, text)
  local info = debug.getinfo(fn, "S")
  local ok, problem = pcall(fn)
  local place = info.short_src .. ":" .. info.lastlinedefined - 1 .. ": "
  if ok or problem:sub(1, #place) ~= place or not problem:find(text, 1, true) then
    fail(("expected an error at %s with %q, got %s"):format(place, text, show(problem)))
  end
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
  T.equal(
    DS.Network:RegisterMessage(id, T, function(_, ...)
      handler(...)
    end, options),
    true
  )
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

-- `part` is 0 for the server, or a client's number.
function T.run(file, name, part)
  for _, scenario in ipairs(require(file)(T)) do
    if scenario[1] == name then
      Async(function()
        if part > 0 then
          -- Time for a connection, so that every host starts the clients alike.
          Wait(1)
        end
        (part == 0 and scenario.server or scenario.clients[part])()
        print("DONE")
      end)
    end
  end
end

return T
