-- HTTP requests to other servers, and routes into a service.

local errors = require("tidewire.runtime.errors")
local Json = require("tidewire.std.json")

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

  return http
end
