-- Letters, which may hold coins. They wait in the store, so the receiver need not be online.

local Contacts = require("lobby.friends").Contacts
local Profiles = require("profiles")
local Rules = require("rules")
local isFitText = require("lobby.text")
local nameOf = require("names")
local notify = require("lobby.notify")

---@type DS.Collection<Mailbox>
local Boxes = DS.Store:Collection("mailboxes", { Type = "Mailbox" })

local Mail = { Boxes = Boxes }

---@param box Mailbox
---@param letter Letter Gets its id here.
function Mail.Put(box, letter)
  box.last_id = box.last_id + 1
  letter.id = box.last_id
  table.insert(box.letters, letter)
end

---@param uid integer
---@param send SendLetter
function Mail:OnSend(uid, send, reply)
  if not isFitText(send.text) then
    return reply(MessageError.E_BAD_TEXT)
  elseif send.coins < 0 then
    return reply(MessageError.E_BAD_GIFT)
  end
  local errorCode = DS.Store:Transact(function(tx)
    local profile, box = tx:Get(Profiles, uid), tx:Get(Boxes, send.to)
    if not tx:Get(Contacts, uid).friends[send.to] then
      return MessageError.E_NOT_A_FRIEND
    elseif profile.coins < send.coins then
      return MessageError.E_TOO_FEW_COINS
    elseif #box.letters >= Rules.MOST_LETTERS then
      return MessageError.E_MAILBOX_FULL
    end
    profile.coins = profile.coins - send.coins
    Mail.Put(box, { sender = nameOf(uid), text = send.text, coins = send.coins, time = os.time() * 1000 })
  end, { Once = ("letter/%d/%d"):format(uid, send.key) })
  if errorCode == MessageError.E_SUCCESS then
    notify(uid, send.to)
  end
  reply(errorCode)
end

---The letter goes and its coins come in one transaction, so asking twice pays once.
---@param uid integer
---@param take TakeLetter
function Mail:OnTake(uid, take, reply)
  local errorCode = DS.Store:Transact(function(tx)
    local profile, box = tx:Get(Profiles, uid), tx:Get(Boxes, uid)
    for index, letter in ipairs(box.letters) do
      if letter.id == take.id then
        profile.coins = profile.coins + letter.coins
        table.remove(box.letters, index)
        return MessageError.E_SUCCESS
      end
    end
    return MessageError.E_NO_SUCH_LETTER
  end)
  notify(uid)
  reply(errorCode)
end

return Mail
