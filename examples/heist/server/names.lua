local COLORS = {
  { name = "Amber", css = "#ffb347" },
  { name = "Mint", css = "#5ef0b8" },
  { name = "Pink", css = "#ff8fd8" },
  { name = "Sky", css = "#6cc4ff" },
  { name = "Lime", css = "#c0ec5a" },
  { name = "Lilac", css = "#c3a2ff" },
  { name = "Coral", css = "#ff8a70" },
}
local ANIMALS = { "Fox", "Otter", "Lynx", "Badger", "Marten", "Ferret", "Raccoon", "Stoat", "Mink", "Cat" }

local picked = 0

---Goes round both lists, whose lengths share no factor: a name comes again only after all the others.
---@return string name
---@return string color
return function()
  local color, animal = COLORS[picked % #COLORS + 1], ANIMALS[picked % #ANIMALS + 1]
  picked = picked + 1
  return color.name .. " " .. animal, color.css
end
