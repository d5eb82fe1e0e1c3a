-- What the game keeps about its players. Rooms share no Lua, so the lobby and the matches both learn it from the store.

local Players = DS.Store:Collection("players", { Type = "Record" })
local Wins = DS.Store:Leaderboard("wins", { Keep = "Sum" })

local Records = {}

---@param uid integer
---@return string? room The match that the player was last sent to, unless that is known to be over.
function Records.MatchOf(uid)
  local match = Players:Get(uid).match
  return match ~= "" and match or nil
end

---@param uid integer
---@param room string
function Records.EnterMatch(uid, room)
  Players:Update(uid, function(record)
    record.match = room
  end)
end

---@param uid integer
---@param room string
function Records.LeaveMatch(uid, room)
  Players:Update(uid, function(record)
    if record.match == room then
      record.match = ""
    end
  end)
end

---It is safe to call again after a failure, since a match counts only once.
---@param room string
---@param winner integer
---@param loser integer
function Records.SaveResult(room, winner, loser)
  DS.Store:Transact(function(tx)
    local won, lost = tx:Get(Players, winner), tx:Get(Players, loser)
    lost.losses = lost.losses + 1
    for _, record in ipairs({ won, lost }) do
      record.match = record.match ~= room and record.match or ""
    end
    tx:Submit(Wins, winner, 1)
    tx:Submit(Wins, loser, 0)
  end, { Once = "result/" .. room })
end

local function Standing(uid, rank, wins)
  return {
    uid = uid,
    rank = rank,
    name = DS.Accounts:GetName(uid),
    wins = wins,
    losses = Players:Get(uid).losses,
  }
end

---@param uid integer
---@return table standing Without a rank if the player has finished no match.
function Records.StandingOf(uid)
  return Standing(uid, Wins:Rank(uid))
end

---@return table[] standings
function Records.Top()
  local top = {}
  for index, score in ipairs(Wins:Top(10)) do
    top[index] = Standing(score.Key, score.Rank, score.Score)
  end
  return top
end

return Records
