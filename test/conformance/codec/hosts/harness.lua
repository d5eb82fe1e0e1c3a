-- Runs a chunk of Lua, and returns its results as a line of JSON.

local HEX = {}
for code = 0, 255 do
  HEX[string.char(code)] = ("%02x"):format(code)
end

local function dump(value)
  local kind = math.type(value) or type(value)
  if kind == "table" then
    local entries = {}
    for key, item in next, value do
      entries[#entries + 1] = "[" .. dump(key) .. "," .. dump(item) .. "]"
    end
    return '{"table":[' .. table.concat(entries, ",") .. "]}"
  elseif kind == "float" or kind == "string" then
    local bytes = kind == "float" and string.pack("<d", value) or value
    return ('{"%s":"%s"}'):format(kind, (bytes:gsub(".", HEX)))
  end
  return (kind == "boolean" and '{"%s":%s}' or '{"%s":"%s"}'):format(kind, tostring(value))
end

return function(code, host)
  local ok, value, fault = pcall(function()
    return assert(load(code, "=test", "t", setmetatable({ host = host }, { __index = _G })))()
  end)
  return "[" .. dump(value) .. "," .. dump(fault) .. "," .. tostring(ok) .. "]"
end
