local COLORS = {
  { name = "Coral", css = "#ff7a6b" },
  { name = "Teal", css = "#2fd0b5" },
  { name = "Violet", css = "#a88bfa" },
  { name = "Blue", css = "#54a9ff" },
  { name = "Lime", css = "#a5d94c" },
  { name = "Pink", css = "#f78ad0" },
  { name = "Silver", css = "#c5cedd" },
}
local ANIMALS = { "Fox", "Otter", "Heron", "Lynx", "Badger", "Gecko", "Puffin", "Moose", "Crab", "Wren" }

---Picks the colour that the fewest players have, and an animal to go with it.
---@param players table<integer, { color: string }>
---@return string name
---@return string color
return function(players)
  local chosen, fewest = COLORS[1], math.huge
  for _, color in ipairs(COLORS) do
    local count = 0
    for _, player in pairs(players) do
      count = count + (player.color == color.css and 1 or 0)
    end
    if count < fewest then
      chosen, fewest = color, count
    end
  end
  return chosen.name .. " " .. ANIMALS[math.random(#ANIMALS)], chosen.css
end
