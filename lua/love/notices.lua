-- Draws what the library has to tell, over whatever the game has drawn: a download, the link's state, and errors.

local MARGIN, BAR_HEIGHT = 12, 6
local MOST_LINES = 30
---An error can hold a whole file, and this runs in every frame.
local MOST_BYTES = 4000
local BAR, PROGRESS, STATUS, ERRORS = { 94, 224, 160 }, { 27, 42, 74 }, { 107, 74, 18 }, { 74, 18, 24 }

local graphics = love.graphics
local font

local function fill(color, x, y, width, height)
  graphics.setColor(love.math.colorFromBytes(color))
  graphics.rectangle("fill", x, y, width, height)
end

---@param texts string[] They share the lines, so that a long one hides no other.
---@param bottom number
---@param color integer[]
---@return number top
local function drawStrip(texts, bottom, color)
  local width, shown = graphics.getWidth(), {}
  for index, text in ipairs(texts) do
    local start = text:sub(1, MOST_BYTES)
    -- LÖVE raises an error for text that is not UTF-8.
    start = utf8.len(start) and start or start:gsub("[\128-\255]", "?")
    local _, lines = font:getWrap(start, width - 2 * MARGIN)
    shown[index] = table.concat(lines, "\n", 1, math.min(#lines, math.floor(MOST_LINES / #texts)))
  end
  local text = table.concat(shown, "\n")
  local top = bottom - (select(2, text:gsub("\n", "")) + 1) * font:getHeight() - 2 * MARGIN
  fill(color, 0, top, width, bottom - top)
  graphics.setColor(1, 1, 1)
  graphics.print(text, font, MARGIN, top + MARGIN)
  return top
end

---@param notices tidewire.Notices
return function(notices)
  if not (notices.Progress or notices.Status or notices.Errors[1]) then
    return
  end
  font = font or graphics.newFont(14)
  graphics.push("all")
  graphics.reset()
  local width, bottom = graphics.getDimensions()
  if notices.Progress then
    fill(BAR, 0, bottom - BAR_HEIGHT, width * notices.Progress, BAR_HEIGHT)
    bottom = drawStrip({ notices.ProgressText or "Updating…" }, bottom - BAR_HEIGHT, PROGRESS)
  end
  if notices.Status then
    bottom = drawStrip({ notices.Status }, bottom, STATUS)
  end
  if notices.Errors[1] then
    drawStrip({ "Errors, which Esc hides:", table.unpack(notices.Errors) }, bottom, ERRORS)
  end
  graphics.pop()
end
