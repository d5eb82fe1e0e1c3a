local errors = require("tidewire.runtime.errors")

---@param value any
return function(value)
  if type(value) ~= "table" and type(value) ~= "userdata" then
    errors.raise("Attach takes a component, not " .. type(value) .. "; call it as Network:Attach(component)")
  end
end
