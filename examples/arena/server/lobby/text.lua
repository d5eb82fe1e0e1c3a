local Rules = require("rules")

---Whether a player may send this to others.
---@param text string
---@return boolean
return function(text)
  return text:find("%S") ~= nil and utf8.len(text) <= Rules.MOST_CHARACTERS
end
