-- One chat for all lobbies, on a topic.

local Rules = require("rules")
local isFitText = require("lobby.text")
local nameOf = require("names")

local KEPT_LINES = 30

local Chat = {
  ---@type ChatLine[]
  lines = {},
  ---The players who have just spoken.
  ---@type table<integer, true>
  coolingDown = {},
}

---@param uid integer
---@param say Say
function Chat:OnSay(uid, say, reply)
  if not isFitText(say.text) then
    return reply(MessageError.E_BAD_TEXT)
  elseif self.coolingDown[uid] then
    return reply(MessageError.E_TOO_SOON)
  end
  self.coolingDown[uid] = true
  Timer.After(Rules.CHAT_COOLDOWN, function()
    self.coolingDown[uid] = nil
  end)
  DS.Topics:Publish("chat", { uid = uid, name = nameOf(uid), text = say.text })
  reply(MessageError.E_SUCCESS)
end

---@param line ChatLine
function Chat:OnLine(line)
  table.insert(self.lines, line)
  if #self.lines > KEPT_LINES then
    table.remove(self.lines, 1)
  end
  DS.Network:BroadcastMessage(MessageEnum.E_CHAT, { lines = { line } })
end

---@param uid integer
function Chat:Welcome(uid)
  DS.Network:SendMessage(uid, MessageEnum.E_CHAT, { lines = self.lines, replaces = true })
end

return Chat
