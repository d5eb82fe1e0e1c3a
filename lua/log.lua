local port = require("tidewire.port")

---@param level "info"|"warn"|"error"
---@return fun(...: any)
local function writer(level)
  return function(...)
    local parts = table.pack(...)
    for index = 1, parts.n do
      parts[index] = tostring(parts[index])
    end
    port.log(level, table.concat(parts, " "))
  end
end

local info = writer("info")

---@class tidewire.Log
---@overload fun(...: any)
local Log = { Warn = writer("warn"), Error = writer("error") }

return setmetatable(Log, {
  __call = function(_, ...)
    info(...)
  end,
})
