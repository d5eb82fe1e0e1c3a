-- A room and a client, as a test holds them.

local errors = require("tidewire.runtime.errors")
local dump = require("tidewire.std.dump")
local rpc = require("tidewire.testing.stage.rpc")

---src/testing/testRun.ts is the other side.
---@class tidewire.TestPort: tidewire.RpcPort
---@field loadTest fun(path: string): function?
---@field messageIds fun(): integer[]
---@field declared fun(tests: table[])
---@field finished fun(failures: string[], isPending?: boolean)
---@field expectError fun(text: string, place: string)
---@field useSignIn fun()
---@field signedIn fun(ticket: integer, identity?: table)
---@field setTime fun(time: any)
---@field useHttp fun()
---@field httpAnswered fun(number: integer, status?: integer, body: string, headers: table)
---@field callRoute fun(method: string, target: string, headers: table, body: string): integer
---@field routeAnswer fun(number: integer): { status: integer, headers: table, body: string }?
---@field signHmac fun(secretName: string, text: string, scheme?: string, hash?: string): string
---@field replay fun(path: string, seconds?: number): { name: string, address: integer }
---@field findRoom fun(name: string): integer?
---@field roomNames fun(): string[]
---@field addClient fun(options: table): integer
---@field startClient fun(address: integer, entry: string): boolean Whether it has begun to join.
---@field seatOf fun(address: integer): { UID?: integer, Room?: string, Away: boolean, Reason?: string }
---@field setNetwork fun(profile: any, address?: integer)
---@field setCut fun(address: integer, isCut: boolean, seconds?: number)
---@field stall fun(address: integer, seconds: number)

local handles = { TIMEOUT_SECONDS = 60 }

---Calls the port, with its errors at the test's line.
---@param name string
---@return any
function handles.ask(name, ...)
  local ok, result = pcall(rpc.port[name], ...)
  if not ok then
    rpc.rethrow(result)
  end
  return result
end

---@param handle table
---@param name any
---@param method? function
---@return function? checked
local function methodOf(handle, name, method)
  return method
    and function(self, ...)
      if self ~= handle then
        errors.raise(("call %s with a colon"):format(name))
      end
      return method(self, ...)
    end
end

---@class tidewire.Inside
---@field package address integer
local Inside = {}

---@param name string
---@return any copy
function Inside:Get(name)
  errors.expect(name, "string", "the variable's name")
  return rpc.call(self.address, "get", name)
end

---@param fn function
---@return any ...
function Inside:Run(fn, ...)
  errors.expect(fn, "function", "what Run runs")
  local getupvalue = rpc.port.openDebug().getupvalue
  for index = 1, 2 do
    local name = getupvalue(fn, index)
    if name and name ~= "_ENV" then
      local text =
        "this function runs in another Lua state, which lacks the test's local %s; pass that after it"
      errors.raise(text:format(name))
    end
  end
  return rpc.call(self.address, "run", string.dump(fn), ...)
end

local ROOM = { __name = "Room" }

function ROOM.__index(room, key)
  return methodOf(room, key, Inside[key])
end

---@param name string
---@param address integer
---@return table
function handles.room(name, address)
  return setmetatable({ Name = name, address = address }, ROOM)
end

---@class tidewire.TestClient: tidewire.Inside
---@field package pushes table<integer, { [integer]: any, read: integer }>
local TestClient = { Get = Inside.Get, Run = Inside.Run }

local CLIENT = { __name = "Client" }

local SEAT_FIELDS = { uid = "UID", room = "Room", away = "Away", reason = "Reason" }

function CLIENT.__index(client, key)
  local field = SEAT_FIELDS[tostring(key):lower()]
  if field and field == key then
    return handles.ask("seatOf", client.address)[key]
  elseif field then
    -- As nil, it would pass for a client that is in no room.
    errors.raise(("a client has no %s; write %s"):format(key, field))
  end
  return methodOf(client, key, TestClient[key])
end

for method, service in pairs({ Send = "send", Request = "request", Leave = "leave", GetEntities = "entities" }) do
  TestClient[method] = function(self, ...)
    return rpc.call(self.address, service, ...)
  end
end

for _, method in ipairs({ "Join", "SignIn", "LinkAccount", "SignOut" }) do
  ---@param options? table
  ---@return integer errorCode
  ---@return string? reason
  TestClient[method] = function(self, options)
    local outcome
    rpc.call(self.address, "begin", method, options, function(...)
      outcome = { ... }
    end)
    rpc.waitUntil(function()
      return outcome
    end, math.huge)
    return outcome[1], outcome[2]
  end
end

---@param client tidewire.TestClient
---@param id any
---@return { [integer]: any, read: integer }
local function pushesOf(client, id)
  return client.pushes[id] or errors.raise(("the protocol has no message with the id %s"):format(dump(id)))
end

---@param id integer
---@return any[] messages
function TestClient:Received(id)
  local pushes = pushesOf(self, id)
  return table.move(pushes, 1, #pushes, 1, {})
end

---@param id integer
---@param accepts? (fun(message: any): any)|number
---@param seconds? number
---@return any message
function TestClient:Await(id, accepts, seconds)
  if type(accepts) == "number" then
    accepts, seconds = nil, accepts
  end
  errors.optional(accepts, "function", "what accepts the push")
  seconds = errors.optional(seconds, "number", "the seconds to wait") or handles.TIMEOUT_SECONDS
  local pushes = pushesOf(self, id)
  local readBefore = pushes.read
  local message = rpc.waitUntil(function()
    while pushes.read < #pushes do
      pushes.read = pushes.read + 1
      if not accepts or accepts(pushes[pushes.read]) then
        return pushes[pushes.read]
      end
    end
  end, seconds)
  if message == nil then
    local name = rawget(_G, "MessageName")[id] or id
    local last = #pushes > readBefore and "; the last that came was " .. dump(pushes[#pushes]) or ""
    errors.raise(("no %s%s came within %s s%s"):format(accepts and "such " or "", name, seconds, last))
  end
  return message
end

---@param seconds? number
function TestClient:Cut(seconds)
  handles.ask("setCut", self.address, true, errors.optional(seconds, "number", "the cut's length"))
end

function TestClient:Restore()
  handles.ask("setCut", self.address, false)
end

---@param seconds number
function TestClient:Stall(seconds)
  errors.expect(seconds, "number", "the stall's length")
  handles.ask("stall", self.address, seconds)
end

---@param profile string|table
function TestClient:SetNetwork(profile)
  handles.ask("setNetwork", profile, self.address)
end

---Starts a client.
---@param entry string
---@param options table For the host.
---@param replacements table For its host objects.
---@return tidewire.TestClient
---@return boolean isJoining
function handles.client(entry, options, replacements)
  local address, ids, pushes = handles.ask("addClient", options), handles.ask("messageIds"), {}
  local client = setmetatable({ address = address, pushes = pushes }, CLIENT)
  for _, id in ipairs(ids) do
    pushes[id] = { read = 0 }
  end
  rpc.call(address, "prepare", ids, function(id, message)
    table.insert(pushes[id], message)
  end, replacements)
  return client, handles.ask("startClient", address, entry)
end

return handles
