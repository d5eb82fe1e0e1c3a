-- luacheck: ignore match
local match = {}

function OnStart(options)
  match.options = options
end
