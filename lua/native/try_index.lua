---@param owner any
---@param name string
---@return any
local function index(owner, name)
  return owner[name]
end

---`owner[name]`, or nil if that raises an error. A strict `_G` raises one for a name that it lacks, and an engine
---for an object that it has destroyed.
---@param owner any
---@param name string
---@return any
return function(owner, name)
  local ok, value = pcall(index, owner, name)
  if ok then
    return value
  end
  return nil
end
