-- The definitions that `Predict` has made, on either end.

local errors = require("tidewire.runtime.errors")
local logError = require("tidewire.runtime.error_log")
local port = require("tidewire.runtime.port")
local tasks = require("tidewire.runtime.tasks")

---@class tidewire.Prediction: tidewire.Registration
---@field entityKind string
---@field input string
---@field rate? number
---@field sample? function
---@field step function

local CANNOT_WAIT =
  "and cannot do so in a Step or a Sample. Count the time down in the State, or use Async for an effect"

local registry = {}

local reportHere, xpcall = errors.reportHere, xpcall

---Calls one of the game's functions. An error is logged, and ends only this call.
---@param fn function
---@return any result
function registry.run(fn, ...)
  tasks.whyMainCannotWait = CANNOT_WAIT
  local ok, result = xpcall(fn, reportHere, ...)
  tasks.whyMainCannotWait = nil
  if ok then
    return result
  end
  logError(result)
end

---@param host table<string, function> The internal calls of declaration.ts.
---@return fun(kind: string, definition: table): tidewire.Prediction predict
---@return table<string, tidewire.Prediction> byKind
function registry.create(host)
  local byKind = {}

  ---@type tidewire.RegistrationKind
  local PREDICTION = {}

  function PREDICTION.start(prediction)
    local kind = prediction.entityKind
    if byKind[kind] then
      local text = "%s: the kind %s is predicted already, at %s, which is kept"
      port.log("warn", text:format(prediction.place, kind, byKind[kind].place))
      return false
    end
    byKind[kind] = prediction
    host.define(kind, prediction.input, prediction.rate)
    return true
  end

  function PREDICTION.stop(prediction)
    local kind = prediction.entityKind
    if byKind[kind] ~= prediction then
      return false
    end
    byKind[kind] = nil
    host.define(kind)
    return true
  end

  local function predict(kind, definition)
    errors.checkOutcome(host.check(definition.input, definition.rate) or 0)
    definition.kind, definition.entityKind = PREDICTION, kind
    definition.place = errors.caller() or errors.definition(definition.step)
    return definition
  end

  return predict, byKind
end

return registry
