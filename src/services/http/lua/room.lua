-- HTTP requests to other servers, and routes into a service.

local errors = require("tidewire.runtime.errors")
local handles = require("tidewire.runtime.handles")
local onClose = require("tidewire.runtime.on_close")
local Json = require("tidewire.std.json")

---@class tidewire.Route: tidewire.Registration
---@field httpMethod string
---@field path string
---@field scope any
---@field method function

---The host gives the names of headers in lower case, and senders' manuals write them with capitals.
local ANY_CASE = {
  __index = function(headers, name)
    return type(name) == "string" and rawget(headers, name:lower()) or nil
  end,
}

---@param headers any
---@param label string
---@return table<string, string> copy With names in lower case.
local function checkHeaders(headers, label)
  errors.expect(headers, "table", label)
  local copy = {}
  for name, value in pairs(headers) do
    errors.expect(name, "string", "each name in " .. label)
    if type(value) ~= "number" then
      errors.expect(value, "string", "the header " .. name)
    end
    copy[name:lower()] = tostring(value)
  end
  return copy
end

---@param body any
---@param label string
---@return string|table
local function checkBody(body, label)
  if type(body) ~= "string" and type(body) ~= "table" then
    errors.raise(("%s must be a string, or a table to send as JSON, not %s"):format(label, type(body)))
  end
  return body
end

---@param body? string|table
---@param headers table<string, string> Gets the type of a body that is JSON.
---@return string?
local function encodeBody(body, headers)
  if type(body) ~= "table" then
    return body
  end
  headers["content-type"] = headers["content-type"] or "application/json"
  return Json.Encode(body)
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  local http = { checkHeaders = checkHeaders, checkBody = checkBody }

  ---@param url string
  ---@param options? { method?: string, headers?: table<string, string>, body?: string|table }
  ---@return table? response
  ---@return string? problem
  function http.request(_, url, options)
    options = options or {}
    local headers = options.headers or {}
    local body = encodeBody(options.body, headers)
    local response, problem = host.send(url, options.method, headers, body)
    if not response then
      return nil, problem
    end
    return {
      Status = response.status,
      Headers = setmetatable(response.headers, ANY_CASE),
      Body = response.body,
    }
  end

  ---@type table<string, tidewire.Route>
  local routes = {}

  ---@param number integer
  ---@param status any
  ---@param body any
  ---@param headers any
  local function answer(number, status, body, headers)
    errors.optional(status, "number", "its first result, the status,")
    headers = checkHeaders(headers or {}, "its headers")
    host.answer(number, status, headers, encodeBody(body and checkBody(body, "its body"), headers))
  end

  local onRequest = handles.keep(function(number, request)
    local route = routes[request.Method .. " " .. request.Path]
    -- This does nothing once the request has its answer.
    local _ <close> = onClose(function()
      host.fail(number)
    end)
    setmetatable(request.Headers, ANY_CASE)
    local status, body, headers = route.method(route.scope, request)
    local ok, problem = pcall(answer, number, status, body, headers)
    -- The method has returned, so the error has no line of the game's yet.
    if not ok then
      local text = "%s: the route %s has given a wrong answer: %s"
      error(text:format(errors.definition(route.method), route.path, (problem:gsub("^[^:]*:%d+: ", ""))), 0)
    end
  end)

  ---@type tidewire.RegistrationKind
  local ROUTE = {
    start = function(route)
      host.addRoute(route.httpMethod, route.path, onRequest)
      routes[route.httpMethod .. " " .. route.path] = route
    end,
    stop = function(route)
      local key = route.httpMethod .. " " .. route.path
      if not rawequal(routes[key], route) then
        return false
      end
      routes[key] = nil
      host.removeRoute(route.httpMethod, route.path)
      return true
    end,
  }

  ---@param httpMethod string
  ---@param path string
  ---@param scope any
  ---@param method function
  ---@return tidewire.Route
  function http.registerRoute(httpMethod, path, scope, method)
    -- A reload's dry run comes here too, and so refuses an edit that has a wrong path.
    host.checkRoute(httpMethod, path)
    return { kind = ROUTE, httpMethod = httpMethod, path = path, scope = scope, method = method }
  end

  return http
end
