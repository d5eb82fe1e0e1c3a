-- The weekly board of points from rated matches, and its prizes.

local Mail = require("lobby.mail")
local Rules = require("rules")
local nameOf = require("names")
local notify = require("lobby.notify")

local SHOWN_PLACES = 10

local Weekly = DS.Store:Leaderboard("weekly", { Keep = "Sum", Reset = Rules.WEEK })

local Board = { Weekly = Weekly }

---@param uid integer
---@return Standing[] standings The first places, and this player's if it is further down.
function Board.Describe(uid)
  local standings = {}
  local function add(rank, owner, points)
    local standing =
      { rank = rank, uid = owner, name = nameOf(owner), points = points, prize = Rules.PRIZES[rank] }
    table.insert(standings, standing)
  end
  for _, standing in ipairs(Weekly:Top(SHOWN_PLACES)) do
    add(standing.Rank, standing.Key, standing.Score)
  end
  local rank, points = Weekly:Rank(uid)
  if rank and rank > SHOWN_PLACES then
    add(rank, uid, points)
  end
  return standings
end

---Mails a week's prizes. A job can run twice, so the week is the transaction's key.
---@param dueTime integer When the week has ended, which is long ago if the job runs late.
function Board:PayOut(dueTime)
  local week = { Time = dueTime, Previous = true }
  local startedAt, endedAt = Weekly:GetPeriod(week)
  local winners = Weekly:Top(#Rules.PRIZES, week)
  DS.Store:Transact(function(tx)
    for _, winner in ipairs(winners) do
      Mail.Put(tx:Get(Mail.Boxes, winner.Key), {
        sender = "Arena",
        text = ("You took place %d on last week's board."):format(winner.Rank),
        coins = Rules.PRIZES[winner.Rank],
        time = endedAt,
      })
    end
  end, { Once = ("prizes/%d"):format(startedAt) })
  for _, winner in ipairs(winners) do
    notify(winner.Key)
  end
end

return Board
