-- What a test can do inside any room or client: read a variable, and run a function.

local errors = require("tidewire.runtime.errors")
local findLocal = require("tidewire.testing.stage.locals")
local rpc = require("tidewire.testing.stage.rpc")
local tools = require("tidewire.testing").tools

---@param port tidewire.RpcPort
return function(port)
  rpc.port = port
  local debug = port.openDebug()

  local function get(name)
    local value = rawget(_G, name)
    if value ~= nil then
      return value, true
    end
    local variable = findLocal(debug, name)
    return variable and variable.get(), variable ~= nil
  end

  local env = setmetatable({}, {
    __index = function(_, name)
      local value, exists = get(name)
      if name == "assert" or not exists then
        return tools[name]
      end
      return value
    end,
    __newindex = function(_, name, value)
      local variable = rawget(_G, name) == nil and findLocal(debug, name)
      if variable then
        variable.set(value)
      else
        _G[name] = value
      end
    end,
  })

  function rpc.services.get(name)
    local value, exists = get(name)
    if not exists then
      errors.raise(("the script has no global %s, and none of its functions uses such a local"):format(name))
    end
    return value
  end

  function rpc.services.run(code, ...)
    local fn = port.loadDump(code)
    debug.setupvalue(fn, 1, env)
    return fn(...)
  end
end
