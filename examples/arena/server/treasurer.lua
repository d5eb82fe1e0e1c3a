-- The service that gives players things from outside a match: weekly prizes, bought coins and an operator's gifts.

local Board = require("lobby.board")
local Profiles = require("profiles")
local Rules = require("rules")
local Shop = require("lobby.shop")
local notify = require("lobby.notify")

local Treasurer = {}

---@param value any
---@return boolean
local function isPositiveInt32(value)
  return math.type(value) == "integer" and value > 0 and value < 2 ^ 31
end

---The payment provider's webhook. A provider repeats a call until it gets 200, and at times after that.
function Treasurer:OnPayment(request)
  if not DS.Http:VerifyHmac("ARENA_PAY_SECRET", request.Body, request.Headers["X-Signature"]) then
    return 401, "wrong signature"
  end
  local _, payment = pcall(Json.Decode, request.Body)
  local isPayment = type(payment) == "table"
    and type(payment.id) == "string"
    and isPositiveInt32(payment.uid)
    and isPositiveInt32(payment.coins)
  if not isPayment then
    return 400, 'expected { "id": text, "uid": integer, "coins": integer }'
  end
  Profiles:Update(payment.uid, function(profile)
    profile.coins = profile.coins + payment.coins
  end, { Once = "payment/" .. payment.id })
  notify(payment.uid)
  return 200, { paid = payment.id }
end

---@param arguments { uid: integer, hat: string }
function Treasurer:Grant(arguments)
  if not Shop.PriceOf(arguments.hat) then
    return nil, "there is no such hat"
  end
  local _, wasOwned = Profiles:Update(arguments.uid, function(profile)
    local isOwned = Shop.Owns(profile, arguments.hat)
    if not isOwned then
      table.insert(profile.hats, arguments.hat)
    end
    return MessageError.E_SUCCESS, isOwned
  end)
  if wasOwned then
    return nil, "the player has that hat already"
  end
  notify(arguments.uid)
  return ("The player has the %s now."):format(arguments.hat)
end

DS.Schedule:Every("prizes", Rules.WEEK, Board, Board.PayOut)
DS.Http:RegisterRoute("POST", "/pay", Treasurer, Treasurer.OnPayment)
DS.Admin:RegisterCommand("grant", {
  Description = "Gives a player a hat: cap, flower, horns or crown.",
  Parameters = { { Name = "uid", Type = "uid" }, { Name = "hat", Type = "string" } },
}, Treasurer, Treasurer.Grant)
