local late = require("tidewire.runtime.late")
local port = require("tidewire.runtime.port")

local dump = late.call(function()
  return require("tidewire.std.dump")
end)

---@param level "info"|"warn"|"error"
---@return fun(...: any)
local function writer(level)
  return function(...)
    local parts = table.pack(...)
    for index = 1, parts.n do
      local part = parts[index]
      parts[index] = type(part) == "string" and utf8.len(part) and part or dump(part)
    end
    port.log(level, table.concat(parts, " "))
  end
end

local info = writer("info")

---@class tidewire.Log
---@overload fun(...: any)
local Log = { Warn = writer("warn"), Error = writer("error"), Dump = dump }

return setmetatable(Log, {
  __call = function(_, ...)
    info(...)
  end,
})
