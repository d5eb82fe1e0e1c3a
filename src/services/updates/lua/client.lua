---@param globals table
---@return table
return function(_, globals)
  return {
    setRelease = function(release)
      globals.Client.Release = release
    end,
  }
end
