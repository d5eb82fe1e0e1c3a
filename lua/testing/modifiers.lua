-- Splits a name such as `is_not_nil` or `was_called_with` into its modifiers and the name of the assertion.

local NEGATES = { is = false, are = false, was = false, has = false, does = false, no = true, ["not"] = true }

---@param key any
---@param isNegated boolean Whether the modifiers earlier in the chain negate it.
---@param customNames table<string, any> Custom names, which may start with a modifier, as `has_key` does.
---@return string name Empty if the key has only modifiers.
---@return boolean isNegated
return function(key, isNegated, customNames)
  local name = tostring(key):lower()
  while true do
    local word, rest = name:match("^(%l*)_?(.*)")
    if NEGATES[word] == nil or customNames[name] then
      return name, isNegated
    end
    name, isNegated = rest, isNegated ~= NEGATES[word]
  end
end
