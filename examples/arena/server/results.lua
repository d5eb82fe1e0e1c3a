-- The end of a rated match: ratings, coins and points for all its players, those who have left included.

local Profiles = require("profiles")
local Rules = require("rules")
local Weekly = require("lobby.board").Weekly

---By the name of the match's room.
---@type DS.Collection<Result>
local History = DS.Store:Collection("results", { Type = "Result", Shared = true })

local TEAM_SIZE = 2

local Results = {}

---@param room string
---@return Result?
function Results.Find(room)
  local result = History:Get(room)
  return result.time ~= 0 and result or nil
end

---@param uids integer[]
---@return number rating The team's mean, in which a bot counts as a new player.
local function ratingOf(tx, uids)
  local total = (TEAM_SIZE - #uids) * Rules.START_RATING
  for _, uid in ipairs(uids) do
    total = total + tx:Get(Profiles, uid).rating
  end
  return total / TEAM_SIZE
end

---Saves a match once, even if its room runs again in another process.
---@param room string
---@param teams integer[][]
---@param scores integer[]
function Results.Save(room, teams, scores)
  DS.Store:Transact(function(tx)
    local result = tx:Get(History, room)
    result.scores, result.time = scores, os.time() * 1000
    local ratings = { ratingOf(tx, teams[1]), ratingOf(tx, teams[2]) }
    for team, uids in ipairs(teams) do
      local lead = scores[team] - scores[3 - team]
      -- Elo's formula: a rating moves by how much better the team did than the ratings predicted.
      local outcome = lead > 0 and 1 or lead < 0 and 0 or 0.5
      local expected = 1 / (1 + 10 ^ ((ratings[3 - team] - ratings[team]) / 400))
      for _, uid in ipairs(uids) do
        local profile = tx:Get(Profiles, uid)
        profile.rating = profile.rating + math.floor(Rules.RATING_STEP * (outcome - expected) + 0.5)
        profile.coins = profile.coins + (lead > 0 and Rules.WIN_COINS or Rules.ROUND_COINS)
        profile.wins = profile.wins + (lead > 0 and 1 or 0)
        tx:Submit(Weekly, uid, lead > 0 and Rules.WIN_POINTS or Rules.ROUND_POINTS)
        result.team_by_uid[uid] = team
      end
    end
  end, { Once = "match/" .. room })
end

return Results
