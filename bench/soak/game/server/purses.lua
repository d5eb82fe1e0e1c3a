-- What the game keeps in the store.

local Purses = DS.Store:Collection("purses", { Type = "Purse" })

-- There are so few that transactions in different workers often conflict.
local SHARED_PURSES = 8

local purses = {}

---Moves gold between two shared purses, which leaves their sum at 0.
function purses.transfer()
  local from, to, gold = math.random(SHARED_PURSES), math.random(SHARED_PURSES), math.random(100)
  DS.Store:Transact(function(tx)
    local giver, taker = tx:Get(Purses, "shared/" .. from), tx:Get(Purses, "shared/" .. to)
    giver.gold = giver.gold - gold
    taker.gold = taker.gold + gold
    giver.count = giver.count + 1
  end)
end

---@return integer gold In all the shared purses.
---@return integer transfers
function purses.audit()
  local _, gold, transfers = DS.Store:Transact(function(tx)
    local sum, count = 0, 0
    for number = 1, SHARED_PURSES do
      local purse = tx:Get(Purses, "shared/" .. number)
      sum, count = sum + purse.gold, count + purse.count
    end
    return 0, sum, count
  end)
  return gold, transfers
end

---@param uid integer
---@param options table?
---@return integer visits
function purses.countVisit(uid, options)
  local _, visits = Purses:Update(uid, function(purse)
    purse.count = purse.count + 1
    return 0, purse.count
  end, options)
  return visits
end

return purses
