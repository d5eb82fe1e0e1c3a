-- Which Lua the library runs on.

local major, minor = _VERSION:match("(%d+)%.(%d+)")

return {
  ---As in Lua's C header: 504 for Lua 5.4. LuaJIT has 501.
  number = tonumber(major) * 100 + tonumber(minor),
  ---LuaJIT's library of that name.
  ---@type table?
  jit = minor == "1" and rawget(_G, "jit") or nil,
}
