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
return function(library)
  if library.packsize("lT") == 16 then
    return
  end
  for _, name in ipairs({ "pack", "packsize", "unpack" }) do
    local call = library[name]
    library[name] = function(format, ...)
      return call(type(format) == "string" and format:gsub("([lLTs!])(%d*)", fix) or format, ...)
    end
  end
end
