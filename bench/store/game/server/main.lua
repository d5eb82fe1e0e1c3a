-- The same rules as in ../../rules.ts.

local PRICE = 5

local items = {}
for slot = 1, 20 do
  items[slot] = { id = 1000 + slot, count = 1 }
end

local Profiles =
  DS.Store:Collection("profiles", { Type = "Profile", Default = { gold = 2000000000, items = items } })
local Scores = DS.Store:Leaderboard("scores")
local Shop = {}

function Shop:OnBuy(_, buy, reply)
  local code, gold = Profiles:Update(buy.key, function(profile)
    if profile.gold < PRICE then
      return 1
    end
    local item = profile.items[buy.slot + 1]
    profile.gold, item.count = profile.gold - PRICE, item.count + 1
    return 0, profile.gold
  end)
  reply(code, MessageEnum.E_BALANCE, { gold = gold })
end

function Shop:OnAudit(_, audit, reply)
  reply(0, MessageEnum.E_PROFILE, Profiles:Get(audit.key))
end

function Shop:OnRank(_, wanted, reply)
  reply(0, MessageEnum.E_RANK, { key = wanted.key, rank = (Scores:Rank(wanted.key)) })
end

DS.Network:RegisterMessage(MessageEnum.E_BUY, Shop, Shop.OnBuy)
DS.Network:RegisterMessage(MessageEnum.E_AUDIT, Shop, Shop.OnAudit)
DS.Network:RegisterMessage(MessageEnum.E_RANK, Shop, Shop.OnRank)
