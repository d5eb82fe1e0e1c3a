-- The words over the picture, and the keyboard.

local Canvas = require("native.canvas")

local sf = engine.sf

local PANEL, WHITE, DIM, GOLD = 0x0e0c28dc, 0xf4f2ffff, 0xa9a6d0ff, 0xffd25eff
local PLAIN, BOLD = { size = 14 }, { size = 14, isBold = true }
local MARGIN, LINE, ROW, CHAT_WIDTH = 14, 22, 18, 340
local KEPT_CHAT_LINES, CHAT_SECONDS, FLASH_SECONDS = 6, 20, 2
local KEYS = { { "N", "Navmesh" }, { "P", "Paths" }, { "T", "Timing" }, { "U", "Update" } }

local Hud = { chat = {}, input = {}, scores = {}, pressed = {}, hint = "", timing = "", flashLife = 0 }

---@param listener function
function Hud.OnKey(listener)
  Hud.onKey = listener
end

---@param maxLength integer
---@param listener function
function Hud.OnChat(maxLength, listener)
  Hud.maxLength, Hud.onChat = maxLength, listener
end

---@param text string A line that was refused.
function Hud.RestoreDraft(text)
  Hud.draft = (Hud.draft or "") == "" and text or text .. " " .. Hud.draft
end

---@param key string
---@param isPressed boolean
function Hud.SetPressed(key, isPressed)
  Hud.pressed[key:upper()] = isPressed
end

---@param text string
---@param name string?
---@param color string?
function Hud.AddChat(text, name, color)
  table.insert(
    Hud.chat,
    { text = text, name = name, color = color and Canvas.ParseColor(color), life = CHAT_SECONDS }
  )
  if #Hud.chat > KEPT_CHAT_LINES then
    table.remove(Hud.chat, 1)
  end
end

---@param players { name: string, color: string, score: integer, isOwn: boolean }[]
function Hud.DrawScores(players)
  Hud.scores = players
end

---@param text string
function Hud.DrawHint(text)
  Hud.hint = text
end

---@param text string
function Hud.DrawTiming(text)
  Hud.timing = text
end

---@param text string
function Hud.Flash(text)
  Hud.flash, Hud.flashLife = text, FLASH_SECONDS
end

local function checkForUpdate()
  Client:CheckForUpdate(function(release, problem)
    if not release then
      Hud.Flash(problem and "No update: " .. problem or "Up to date")
    end
  end)
end

---`Hud.draft` is what the player is writing, and nil while the keys are commands.
---@param letter string
local function onLetter(letter)
  local draft = Hud.draft
  if letter == "\r" then
    Hud.draft = not draft and "" or nil
    if draft and draft ~= "" then
      Hud.onChat(draft)
    end
  elseif not draft then
    (letter:lower() == "u" and checkForUpdate or Hud.onKey)(letter:lower())
  elseif letter == "\27" then
    Hud.draft = nil
  elseif letter == "\b" then
    Hud.draft = draft:sub(1, (utf8.offset(draft, -1) or 1) - 1)
  elseif not letter:find("%c") and utf8.len(draft) < Hud.maxLength then
    Hud.draft = draft .. letter
  end
end

---@param event userdata
---@return boolean wasTaken
function Hud.Take(event)
  if event.type ~= sf.Event.TextEntered then
    return false
  end
  onLetter(utf8.char(event.text.unicode))
  return true
end

---@param canvas Canvas
local function drawHint(canvas)
  canvas:Panel(PANEL, MARGIN, MARGIN, math.max(canvas:Measure(Hud.hint, PLAIN), 90) + 28, 88)
  canvas:Write("Heist", { size = 24, isBold = true }, GOLD, 2 * MARGIN, MARGIN + 8)
  canvas:Write(Hud.hint, PLAIN, WHITE, 2 * MARGIN, MARGIN + 42)
end

---@param canvas Canvas
---@param right number
local function drawScores(canvas, right)
  if Hud.scores[1] then
    canvas:Panel(PANEL, right - 190, MARGIN, 190, #Hud.scores * LINE + 18)
  end
  for place, player in ipairs(Hud.scores) do
    local style, y = player.isOwn and BOLD or PLAIN, MARGIN + 11 + (place - 1) * LINE
    canvas:Write(player.name, style, Canvas.ParseColor(player.color), right - 176, y)
    canvas:Write(tostring(player.score), style, WHITE, right - MARGIN, y, 1)
  end
end

---Draws words, after a name if there is one, in a panel that grows upwards.
---@param canvas Canvas
---@param line { text: string, name?: string, color?: integer, life: number, rows?: string[] }
---@param color integer
---@param bottom number
---@return number top
local function drawChatLine(canvas, line, color, bottom)
  local indent = line.name and canvas:Measure(line.name, BOLD) + 7 or 0
  line.rows = line.rows or canvas:Wrap(line.text, PLAIN, CHAT_WIDTH - indent)
  local width = line.rows[2] and CHAT_WIDTH or indent + canvas:Measure(line.text, PLAIN)
  local top = bottom - #line.rows * ROW - 6
  canvas:Panel(Canvas.Fade(PANEL, line.life), MARGIN, top, width + 24, bottom - top)
  if line.name then
    canvas:Write(line.name, BOLD, Canvas.Fade(line.color, line.life), MARGIN + 12, top + 3)
  end
  for index, row in ipairs(line.rows) do
    canvas:Write(row, PLAIN, Canvas.Fade(color, line.life), MARGIN + 12 + indent, top + 3 + (index - 1) * ROW)
  end
  return top
end

---@param canvas Canvas
---@param bottom number
---@param dt number
local function drawChat(canvas, bottom, dt)
  local typed = Hud.draft and Hud.draft .. "|" or "Press Enter to say something"
  if Hud.input.text ~= typed then
    Hud.input = { text = typed, life = 1 }
  end
  bottom = drawChatLine(canvas, Hud.input, Hud.draft and WHITE or DIM, bottom) - 6
  for index = #Hud.chat, 1, -1 do
    local line = Hud.chat[index]
    line.life = line.life - dt
    bottom = drawChatLine(canvas, line, line.name and WHITE or DIM, bottom) - 2
  end
end

---@param canvas Canvas
---@param right number
---@param bottom number
local function drawKeys(canvas, right, bottom)
  canvas:Write(Hud.timing, { size = 14, outline = 2 }, WHITE, right, bottom - 56, 1)
  for index = #KEYS, 1, -1 do
    local key, name = table.unpack(KEYS[index])
    local width = canvas:Measure(name, PLAIN) + 42
    canvas:Panel(Hud.pressed[key] and 0x4b46a8ff or PANEL, right - width, bottom - 32, width, 32)
    canvas:Write(key, BOLD, GOLD, right - width + 12, bottom - 25)
    canvas:Write(name, PLAIN, WHITE, right - width + 30, bottom - 25)
    right = right - width - 6
  end
end

---@param canvas Canvas
---@param width number
---@param height number
---@param dt number
function Hud.Draw(canvas, width, height, dt)
  drawHint(canvas)
  drawScores(canvas, width - MARGIN)
  drawChat(canvas, height - MARGIN, dt)
  drawKeys(canvas, width - MARGIN, height - MARGIN)
  Hud.flashLife = Hud.flashLife - dt
  if Hud.flashLife > 0 then
    local style = { size = 28, isBold = true, outline = 3 }
    canvas:Write(Hud.flash, style, Canvas.Fade(WHITE, 2 * Hud.flashLife), width / 2, height / 5, 0.5)
  end
end

return Hud
