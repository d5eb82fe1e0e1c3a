-- `Test`: the server, its rooms and its clients, which start when a test first asks for one.

local errors = require("tidewire.runtime.errors")
local handles = require("tidewire.testing.stage.handles")
local rpc = require("tidewire.testing.stage.rpc")
local suite = require("tidewire.testing.suite")

local ask = handles.ask
local Json = rawget(_G, "Json")

local Test = {}

---@type function?
local signIn
---@type function?
local answerHttp

local function expectRunning()
  if suite.isDeclaring() then
    errors.raise("each test has a server of its own, so do this in a test or in before_each")
  end
end

---@param options any
---@param names string[] The options that there are.
---@return table
local function checkOptions(options, names)
  expectRunning()
  if options == Test then
    errors.raise("call Test's functions with a dot")
  end
  options = options or {}
  errors.expect(options, "table", "the options")
  local known = " " .. table.concat(names, " ") .. " "
  for name in pairs(options) do
    if not known:find((" %s "):format(name), 1, true) then
      errors.raise(("there is no option %s; there are %s"):format(name, table.concat(names, ", ")))
    end
  end
  return options
end

---@param options? { Network?: string|table, Device?: string }
---@return tidewire.TestClient
function Test.Client(options)
  options = checkOptions(options, { "Network", "Device" })
  return (
    handles.client("tidewire.bare", { isBare = true, network = options.Network, device = options.Device }, {})
  )
end

---@param options? table
---@return tidewire.TestClient
function Test.Join(options)
  options = checkOptions(options, { "Room", "Kind", "Token", "Network", "Device" })
  local client = Test.Client({ Network = options.Network, Device = options.Device })
  local errorCode, reason = client:Join({ Room = options.Room, Kind = options.Kind, Token = options.Token })
  if errorCode ~= 0 then
    errors.raise("the client could not join: " .. reason)
  end
  return client
end

---@param options? table
---@return tidewire.TestClient
function Test.Play(options)
  options = checkOptions(options, { "Room", "Kind", "Token", "Network", "Device", "Host", "Headless" })
  local client, isJoining = handles.client("main", {
    isBare = false,
    isHeadless = options.Headless,
    network = options.Network,
    room = options.Room,
    kind = options.Kind,
    token = options.Token,
    device = options.Device,
  }, options.Host or {})
  rpc.waitUntil(function()
    return not isJoining or client.UID or client.Reason
  end, handles.TIMEOUT_SECONDS)
  return client
end

---@return string[] names
function Test.Rooms()
  expectRunning()
  return ask("roomNames")
end

---@param name? string
---@return table
function Test.Room(name)
  expectRunning()
  name = name or "main"
  errors.expect(name, "string", "the room's name")
  local address = ask("findRoom", name)
  if not address then
    errors.raise(("no room %q is open; there are: %s"):format(name, table.concat(Test.Rooms(), ", ")))
  end
  return handles.room(name, address)
end

---@param path string From the game's folder.
---@param options? { Seconds?: number }
---@return table
function Test.Replay(path, options)
  errors.expect(path, "string", "the recording's path")
  options = checkOptions(options, { "Seconds" })
  local room = ask("replay", path, errors.optional(options.Seconds, "number", "the seconds to play"))
  return handles.room(room.name, room.address)
end

---@param profile string|table
function Test.SetNetwork(profile)
  expectRunning()
  ask("setNetwork", profile)
end

---@param fn fun(attempt: table): table?
function Test.SetAuthenticate(fn)
  expectRunning()
  ask("useSignIn")
  signIn = fn
end

---@param time string|number As in "2030-01-06T23:59:50Z", or as `os.time` gives it.
function Test.SetTime(time)
  expectRunning()
  ask("setTime", time)
end

---@param fn fun(request: table): integer?, (string|table)?, table?
function Test.SetHttp(fn)
  expectRunning()
  errors.expect(fn, "function", "the function that answers requests")
  ask("useHttp")
  answerHttp = fn
end

---@param method string
---@param path string It may end with a query.
---@param options? { Headers?: table<string, string>, Body?: string|table }
---@return { Status: integer, Headers: table<string, string>, Body: string }
function Test.CallRoute(method, path, options)
  errors.expect(method, "string", "the method")
  errors.expect(path, "string", "the path")
  options = checkOptions(options, { "Headers", "Body" })
  local body = type(options.Body) == "table" and Json.Encode(options.Body) or options.Body or ""
  errors.expect(body, "string", "the body")
  local number = ask("callRoute", method, path, options.Headers or {}, body)
  local answer = rpc.waitUntil(function()
    return ask("routeAnswer", number)
  end, math.huge)
  local anyCase = {
    __index = function(headers, name)
      return rawget(headers, name:lower())
    end,
  }
  return { Status = answer.status, Headers = setmetatable(answer.headers, anyCase), Body = answer.body }
end

---@param secretName string
---@param text string
---@param options? { Scheme?: string, Hash?: string }
---@return string signature
function Test.SignHmac(secretName, text, options)
  errors.expect(secretName, "string", "the secret's name")
  errors.expect(text, "string", "the text")
  options = checkOptions(options, { "Scheme", "Hash" })
  return ask("signHmac", secretName, text, options.Scheme, options.Hash)
end

---@param text string
function Test.ExpectError(text)
  expectRunning()
  errors.expect(text, "string", "the error's text")
  ask("expectError", text, errors.caller() or "?")
end

---@param condition fun(): any
---@param seconds? number
---@return any
function Test.WaitUntil(condition, seconds)
  errors.expect(condition, "function", "the condition")
  seconds = errors.optional(seconds, "number", "the seconds to wait") or handles.TIMEOUT_SECONDS
  return rpc.waitUntil(condition, seconds)
    or errors.raise(("this did not come true within %s s"):format(seconds))
end

return {
  Test = Test,
  ---@param ticket integer
  ---@param attempt table
  signIn = function(ticket, attempt)
    ask("signedIn", ticket, signIn(attempt) or nil)
  end,
  ---@param number integer
  ---@param request table
  answerHttp = function(number, request)
    local status, body, headers = answerHttp(request)
    body = type(body) == "table" and Json.Encode(body) or body
    ask("httpAnswered", number, status, body or "", headers or {})
  end,
}
