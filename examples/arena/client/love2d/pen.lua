-- Shapes and text in whichever unit the transform has. A colour is "#rrggbb" or "#rrggbbaa", as in the page.

local graphics = love.graphics

local Pen =
  { INK = "#1d2140", GOLD = "#ffd23f", WHITE = "#ffffff", SHADOW = "#1d214033", alpha = 1, fonts = {} }

local OUTLINE = 0.07

---@param isAlly boolean
---@return string
function Pen.ColourOf(isAlly)
  return isAlly and "#2fa8ff" or "#ff4d6a"
end

---@param colour string
function Pen.Use(colour)
  local function part(at)
    return (tonumber(colour:sub(at, at + 1), 16) or 255) / 255
  end
  graphics.setColor(part(2), part(4), part(6), part(8) * Pen.alpha)
end

local function paint(shape, colour, isOutlined, ...)
  Pen.Use(colour)
  shape("fill", ...)
  if isOutlined then
    Pen.Use(Pen.INK)
    graphics.setLineWidth(OUTLINE)
    shape("line", ...)
  end
end

function Pen.Disc(x, y, radius, colour, isOutlined)
  paint(graphics.circle, colour, isOutlined, x, y, radius)
end

function Pen.Slab(x, y, width, height, corner, colour, isOutlined)
  if width > 0 then
    paint(
      graphics.rectangle,
      colour,
      isOutlined,
      x,
      y,
      width,
      height,
      math.min(corner, width / 2, height / 2)
    )
  end
end

---@param points number[]
function Pen.Polygon(points, colour)
  Pen.Use(colour)
  -- LÖVE fills only convex polygons.
  for _, triangle in ipairs(love.math.triangulate(points)) do
    graphics.polygon("fill", triangle)
  end
  Pen.Use(Pen.INK)
  graphics.setLineWidth(OUTLINE)
  graphics.polygon("line", points)
end

---Text is set in pixels, so that it stays sharp at any scale.
---@param size number
---@return love.Font font
---@return number scale The pixels in one unit.
local function fontOf(size)
  local scale = graphics.transformPoint(1, 0) - graphics.transformPoint(0, 0)
  local pixels = math.max(math.floor(size * scale + 0.5), 1)
  Pen.fonts[pixels] = Pen.fonts[pixels] or graphics.newFont(pixels)
  return Pen.fonts[pixels], scale
end

---@return number width
function Pen.Measure(text, size)
  local font, scale = fontOf(size)
  return font:getWidth(text) / scale
end

---@return string[] lines
function Pen.Wrap(text, size, width)
  local font, scale = fontOf(size)
  return (select(2, font:getWrap(text, width * scale)))
end

---@param y number The text's middle.
---@param align? number 0 puts its left end at `x`, and 1 its right end. It is centred by default.
---@param isOutlined? boolean
function Pen.Text(text, x, y, size, colour, align, isOutlined)
  local font = fontOf(size)
  local left, top = graphics.transformPoint(x, y)
  left, top = math.floor(left - font:getWidth(text) * (align or 0.5)), math.floor(top - font:getHeight() / 2)
  graphics.push()
  graphics.origin()
  Pen.Use(Pen.INK)
  for step = 1, isOutlined and 8 or 0 do
    graphics.print(
      text,
      font,
      left + 2 * math.sin(step * math.pi / 4),
      top + 2 * math.cos(step * math.pi / 4)
    )
  end
  Pen.Use(colour)
  graphics.print(text, font, left, top)
  graphics.pop()
end

---Draws around a point, and then puts the transform and the opacity back.
function Pen.At(x, y, draw, ...)
  graphics.push()
  graphics.translate(x, y)
  draw(...)
  graphics.pop()
  Pen.alpha = 1
end

return Pen
