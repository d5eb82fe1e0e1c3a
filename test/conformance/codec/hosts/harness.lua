-- Runs a chunk of Lua, and returns its results as a line of JSON.

local HEX = {}
for code = 0, 255 do
  HEX[string.char(code)] = ("%02x"):format(code)
end

local mathType, setfenv = rawget(math, "type"), rawget(_G, "setfenv")

-- A 64-bit integer in this Lua's form.
local function long(digits)
  if not mathType then
    return math.abs(tonumber(digits)) < 2 ^ 53 and tonumber(digits) or digits
  end
  local value = 0
  for digit in digits:gmatch("%d") do
    value = value * 10 + tonumber(digit)
  end
  return digits:find("^-") and -value or value
end

local NAN = mathType and string.unpack(">d", "\127\248\0\0\0\0\0\0") or 0 / 0

local function dump(value)
  local kind = mathType and mathType(value) or type(value)
  if kind == "table" then
    local entries = {}
    for key, item in next, value do
      entries[#entries + 1] = "[" .. dump(key) .. "," .. dump(item) .. "]"
    end
    return '{"table":[' .. table.concat(entries, ",") .. "]}"
  elseif kind == "number" then
    return ('{"number":"%.17g"}'):format(value)
  elseif kind == "float" or kind == "string" then
    local bytes = kind == "float" and string.pack("<d", value) or value
    return ('{"%s":"%s"}'):format(kind, (bytes:gsub(".", HEX)))
  end
  return (kind == "boolean" and '{"%s":%s}' or '{"%s":"%s"}'):format(kind, tostring(value))
end

return function(code, host)
  local ok, value, fault = pcall(function()
    local env = setmetatable({ host = host, long = long, NAN = NAN }, { __index = _G })
    if setfenv then
      return setfenv(assert(rawget(_G, "loadstring")(code, "=test")), env)()
    end
    return assert(load(code, "=test", "t", env))()
  end)
  return "[" .. dump(value) .. "," .. dump(fault) .. "," .. tostring(ok) .. "]"
end
