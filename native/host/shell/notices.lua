-- Draws what the library has to tell, over whatever the game has drawn: a download, the link's state, and errors.

local engine = require("engine")
local sf = engine.sf

local MARGIN, LETTER_WIDTH = 12, 8
local MOST_LINES = 32

---@param text string
---@param columns integer
---@param most integer
---@return string wrapped
local function wrap(text, columns, most)
  local lines = {}
  -- This runs in every frame, and an error can hold a whole file. A letter is at most four bytes.
  local rest = text:find("[^\128-\191]", 4 * columns * most) or 0
  for line in text:sub(1, rest - 1):gmatch("[^\n]+") do
    -- SFML would take the bytes after a stray one, line ends too, for part of it.
    line = utf8.len(line) and line or line:gsub("[\128-\255]", "?")
    repeat
      local cut = utf8.offset(line, columns + 1) or #line + 1
      lines[#lines + 1], line = line:sub(1, cut - 1), line:sub(cut)
    until line == ""
  end
  return table.concat(lines, "\n", 1, math.min(#lines, most))
end

---@param window userdata
---@param font userdata
---@return fun(notices: tidewire.Notices) draw
return function(window, font)
  local box, label = sf.RectangleShape(), sf.Text()
  label:setFont(font)
  label:setCharacterSize(14)

  local function fill(x, y, width, height, color)
    box:setPosition(x, y)
    box:setSize(sf.Vector2f(width, height))
    box:setFillColor(sf.Color(color))
    window:draw(box)
  end

  ---@param texts string[] They share the lines, so that a long one hides no other.
  ---@param bottom number
  ---@param color integer
  ---@return number top
  local function strip(texts, bottom, color)
    local width, wrapped = window:getSize().x, {}
    for index, text in ipairs(texts) do
      wrapped[index] = wrap(text, math.max(width // LETTER_WIDTH - 3, 1), MOST_LINES // #texts)
    end
    label:setString(engine.host.FromUtf8(table.concat(wrapped, "\n")))
    local bounds = label:getLocalBounds()
    local top = bottom - math.ceil(bounds.top + bounds.height) - 2 * MARGIN
    fill(0, top, width, bottom - top, color)
    label:setPosition(MARGIN, top + MARGIN - 2)
    window:draw(label)
    return top
  end

  return function(notices)
    local size = window:getSize()
    local bottom = size.y
    if notices.Progress then
      fill(0, bottom - 6, size.x * notices.Progress, 6, 0x5ee0a0ff)
      bottom = strip({ notices.ProgressText or "Updating…" }, bottom - 6, 0x1b2a4aff)
    end
    if notices.Status then
      bottom = strip({ notices.Status }, bottom, 0x6b4a12ff)
    end
    if notices.Errors[1] then
      strip({ "Errors, which Esc hides:", table.unpack(notices.Errors) }, bottom, 0x4a1218ff)
    end
  end
end
