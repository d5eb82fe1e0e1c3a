-- Runs one case against builds of the library, and prints "passed".
-- Arguments: the folder of builds, a file in cases/, and the case's name.

local builds, file, wanted = ...

local LIBRARY = arg[0]:gsub("harness.lua$", "../../../dist/runtime/testing.lua")
local testing = assert(loadfile(LIBRARY, "t"))("tidewire.testing")

local math = testing.math

local T =
  { ASK = 1, ANSWER = 2, NEWS = 3, RAW = 4, builds = builds, load = testing.load, table = testing.table }

local ticks, logs, now = {}, {}, 0

-- LuaJIT counts its compiled code as memory, and calls no hook in that code.
function T.stopJit()
  if jit then
    jit.off()
    jit.flush()
  end
end

function T.equal(actual, expected)
  return testing.tools.assert.exactly(expected, actual)
end

function T.raises(text, fn, ...)
  local ok, problem = pcall(fn, ...)
  assert(not ok and problem:find(text, 1, true), problem)
end

-- Takes the lines with this text out of the log. Any that is left at the end fails the case.
function T.logged(text, count)
  local before = #logs
  for index = #logs, 1, -1 do
    if logs[index]:find(text, 1, true) then
      table.remove(logs, index)
    end
  end
  if before - #logs ~= (count or 1) then
    error(("%d lines had %q; the others: %s"):format(before - #logs, text, table.concat(logs, "\n")), 2)
  end
end

function T.loadFile(path, env)
  local source = assert(io.open(path, "rb"))
  local text = source:read("*a")
  source:close()
  return assert(T.load(text, "@" .. path, "t", env))
end

-- The globals of a Lua state of its own, as far as a script can tell.
function T.state(build)
  local env, loaded = {}, {}
  for key, value in pairs(_G) do
    env[key] = value
  end
  env._G, env.package = env, { loaded = loaded }
  function env.print(text)
    logs[#logs + 1] = text
  end
  function env.require(name)
    local path = ("%s/%s/%s.lua"):format(builds, build or "default", name:gsub("%.", "/"))
    loaded[name] = loaded[name] or T.loadFile(path, env)(name)
    return loaded[name]
  end
  return env
end

-- Starts "DS", "Client" or both, and has `T.tick` drive them.
function T.start(env, ...)
  local Tidewire = env.require("Tidewire")
  for _, side in ipairs({ ... }) do
    Tidewire["Start" .. side]()
  end
  ticks[#ticks + 1] = Tidewire.Tick
  Tidewire.Tick(now)
  return env
end

function T.tick(frames, frameMs)
  for _ = 1, frames or 1 do
    now = now + (frameMs or 10)
    for index = 1, #ticks do
      ticks[index](now)
    end
  end
end

function T.wait(seconds)
  T.tick(math.ceil(seconds * 10), 100)
end

function T.component(env)
  return setmetatable({}, { __index = env.require("RPCComponent") })
end

local function expectInt32(...)
  for index = 1, select("#", ...) do
    local value = select(index, ...)
    assert(
      math.type(value) == "integer" and value >= -2 ^ 31 and value < 2 ^ 31,
      "not an int32: " .. tostring(value)
    )
  end
end

-- Gives two components their RPCs, which deliver inside the call and take only what the contract allows.
function T.wire(near, far)
  function near:C2S_ReqMessageWithBytes(id, replyId, bytes)
    expectInt32(id, replyId)
    far:C2S_ReqMessageWithBytes_Lua(id, replyId, bytes ~= "" and bytes or nil)
  end
  function far:S2C_RspMessageWithBytes(id, replyId, errorCode, bytes)
    expectInt32(id, replyId, errorCode)
    near:S2C_RspMessageWithBytes_Lua(id, replyId, errorCode, bytes ~= "" and bytes or nil)
  end
  function far:S2C_NtfMessageWithBytes(id, unreliable, bytes)
    expectInt32(id)
    assert(type(unreliable) == "boolean")
    local method = unreliable and "S2C_NtfMessageWithBytes_UnReliable_Lua" or "S2C_NtfMessageWithBytes_Lua"
    near[method](near, id, bytes ~= "" and bytes or nil)
  end
end

-- Adds a player, by default in a state of its own. Returns its state, and its component on either end.
function T.join(server, uid, client)
  client = client or T.start(T.state(), "Client")
  local near, far = T.component(client), T.component(server)
  T.wire(near, far)
  far:ReceiveBeginPlay()
  near:ReceiveBeginPlay()
  far.UID = uid
  return client, near, far
end

function T.handle(server, handler, options)
  server.DS.Network:RegisterMessage(T.ASK, T, function(_, ...)
    handler(...)
  end, options)
end

-- A DS that answers each request with the player's UID.
function T.server(build)
  local server = T.start(T.state(build), "DS")
  T.handle(server, function(uid, _, reply)
    reply(0, T.ANSWER, { n = uid })
  end)
  return server
end

-- Returns the list that the callbacks fill with each reply's `n`, or with the error code if there is no body.
function T.ask(client, count)
  local results = {}
  for n = 1, count or 1 do
    client.Client.Network:SendMessage(T.ASK, { n = n }, function(errorCode, reply)
      results[#results + 1] = reply and reply.n or errorCode
    end)
  end
  return results
end

function T.listen(client)
  local heard = {}
  client.Client.Network:RegisterMessage(T.NEWS, heard, function(_, message)
    heard[#heard + 1] = message.n
  end)
  return heard
end

-- A component for the DS that only writes down what it is asked to send.
function T.recorder(uid)
  local sent = {}
  local function record(_, ...)
    sent[#sent + 1] = { ... }
  end
  return { UID = uid, S2C_RspMessageWithBytes = record, S2C_NtfMessageWithBytes = record }, sent
end

T.TIMEOUT, T.CANCELLED, T.BAD_MESSAGE, T.TOO_LARGE = -1001, -1002, -1004, -1006
T.DISCONNECTED, T.QUEUE_FULL, T.BAD_REPLY = -1007, -1008, -1009

local failures = testing.runNamed(function()
  assert(loadfile(file))(T, testing.it)
end, wanted)
print(failures[1] or logs[1] and "logged: " .. table.concat(logs, "\n") or "passed")
