local Rules = require("rules")

---@class Board
---@field owners table<integer, integer> The UID that holds each cell.
---@field gold table<integer, boolean>
local Board = {}
Board.__index = Board

---@return Board
function Board.New()
  local gold = {}
  for _ = 1, Rules.GOLD_CELLS do
    gold[math.random(Rules.CELLS)] = true
  end
  return setmetatable({ owners = {}, gold = gold }, Board)
end

---The cells that can be reached from beyond the edge without crossing one of this player's.
---@param uid integer
---@return table<integer, boolean>
function Board:Outside(uid)
  local outside = {}
  local function flood(row, column)
    local cell = Rules.CellAt(row, column)
    local isOnBoard = row >= 1 and row <= Rules.SIZE and column >= 1 and column <= Rules.SIZE
    if isOnBoard and not outside[cell] and self.owners[cell] ~= uid then
      outside[cell] = true
      flood(row - 1, column)
      flood(row + 1, column)
      flood(row, column - 1)
      flood(row, column + 1)
    end
  end
  for along = 1, Rules.SIZE do
    flood(1, along)
    flood(Rules.SIZE, along)
    flood(along, 1)
    flood(along, Rules.SIZE)
  end
  return outside
end

---Gives a player a cell, and all that their cells now surround.
---@param uid integer
---@param claimed integer
---@return integer[] cells
function Board:Claim(uid, claimed)
  self.owners[claimed] = uid
  local cells = { claimed }
  local outside = self:Outside(uid)
  for cell = 1, Rules.CELLS do
    if not outside[cell] and self.owners[cell] ~= uid then
      self.owners[cell] = uid
      table.insert(cells, cell)
    end
  end
  return cells
end

---@param uid integer
---@return integer[] cells
function Board:Release(uid)
  local cells = {}
  for cell, owner in pairs(self.owners) do
    if owner == uid then
      self.owners[cell] = nil
      table.insert(cells, cell)
    end
  end
  return cells
end

---@param uid integer
---@return integer
function Board:Score(uid)
  local score = 0
  for cell, owner in pairs(self.owners) do
    if owner == uid then
      score = score + (self.gold[cell] and Rules.GOLD_POINTS or 1)
    end
  end
  return score
end

return Board
