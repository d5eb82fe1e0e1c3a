-- A suite's own assertions and matchers, as luassert's `assert:register` takes them, and `say` for their messages.

local errors = require("tidewire.runtime.errors")
local dump = require("tidewire.std.dump")

---@type table<string, string>
local texts = {}

local custom = {
  ---@type table<string, fun(isNegated: boolean): tidewire.Check>
  assertions = {},
  ---@type table<string, fun(given: table, value: any): boolean>
  matchers = {},
  say = {},
}

---There is only one language here.
function custom.say.set_namespace() end

---@param key string
---@param text string With a `%s` for each argument of the assertion.
function custom.say.set(_, key, text)
  errors.expect(text, "string", "the message")
  texts[key] = text
end

---@param text string
---@param arguments table
---@return string
local function formatMessage(text, arguments)
  local index = 0
  return (
    text:gsub("%%([s%%])", function(letter)
      if letter == "s" then
        index = index + 1
        return dump(arguments[index])
      end
      return letter
    end)
  )
end

---@param name string
---@param callback function
---@param positive? string
---@param negative? string
local function addAssertion(name, callback, positive, negative)
  custom.assertions[name] = function(isNegated)
    local function test(...)
      local state, arguments = { mod = not isNegated }, table.pack(...)
      return callback(state, arguments) and true or false,
        function()
          local text = texts[isNegated and negative or not isNegated and positive]
          return state.failure_message
            or text and formatMessage(text, arguments)
            or ("expected %s%s to hold"):format(name, isNegated and " not" or "")
        end
    end
    return { minArguments = 0, maxArguments = math.maxinteger - 1, test = test }
  end
end

---@param kind "assertion"|"matcher"
---@param name string
---@param callback function
---@param positive? string The key of the failure's message in `say`.
---@param negative? string The same, for the negated assertion.
function custom.register(_, kind, name, callback, positive, negative)
  if kind ~= "assertion" and kind ~= "matcher" then
    errors.raise('write assert:register("assertion", ...) or assert:register("matcher", ...)')
  end
  errors.expect(name, "string", "the name")
  errors.expect(callback, "function", "what is registered")
  if kind == "assertion" then
    return addAssertion(name:lower(), callback, positive, negative)
  end
  custom.matchers[name:lower()] = function(given, value)
    return callback({ mod = true }, given)(value) and true or false
  end
end

return custom
