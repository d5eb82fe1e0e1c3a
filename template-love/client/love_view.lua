-- What host.ts is to a page, this is to LÖVE: it draws and reads input, and knows no rules.

local graphics = love.graphics

local RIPPLE_SECONDS = 0.6
local MARGIN_METRES = 1.5
local HEADER_PIXELS, FOOTER_PIXELS = 56, 40
local GOLD, FIELD, LINES = "#ffd866", "#161b3d", "#303a78"

local View = { ripples = {}, fonts = {}, best = 0 }

---@param color string As in CSS: "#rrggbb".
---@param alpha? number
local function setColor(color, alpha)
  local red, green, blue = color:match("#(%x%x)(%x%x)(%x%x)")
  graphics.setColor(tonumber(red, 16) / 255, tonumber(green, 16) / 255, tonumber(blue, 16) / 255, alpha)
end

---LÖVE's objects are made at their first use, since a saved edit runs the top level again.
---@param size integer
local function font(size)
  View.fonts[size] = View.fonts[size] or graphics.newFont(size)
  return View.fonts[size]
end

---Text is placed in pixels, so that it stays sharp.
local function write(text, size, color, x, y, align)
  local width = font(size):getWidth(text)
  graphics.push()
  graphics.origin()
  setColor(color)
  graphics.print(text, font(size), math.floor(x - width * align), math.floor(y))
  graphics.pop()
  return width
end

local function drawGlow(x, z, radius, color)
  setColor(color, 0.035)
  for ring = 1, 8 do
    graphics.circle("fill", x, z, radius + ring * 0.07, 32)
  end
  setColor(color)
end

local function drawField(width, depth)
  setColor(FIELD)
  graphics.rectangle("fill", -width / 2, -depth / 2, width, depth, 0.8, 0.8, 12)
  setColor(LINES)
  graphics.rectangle("line", -width / 2, -depth / 2, width, depth, 0.8, 0.8, 12)
  for x = 2 - width / 2, width / 2 - 1, 2 do
    for z = 2 - depth / 2, depth / 2 - 1, 2 do
      graphics.rectangle("fill", x - 0.04, z - 0.04, 0.08, 0.08)
    end
  end
end

local function drawRipples()
  for index = #View.ripples, 1, -1 do
    local ripple = View.ripples[index]
    local age = (love.timer.getTime() - ripple.at) / RIPPLE_SECONDS
    if age < 1 then
      setColor(ripple.color, 1 - age)
      graphics.circle("line", ripple.x, ripple.z, 0.3 + 1.5 * math.sqrt(age), 48)
    else
      table.remove(View.ripples, index)
    end
  end
end

---From here on the unit is a metre, and the origin is the middle of the field.
function View.Clear(width, depth)
  local right, bottom = graphics.getDimensions()
  local height = bottom - HEADER_PIXELS - FOOTER_PIXELS
  local scale = math.max(math.min(right / (width + MARGIN_METRES), height / (depth + MARGIN_METRES)), 1)
  graphics.clear(0.05, 0.06, 0.15)
  write("Click to move, and catch the stars.", 15, "#9aa3d4", right / 2, bottom - FOOTER_PIXELS + 4, 0.5)
  View.camera = love.math.newTransform(right / 2, HEADER_PIXELS + height / 2, 0, scale)
  graphics.replaceTransform(View.camera)
  graphics.setLineStyle("rough")
  graphics.setLineWidth(0.08)
  drawField(width, depth)
  drawRipples()
end

function View.DrawStar(x, z)
  -- LÖVE fills a polygon as a fan around its first point, so a star starts in its middle.
  local points = { x, z }
  for corner = 0, 10 do
    local angle = corner * math.pi / 5 + love.timer.getTime() / 1.5 + x
    local radius = corner % 2 == 0 and 0.55 or 0.25
    table.insert(points, x + radius * math.sin(angle))
    table.insert(points, z - radius * math.cos(angle))
  end
  drawGlow(x, z, 0.2, GOLD)
  graphics.polygon("fill", points)
end

function View.DrawPlayer(x, z, color, name)
  drawGlow(x, z, 0.55, color)
  graphics.circle("fill", x, z, 0.6, 48)
  setColor(FIELD)
  graphics.circle("fill", x - 0.2, z - 0.08, 0.09, 16)
  graphics.circle("fill", x + 0.2, z - 0.08, 0.09, 16)
  local left, top = View.camera:transformPoint(x, z - 0.8)
  write(name, 16, color, left, top - 20, 0.5)
end

function View.Ripple(x, z, color)
  table.insert(View.ripples, { x = x, z = z, color = color, at = love.timer.getTime() })
end

function View.ShowBest(score)
  View.best = score
end

function View.ShowScores(scores)
  table.sort(scores, function(first, second)
    return first.score < second.score or first.score == second.score and first.name < second.name
  end)
  local right = graphics.getWidth() - 24
  for _, row in ipairs(scores) do
    right = right - write(("%s  %d"):format(row.name, row.score), 18, row.color, right, 22, 1) - 28
  end
  local width = write(love.window.getTitle(), 24, "#e8ebff", 24, 16, 0)
  write(("Your best: %d"):format(View.best), 18, GOLD, width + 44, 22, 0)
end

function View.OnClick(onClick)
  View.onClick = onClick
end

function love.mousepressed(x, y)
  if View.camera then
    View.onClick(View.camera:inverseTransformPoint(x, y))
  end
end

return View
