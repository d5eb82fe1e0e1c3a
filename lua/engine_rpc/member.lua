---@param owner any
---@param name string
---@return any
local function index(owner, name)
  return owner[name]
end

---`owner[name]`, or nil where that raises: a strict `_G` does for a name that it lacks, and an engine for
---an object that it has destroyed.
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
