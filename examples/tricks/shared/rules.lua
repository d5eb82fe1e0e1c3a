local Rules = {
  HAND = 7,
  TURN_SECONDS = 30,
  IDLE_TURN_SECONDS = 8,
  PAUSE_SECONDS = 1,
  ARRIVAL_SECONDS = 20,
  STANDINGS_SECONDS = 3,
}

---A player must follow the suit that was led, if it can.
---@param hand Card[]
---@param index integer
---@param lead Card?
---@return boolean
function Rules.CanPlay(hand, index, lead)
  if not hand[index] then
    return false
  end
  for _, card in ipairs(hand) do
    if lead and card.suit == lead.suit then
      return hand[index].suit == lead.suit
    end
  end
  return true
end

---@param hand Card[]
---@param lead Card?
---@return integer[] indices
function Rules.Playable(hand, lead)
  local indices = {}
  for index in ipairs(hand) do
    if Rules.CanPlay(hand, index, lead) then
      table.insert(indices, index)
    end
  end
  return indices
end

---@param card Card
---@param lead Card
---@return boolean
function Rules.Beats(card, lead)
  return card.suit == lead.suit and card.rank > lead.rank
end

return Rules
