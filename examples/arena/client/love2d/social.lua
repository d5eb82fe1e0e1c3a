-- The lobby's right half: tabs for the chat, friends, mail and the board, over one field for typing.

local Pen = require("love2d.pen")
local Widgets = require("love2d.widgets")

local WIDTH = 330
local CHAT_LINES, LINE_HEIGHT = 17, 22
local ROWS, ROW_HEIGHT, BUTTON_WIDTH = 7, 48, 68
local GIFT_STEP, LARGEST_GIFT = 10, 50
local BLUE, GREEN = "#2fa8ff", "#6dffb0"

---`recipient` is the uid of the friend whom a letter goes to, and `gift` the coins in that letter.
local Social = { tab = "Chat", drafts = {}, chat = {}, firstRow = 1, gift = 0 }

---@class Row
---@field title string
---@field detail string
---@field colour? string
---@field [integer] { [1]: string, [2]: string, [3]: table } Buttons: a label, the name of an action, and its message.

local function drawButton(x, y, width, label, colour, onClick)
  Widgets.Button(x, y - 16, width, 32, colour, onClick)
  Pen.Text(label, x + width / 2, y, 14, Pen.WHITE)
end

---@param row Row
local function drawRow(row, y)
  local right = WIDTH - #row * (BUTTON_WIDTH + 4)
  for index, button in ipairs(row) do
    local left = right + index * (BUTTON_WIDTH + 4) - BUTTON_WIDTH
    drawButton(left, y, BUTTON_WIDTH, button[1], index == 1 and BLUE or Widgets.WELL, function()
      Social.actions[button[2]](button[3])
    end)
  end
  local lines = Pen.Wrap(row.title, 15, right - 16)
  -- A title that is too long for the row shows its lines in turn.
  local line = lines[math.floor(love.timer.getTime() / 2) % math.max(#lines, 1) + 1] or ""
  Pen.Text(line .. (lines[2] and "…" or ""), 0, y - 9, 15, row.colour or Pen.WHITE, 0)
  Pen.Text(row.detail, 0, y + 10, 12, Widgets.DIM, 0)
end

---@param rows Row[]
---@param emptyText string
local function drawRows(rows, emptyText)
  Social.firstRow = math.max(math.min(Social.firstRow, #rows - ROWS + 1), 1)
  for place = 1, math.min(ROWS, #rows) do
    drawRow(rows[Social.firstRow + place - 1], place * ROW_HEIGHT - 214)
  end
  if #rows == 0 then
    Pen.Text(emptyText, WIDTH / 2, -20, 15, Widgets.DIM)
  end
end

local function drawChat()
  local place = CHAT_LINES
  for index = #Social.chat, 1, -1 do
    local lines = Pen.Wrap(Social.chat[index].text, 15, WIDTH)
    for number = #lines, math.max(#lines - place + 1, 1), -1 do
      Pen.Text(lines[number], 0, place * LINE_HEIGHT - 200, 15, Social.chat[index].colour, 0)
      place = place - 1
    end
  end
end

---@param overview Overview
---@param friend Friend
---@return Row
local function rowOfFriend(overview, friend)
  local row = { title = friend.name, detail = friend.online and "online" or "offline" }
  local player = { uid = friend.uid }
  row.colour = friend.online and GREEN or nil
  if friend.uid == overview.partner then
    row.detail, row[1] = row.detail .. ", in your party", { "Leave", "leaveParty", {} }
    return row
  elseif friend.uid == overview.inviter then
    row.detail, row[1] = "invites you to a party", { "Join", "joinParty", player }
  elseif friend.online and overview.partner == 0 then
    row[1] = { "Invite", "invite", player }
  end
  table.insert(row, { "Remove", "unfriend", player })
  return row
end

---@param overview Overview
local function drawFriends(overview)
  local rows = {}
  for index, other in ipairs(overview.requests) do
    local player = { uid = other.uid }
    rows[index] = { { "Accept", "accept", player }, { "Decline", "unfriend", player } }
    rows[index].title, rows[index].detail = other.name, "wants to be friends"
  end
  for _, friend in ipairs(overview.friends) do
    table.insert(rows, rowOfFriend(overview, friend))
  end
  drawRows(rows, "You have no friends here yet.")
  Pen.Text("Your own number is " .. Social.uid, 0, 176, 14, Widgets.DIM, 0)
end

---@return Friend? recipient The first friend, until the player chooses another.
---@return Friend? next
local function findRecipient()
  local friends, chosen = Social.overview.friends, 1
  for index, friend in ipairs(friends) do
    chosen = friend.uid == Social.recipient and index or chosen
  end
  return friends[chosen], friends[chosen + 1] or friends[1]
end

---@param overview Overview
local function drawMail(overview)
  local rows = {}
  for _, letter in ipairs(overview.letters) do
    local hasCoins = letter.coins > 0
    local detail = letter.sender .. (hasCoins and (", with %d coins"):format(letter.coins) or "")
    local button = { hasCoins and "Take" or "Delete", "takeLetter", { id = letter.id } }
    table.insert(rows, 1, { button, title = letter.text, detail = detail })
  end
  drawRows(rows, "You have no mail.")
  local recipient, nextRecipient = findRecipient()
  if recipient then
    drawButton(0, 176, 200, "To " .. recipient.name, Widgets.WELL, function()
      Social.recipient = nextRecipient.uid
    end)
    drawButton(208, 176, WIDTH - 208, Social.gift .. " coins", Widgets.WELL, function()
      Social.gift = (Social.gift + GIFT_STEP) % (LARGEST_GIFT + GIFT_STEP)
    end)
  end
end

---@param overview Overview
local function drawBoard(overview)
  local rows = {}
  for index, standing in ipairs(overview.standings) do
    rows[index] = {
      title = standing.rank .. ". " .. standing.name,
      detail = "points: " .. standing.points .. (standing.prize > 0 and ", prize: " .. standing.prize or ""),
      colour = standing.uid == Social.uid and Pen.GOLD or nil,
    }
  end
  drawRows(rows, "Play a rated match to be the first.")
end

local function say(text)
  return Social.actions.say({ text = text })
end

local function befriend(text)
  return Social.actions.befriend({ uid = tonumber(text:match("^%s*(%d%d%d%d%d%d%d%d%d)%s*$") or "0") })
end

local function sendLetter(text)
  local recipient, coins = findRecipient(), Social.gift
  Social.gift = 0
  return Social.actions.sendLetter({ to = recipient and recipient.uid or 0, text = text, coins = coins })
end

local TAB_NAMES = { "Chat", "Friends", "Mail", "Board" }
local TABS = {
  Chat = { draw = drawChat, submit = say, hint = "Type, and press Enter" },
  Friends = { draw = drawFriends, submit = befriend, hint = "Type a player's number" },
  Mail = { draw = drawMail, submit = sendLetter, hint = "Write to a friend" },
  Board = { draw = drawBoard },
}

local function openTab(name)
  Social.tab, Social.firstRow = name, 1
  -- The server does not say when other players earn points.
  if name == "Board" then
    Social.actions.refresh({})
  end
end

local function drawField(hint, draft)
  Pen.Slab(0, 200, WIDTH, 40, 12, Widgets.WELL)
  local lines = Pen.Wrap(draft .. "|", 15, WIDTH - 24)
  Pen.Text(draft == "" and hint or lines[#lines], 12, 220, 15, draft == "" and Widgets.DIM or Pen.WHITE, 0)
end

function Social.Draw()
  local overview, tab = Social.overview, TABS[Social.tab]
  Widgets.Panel(-20, -260, WIDTH + 40, 520)
  if not overview then
    return
  end
  local hasNews = { Friends = overview.requests[1] or overview.inviter ~= 0, Mail = overview.letters[1] }
  for index, name in ipairs(TAB_NAMES) do
    drawButton(84 * (index - 1), -224, 78, name, name == Social.tab and BLUE or Widgets.WELL, function()
      openTab(name)
    end)
    if hasNews[name] then
      Pen.Disc(84 * index - 10, -237, 6, Pen.GOLD)
    end
  end
  tab.draw(overview)
  if tab.submit then
    drawField(tab.hint, Social.drafts[Social.tab] or "")
  end
end

function Social.AddChat(uid, lines, replaces)
  Social.chat = replaces and {} or Social.chat
  for _, line in ipairs(lines) do
    local colour = line.uid == uid and Pen.GOLD or line.uid == 0 and GREEN or Pen.WHITE
    table.insert(Social.chat, { text = line.name .. ": " .. line.text, colour = colour })
  end
  while #Social.chat > CHAT_LINES do
    table.remove(Social.chat, 1)
  end
end

function Social.Scroll(rows)
  Social.firstRow = Social.firstRow + rows
end

function Social.OnText(text)
  Social.drafts[Social.tab] = (Social.drafts[Social.tab] or "") .. text
end

function Social.OnKey(key)
  local name, drafts = Social.tab, Social.drafts
  local draft, submit = drafts[name] or "", TABS[name].submit
  if key == "backspace" then
    -- A character is its first byte and those that continue it.
    drafts[name] = draft:gsub("[^\128-\191][\128-\191]*$", "")
  elseif key == "return" and draft ~= "" and submit then
    drafts[name] = ""
    if not submit(draft) then
      drafts[name] = draft .. drafts[name]
    end
  end
end

return Social
