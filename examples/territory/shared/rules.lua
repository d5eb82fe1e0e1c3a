local Rules = {
  SIZE = 14,
  ROUND_SECONDS = 40,
  BREAK_SECONDS = 5,
  MAX_ENERGY = 8,
  STEAL_COST = 3,
  GOLD_CELLS = 10,
  GOLD_POINTS = 5,
  MAX_CHAT_LENGTH = 120,
  MAX_CHAT_BURST = 3,
}

Rules.CELLS = Rules.SIZE * Rules.SIZE

---@param row integer From 1, as is the column.
---@param column integer
---@return integer cell
function Rules.CellAt(row, column)
  return (row - 1) * Rules.SIZE + column
end

---@param owner? integer
---@return integer energy
function Rules.Cost(owner)
  return owner and Rules.STEAL_COST or 1
end

return Rules
