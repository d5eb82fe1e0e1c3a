local Rules = require("rules")

local Chat = {}

---@param text string
function Chat.Announce(text)
  DS.Network:BroadcastMessage(MessageEnum.E_CHAT, { text = text })
end

---@param thief ServerThief
local function unsilence(thief)
  thief.isSilenced = false
end

---@param thief ServerThief
---@param text string As a client sent it.
---@return integer errorCode
function Chat.Say(thief, text)
  if utf8.len(text) > Rules.MAX_CHAT_LENGTH or not text:find("%S") or text:find("%c") then
    return MessageError.E_BAD_TEXT
  elseif thief.isSilenced then
    return MessageError.E_TOO_FAST
  end
  thief.isSilenced = true
  Timer.After(Rules.CHAT_SECONDS, thief, unsilence)
  local state = thief.body.State
  DS.Network:BroadcastMessage(MessageEnum.E_CHAT, { text = text, name = state.name, color = state.color })
  return MessageError.E_SUCCESS
end

return Chat
