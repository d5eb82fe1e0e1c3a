-- A match: four seats, and a bot in each that no player has. A rated match is one round; any other goes on.

local Bot = require("bot")
local Combat = require("combat")
local Friends = require("lobby.friends")
local Hero = require("hero")
local Map = require("map")
local Pickups = require("pickups")
local Profiles = require("profiles")
local Results = require("results")
local Rules = require("rules")
local nameOf = require("names")

local Game = {
  ---The state of the entity that shows everyone the seats and the score.
  ---@type Match
  match = nil,
  ---By seat. A dead hero stays here until the next one is spawned.
  ---@type DS.Entity[]
  heroes = {},
}

local BOT_NAMES = { "Bolt", "Rivet", "Cog", "Sprocket" }
local IS_RATED = DS.Kind == "rated"

---@param index integer
function Game.Spawn(index)
  local seat, start = Game.match.seats[index], Map.starts[index]
  if Game.heroes[index] then
    Game.heroes[index]:Destroy()
  end
  if Game.match.over then
    return
  end
  local hero = DS.World:Spawn({
    Kind = "hero",
    Owner = seat.uid,
    Position = Vector(start.x, 0, start.z),
    Heading = math.atan(-start.x, 0),
    Radius = Rules.RADIUS,
    Height = 1.6,
    StateType = "Hero",
    State = {
      seat = index,
      team = seat.team,
      health = Rules.HEALTH,
      shielded = true,
      ammo = Rules.AMMO,
      rockets = 1,
    },
    OwnerOnly = { "ammo", "rockets", "cooldown", "reload", "dash" },
  })
  hero.exposed, hero.shield = 0, Rules.SHIELD_SECONDS
  hero.bot = not seat.uid and Bot:New(hero)
  Game.heroes[index] = hero
end

---@param index integer
---@param uid? integer Nil gives the seat to a bot.
---@param hat? string
function Game.Seat(index, uid, hat)
  local name = uid and nameOf(uid) or BOT_NAMES[index] .. " (bot)"
  Game.match.seats[index] = { name = name, team = 2 - index % 2, uid = uid, hat = hat }
  Game.Spawn(index)
end

---@param seat Seat
---@param gains table<string, integer> What to add to the fields of the profile.
function Game.Reward(seat, gains)
  seat.coins = seat.coins + gains.coins
  if seat.uid then
    Async(Profiles.Update, Profiles, seat.uid, function(profile)
      for field, gain in pairs(gains) do
        profile[field] = profile[field] + gain
      end
    end)
  end
end

function Game.StartRound()
  local match = Game.match
  match.scores, match.seconds, match.over = { 0, 0 }, Rules.ROUND_SECONDS, false
  for index, seat in ipairs(match.seats) do
    seat.kills, seat.deaths, seat.coins = 0, 0, 0
    Game.Spawn(index)
  end
end

function Game.SaveResult()
  Results.Save(DS.Room, DS.Matchmaker:GetTeams(), { Game.match.scores[1], Game.match.scores[2] })
end

function Game.EndRound()
  local match = Game.match
  match.seconds, match.over = Rules.BREAK_SECONDS, true
  for index, seat in ipairs(match.seats) do
    local hasWon = match.scores[seat.team] > match.scores[3 - seat.team]
    local coins = hasWon and Rules.WIN_COINS or Rules.ROUND_COINS
    if IS_RATED then
      seat.coins = seat.coins + coins
    else
      Game.Reward(seat, { coins = coins, wins = hasWon and 1 or 0 })
    end
    Game.heroes[index]:Destroy()
  end
  if IS_RATED then
    Async(Game.SaveResult)
  end
end

function Game.CountDown()
  local match = Game.match
  match.seconds = math.max(match.seconds - 1, 0)
  if match.seconds > 0 then
    return
  elseif not match.over then
    Game.EndRound()
  elseif IS_RATED then
    -- Nobody goes before the result is saved. If the database is down, the next second tries again.
    Game.SaveResult()
    for _, uid in ipairs(DS:GetPlayers()) do
      Async(DS.Players.Move, DS.Players, uid, "main")
    end
  else
    Game.StartRound()
  end
end

function Combat.OnKill(killer, victim)
  local match, hero = Game.match, Game.heroes[victim]
  local winner, loser, at = match.seats[killer], match.seats[victim], hero.Position
  hero:Destroy()
  winner.kills, loser.deaths = winner.kills + 1, loser.deaths + 1
  match.scores[winner.team] = match.scores[winner.team] + 1
  Game.Reward(winner, { coins = Rules.KILL_COINS, kills = 1 })
  DS.Network:BroadcastMessage(MessageEnum.E_KILL, { killer = killer, victim = victim, x = at.X, z = at.Z })
  if match.scores[winner.team] >= Rules.WINNING_SCORE then
    return Game.EndRound()
  end
  Timer.After(Rules.RESPAWN_SECONDS, function()
    -- The seat has a new hero already if it has changed hands.
    if Game.heroes[victim] == hero then
      Game.Spawn(victim)
    end
  end)
end

---@param uid? integer Nil finds a bot's seat.
---@param team? integer Nil stands for either.
---@return integer?
local function seatOf(uid, team)
  for index, seat in ipairs(Game.match.seats) do
    if seat.uid == uid and seat.team == (team or seat.team) then
      return index
    end
  end
end

---@param saved? { scores: integer[], seconds: integer }
function OnStart(_, saved)
  -- A room whose process has died starts afresh, and must not play a rated match that has its result.
  local result = IS_RATED and Results.Find(DS.Room)
  for _, wall in ipairs(Map.walls) do
    DS.World:AddObstacle({ Position = Vector(wall.x, 0, wall.z), Size = Vector(wall.width, 2, wall.depth) })
  end
  Game.match = DS.World:Spawn({ Kind = "match", StateType = "Match" }).State
  for index in ipairs(Map.starts) do
    Game.Seat(index)
  end
  Pickups.Start()
  Game.StartRound()
  if result then
    Game.match.scores = result.scores
    Game.EndRound()
  elseif saved then
    Game.match.scores, Game.match.seconds = saved.scores, saved.seconds
  end
  Timer.Every(1, Game.CountDown)
end

-- A round goes on with its score when a restart moves the room to another process.
function OnStop()
  local match = Game.match
  return not match.over and { scores = { match.scores[1], match.scores[2] }, seconds = match.seconds } or nil
end

function OnPlayerJoin(uid)
  local hat = Profiles:Get(uid).hat
  -- A player who joins between two rounds has no hero yet, and must still see the score.
  DS.World:SetView(uid, "All")
  Game.Seat(seatOf(nil, DS.Matchmaker:GetTeam(uid)), uid, hat)
  Async(Friends.Announce, uid, true)
end

function OnPlayerLeave(uid)
  Game.Seat(seatOf(uid))
  Friends.Announce(uid, false)
end

function OnAnnouncement(text)
  DS.Network:BroadcastMessage(MessageEnum.E_CHAT, { lines = { { name = "Arena", text = text } } })
end

function Update(dt)
  local uidsByTeam = { {}, {} }
  for index, seat in ipairs(Game.match.seats) do
    local hero = Game.heroes[index]
    uidsByTeam[seat.team][#uidsByTeam[seat.team] + 1] = seat.uid
    if hero:IsValid() then
      Pickups.Collect(hero)
      if hero.bot then
        Hero.Step(hero, hero.bot:Input(dt), dt)
      end
    end
  end
  Combat.Update(dt, uidsByTeam)
end
