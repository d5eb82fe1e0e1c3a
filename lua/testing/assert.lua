-- `assert` as luassert's users write it: Lua's own function, and chains such as `assert.is_not.same`.

local errors = require("tidewire.runtime.errors")
local checks = require("tidewire.testing.checks")
local dump = require("tidewire.std.dump")
local readModifiers = require("tidewire.testing.modifiers")
local custom = require("tidewire.testing.custom")
local spies = require("tidewire.testing.spy")

---@class tidewire.Chain
---@field isNegated boolean
---@field spy? tidewire.Spy
---@field array? table
---@field message? any

---The words that a longer name may continue after a dot, as in `was.called.at_least(1)`.
local CONTINUED = { called = true, returned = true, error = true }

local function ignore() end

---What is called with a colon. luassert's formatters and parameters only change how a failure is worded.
local METHODS = {
  register = custom.register,
  snapshot = spies.snapshot,
  add_formatter = ignore,
  remove_formatter = ignore,
  set_parameter = ignore,
  get_parameter = ignore,
}

---@param state tidewire.Chain
---@param name string
---@param check tidewire.Check
---@return any ...
local function apply(state, name, check, ...)
  local arguments = table.pack(...)
  if arguments.n < check.minArguments then
    errors.raise(("assert.%s needs more arguments than it was given"):format(name))
  end
  local maxArguments = check.maxArguments or check.minArguments
  local holds, explain, results = check.test(table.unpack(arguments, 1, math.min(maxArguments, arguments.n)))
  if holds == state.isNegated then
    local message = state.message or arguments[maxArguments + 1]
    errors.raise((message ~= nil and tostring(message) .. ": " or "") .. explain(state.isNegated))
  end
  results = results or arguments
  return table.unpack(results, 1, results.n)
end

---Behaves as Lua's own `assert`, with the test's file and line in front of the message.
---@return any ...
local function plainAssert(_, value, ...)
  if value then
    return value, ...
  end
  local message = ...
  if message == nil or type(message) == "string" then
    errors.raise(message or "assertion failed!")
  end
  error(message)
end

---@param state tidewire.Chain
---@param call? function
---@return table
local function chain(state, call)
  local function index(self, key)
    local name, isNegated = readModifiers(key, state.isNegated, custom.assertions)
    local nextState = { isNegated = isNegated, spy = state.spy, array = state.array, message = state.message }
    local customCheck = custom.assertions[name]
    local check = customCheck and customCheck(isNegated) or (state.spy and spies.checks or checks)[name]
    if name == "" then
      return chain(nextState)
    elseif METHODS[name] then
      return METHODS[name]
    elseif name == "array" then
      return function(array)
        nextState.array = array
        return chain(nextState)
      end
    elseif name == "message" then
      return function(message)
        nextState.message = message
        return chain(nextState)
      end
    elseif name == "spy" or name == "stub" then
      return function(spy, message)
        if not spies.spy.is_spy(spy) then
          errors.raise(("assert.%s needs a spy or a stub, not %s"):format(name, dump(spy)))
        end
        nextState.spy, nextState.message = spy, message or state.message
        return chain(nextState)
      end
    elseif not check and not CONTINUED[name] then
      errors.raise(("there is no assertion %s%s"):format(dump(key), state.spy and " for a spy" or ""))
    end
    local function run(...)
      -- With a colon, `assert:is_not_nil(nil)` would check `assert` itself, and pass.
      if rawequal((...), self) then
        errors.raise(("call %s with a dot"):format(key))
      elseif not check then
        errors.raise("there is no assertion " .. dump(key))
      elseif state.spy or state.array then
        return apply(nextState, name, check, state.spy or state.array, ...)
      end
      return apply(nextState, name, check, ...)
    end
    if not CONTINUED[name] then
      return run
    end
    return setmetatable({}, {
      __index = function(_, rest)
        return chain(nextState)[name .. "_" .. tostring(rest)]
      end,
      __call = function(_, ...)
        return run(...)
      end,
    })
  end
  return setmetatable({}, { __name = "assert", __index = index, __call = call })
end

return chain({ isNegated = false }, plainAssert)
