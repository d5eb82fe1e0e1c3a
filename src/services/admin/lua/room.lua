-- `DS.Admin:RegisterCommand`.

local errors = require("tidewire.runtime.errors")
local logError = require("tidewire.runtime.error_log")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.Command: tidewire.Registration
---@field name string
---@field json string Its description and parameters as text, so that a reload notices an edit of them.
---@field scope any
---@field method function

---@param host table<string, function> The internal calls of declaration.ts.
---@return table
return function(host)
  ---@type table<string, tidewire.Command>
  local commands = {}
  local isListening = false

  ---@param run integer
  ---@param name string
  ---@param arguments table
  ---@param operator string
  local function perform(run, name, arguments, operator)
    local command = commands[name]
    local ok, text, problem = xpcall(command.method, errors.reportHere, command.scope, arguments, operator)
    if not ok then
      host.finish(run, nil, text:match("[^\n]*"))
      logError(text)
    elseif not text and problem ~= nil then
      host.finish(run, nil, tostring(problem))
    else
      host.finish(run, text ~= nil and tostring(text) or nil)
    end
  end

  local function onCommand(...)
    host.listen(onCommand)
    tasks.start(perform, ...)
  end

  ---@type tidewire.RegistrationKind
  local COMMAND = {}

  function COMMAND.start(command)
    if commands[command.name] then
      errors.raise(("this room has a command named %s already"):format(command.name))
    elseif not isListening then
      isListening = true
      host.listen(onCommand)
    end
    commands[command.name] = command
    host.addCommand(command.json)
  end

  function COMMAND.stop(command)
    local isRegistered = rawequal(commands[command.name], command)
    if isRegistered then
      commands[command.name] = nil
      host.removeCommand(command.name)
    end
    return isRegistered
  end

  local admin = {}

  ---@param name string
  ---@param options table
  ---@param scope any
  ---@param method function
  ---@return tidewire.Command
  function admin.registerCommand(name, options, scope, method)
    return {
      kind = COMMAND,
      name = name,
      json = host.checkCommand(name, options),
      scope = scope,
      method = method,
    }
  end

  return admin
end
