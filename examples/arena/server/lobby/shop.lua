-- Hats.

local Profiles = require("profiles")
local Rules = require("rules")

local Shop = {}

---@param name string
---@return integer?
function Shop.PriceOf(name)
  for _, hat in ipairs(Rules.HATS) do
    if hat.name == name then
      return hat.price
    end
  end
end

---@param profile Profile
---@param name string
---@return boolean
function Shop.Owns(profile, name)
  for _, hat in ipairs(profile.hats) do
    if hat == name then
      return true
    end
  end
  return false
end

---@param uid integer
---@param wear Wear
function Shop:OnWear(uid, wear, reply)
  local price = Shop.PriceOf(wear.hat)
  if not price then
    return reply(MessageError.E_NO_SUCH_HAT)
  end
  local errorCode, saved = Profiles:Update(uid, function(profile)
    if not Shop.Owns(profile, wear.hat) then
      if profile.coins < price then
        return MessageError.E_TOO_FEW_COINS, profile
      end
      profile.coins = profile.coins - price
      table.insert(profile.hats, wear.hat)
    end
    profile.hat = wear.hat
    return MessageError.E_SUCCESS, profile
  end)
  reply(errorCode, MessageEnum.E_PROFILE, saved)
end

return Shop
