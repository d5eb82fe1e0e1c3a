-- Panels and buttons, which are drawn afresh in each frame. The origin is the window's middle, and the units are the
-- pixels of a window of the usual size.

local Pen = require("love2d.pen")

local graphics = love.graphics

local WIDTH, HEIGHT = 1120, 700

---`right` and `bottom` are the window's edges.
local Widgets = { DIM = "#aab2ea", WELL = "#ffffff14", buttons = {}, right = 0, bottom = 0 }

function Widgets.Begin()
  local width, height = graphics.getDimensions()
  local scale = math.min(width / WIDTH, height / HEIGHT)
  graphics.origin()
  graphics.translate(width / 2, height / 2)
  graphics.scale(scale)
  Widgets.buttons, Widgets.right, Widgets.bottom = {}, width / 2 / scale, height / 2 / scale
end

function Widgets.Panel(x, y, width, height)
  Pen.Slab(x, y + 8, width, height, 22, Pen.SHADOW)
  Pen.Slab(x, y, width, height, 22, "#1d2140f2")
end

local function contains(button, x, y)
  return x >= button.left and x < button.right and y >= button.top and y < button.bottom
end

---@param onClick? fun() Without it, the button is disabled.
function Widgets.Button(x, y, width, height, colour, onClick)
  local button = { onClick = onClick }
  button.left, button.top = graphics.transformPoint(x, y)
  button.right, button.bottom = graphics.transformPoint(x + width, y + height)
  Pen.Slab(x, y, width, height, 14, colour)
  if onClick then
    table.insert(Widgets.buttons, button)
    if contains(button, love.mouse.getPosition()) then
      Pen.Slab(x, y, width, height, 14, "#ffffff28")
    end
  end
end

---@return boolean wasOnButton
function Widgets.Click(x, y)
  for _, button in ipairs(Widgets.buttons) do
    if contains(button, x, y) then
      button.onClick()
      return true
    end
  end
  return false
end

return Widgets
