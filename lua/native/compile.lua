-- The original `load` is kept here, since a native client's sandbox replaces the global.
local load = load

---Compiles a file as `lua` reads it: without a byte-order mark or a `#!` line. Raises a syntax error.
---@param text string
---@param path string
---@return function chunk
return function(text, path)
  local code = text:gsub("^\239\187\191", ""):gsub("^#[^\r\n]*", "")
  local chunk, problem = load(code, "@" .. path, "t", _G)
  return chunk or error(problem, 0)
end
