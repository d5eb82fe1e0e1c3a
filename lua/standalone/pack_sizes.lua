-- Some options of `string.pack` have the sizes of C's types, which are smaller on Windows and on 32-bit systems.
-- A game must get the same bytes on every client, so there the formats are rewritten with a 64-bit system's sizes.

local FIXED = { l = "i8", L = "I8", T = "I8", s = "s8", ["!"] = "!8" }

---@param option string
---@param size string
---@return string?
local function fix(option, size)
  return size == "" and FIXED[option] or nil
end

---@param library stringlib
---@param isShared boolean Whether an engine uses the library too, so that it must stay as it is.
---@return table library The one for the game.
return function(library, isShared)
  if not library.packsize or library.packsize("lT") == 16 then
    return library
  end
  local fixed = isShared and setmetatable({}, { __index = library, __newindex = library }) or library
  for _, name in ipairs({ "pack", "packsize", "unpack" }) do
    local call = library[name]
    rawset(fixed, name, function(format, ...)
      return call(type(format) == "string" and format:gsub("([lLTs!])(%d*)", fix) or format, ...)
    end)
  end
  return fixed
end
