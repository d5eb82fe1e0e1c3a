-- Plays in place of a person, by fencing in one diamond after another.

local Rules = require("rules")

local function ignore() end

local Bot = { Draw = ignore, ShowChat = ignore, ShowRefusal = ignore }

---@return integer[] cells
local function planFence()
  local radius = math.random(1, 3)
  local row = math.random(1 + radius, Rules.SIZE - radius)
  local column = math.random(1 + radius, Rules.SIZE - radius)
  local cells = {}
  for step = 0, radius - 1 do
    table.insert(cells, Rules.CellAt(row - radius + step, column + step))
    table.insert(cells, Rules.CellAt(row + step, column + radius - step))
    table.insert(cells, Rules.CellAt(row + radius - step, column - step))
    table.insert(cells, Rules.CellAt(row - step, column - radius + step))
  end
  return cells
end

---@param game ClientGame
function Bot.Start(game)
  print("A bot has joined the room " .. Client.Room)
  while true do
    for _, cell in ipairs(planFence()) do
      repeat
        Wait(0.4 + math.random() * 0.6)
        if not Client.UID then
          return
        end
      until not game.round.is_over and game.energy >= Rules.Cost(game.round.owners[cell])
      if game.round.owners[cell] ~= Client.UID then
        game:Claim(cell)
      end
    end
  end
end

return Bot
