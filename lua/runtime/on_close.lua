---@param fn fun()
---@return table For a `<close>` local: it calls `fn` when its block ends, in whichever way.
return function(fn)
  return setmetatable({}, { __close = fn })
end
