-- Runs one scenario on stock Lua, with an engine's four RPCs played by a queue.
-- Arguments: the server's build, the client's build, the scenarios' folder, a file, a name, the clients' count.

local serverFolder, clientFolder, scenarios, file, name, clients = ...

local FRAME_MS, DELAY_MS, LONGEST_MS = 10, 50, 90000

-- Lua 5.1 has other calls for these two.
local unpack, setfenv = rawget(table, "unpack") or rawget(_G, "unpack"), rawget(_G, "setfenv")

local now, inTransit = 0, {}
local frames = {}

local function later(fn, ...)
  local due = inTransit[now + DELAY_MS] or {}
  inTransit[now + DELAY_MS], due[#due + 1] = due, { n = select("#", ...) + 1, fn, ... }
end

-- A Lua state of its own, as far as a script can tell.
local function newEnd(part, folder)
  local env, loaded = {}, {}
  for key, value in pairs(_G) do
    env[key] = value
  end
  env._G = env
  function env.print(text)
    print(part .. " " .. text)
  end
  function env.require(module)
    local source = io.open(folder .. "/" .. module .. ".lua")
      or assert(io.open(scenarios .. "/" .. module .. ".lua"))
    local function read()
      return source:read(65536)
    end
    if not loaded[module] then
      local chunk = assert(load(read, "@" .. module .. ".lua", "t", env))
      loaded[module] = (setfenv and setfenv(chunk, env) or chunk)(module)
    end
    source:close()
    return loaded[module]
  end
  local Tidewire = env.require("Tidewire")
  Tidewire[part == 0 and "StartDS" or "StartClient"]({
    Log = function(_, text)
      env.print("LOG " .. text:gsub("\n", " "))
    end,
  })
  frames[#frames + 1] = Tidewire.Tick
  return env
end

local server = newEnd(0, serverFolder)
server.require("harness").run(file, name, 0)

for part = 1, tonumber(clients) do
  local client = newEnd(part, clientFolder)
  local near = setmetatable({}, { __index = client.require("RPCComponent") })
  local far = setmetatable({}, { __index = server.require("RPCComponent") })
  function near:C2S_ReqMessageWithBytes(...)
    later(far.C2S_ReqMessageWithBytes_Lua, far, ...)
  end
  function far:S2C_RspMessageWithBytes(...)
    later(near.S2C_RspMessageWithBytes_Lua, near, ...)
  end
  function far:S2C_NtfMessageWithBytes(id, unreliable, bytes)
    later(
      unreliable and near.S2C_NtfMessageWithBytes_UnReliable_Lua or near.S2C_NtfMessageWithBytes_Lua,
      near,
      id,
      bytes
    )
  end
  function client.Disconnect()
    near:ReceiveEndPlay()
    later(function()
      far.S2C_RspMessageWithBytes = function() end
      far:ReceiveEndPlay()
    end)
  end
  far:ReceiveBeginPlay()
  near:ReceiveBeginPlay()
  far.UID = 100 + part
  client.require("harness").run(file, name, part)
end

while now <= LONGEST_MS do
  for _, tick in ipairs(frames) do
    tick(now + 123456789)
  end
  for _, call in ipairs(inTransit[now] or {}) do
    call[1](unpack(call, 2, call.n))
  end
  now = now + FRAME_MS
end
