-- Tells `View` what there is to show. The player's own hero moves by shared/hero.lua.

-- In a page, host.ts makes these.
if love then
  local views = require("love2d")
  View, LobbyView = views.View, views.LobbyView
end

local Map = require("map")
local Rules = require("rules")
require("hero")

local Game = {
  ---What each hero had when it was last seen, by seat.
  ---@type { id: integer, shots: integer, health: integer }[]
  last = {},
}

---@return Match? match
---@return Seat? own
local function currentMatch()
  local entity = Client.World:GetEntities("match")[1]
  for _, seat in ipairs(entity and entity.State.seats or {}) do
    if seat.uid == Client.UID then
      return entity.State, seat
    end
  end
end

---@param profile Profile
function Game:OnProfile(profile)
  View.ShowLobby(profile, Rules.HATS)
end

---@param hat string
function Game.Wear(hat)
  local _, profile = Client.Network:Request(MessageEnum.E_WEAR, { hat = hat })
  if profile then
    Game:OnProfile(profile)
  end
end

function Game.Play()
  Game.last = {}
  Client:Join({ Kind = "match" })
end

function Game.Leave()
  Client:Join({ Room = "main" })
end

---@param blast Blast
function Game:OnBlast(blast)
  View.Blast(blast.x, blast.z, Rules.BLAST_RADIUS)
end

---@param kill Kill
function Game:OnKill(kill)
  local match, own = currentMatch()
  if match then
    local killer, victim = match.seats[kill.killer], match.seats[kill.victim]
    View.Kill(killer.name, victim.name, killer.team == own.team, kill.x, kill.z)
  end
end

Client.Network:RegisterMessage(MessageEnum.E_PROFILE, Game, Game.OnProfile)
Client.Network:RegisterMessage(MessageEnum.E_BLAST, Game, Game.OnBlast)
Client.Network:RegisterMessage(MessageEnum.E_KILL, Game, Game.OnKill)
View.OnMenu(Game.Play, Game.Leave, Game.Wear)

-- A bot has no screens for friends, chat, mail and rated matches.
if LobbyView then
  require("lobby")
end

---@param match Match
---@param own Seat
local function showMatch(match, own)
  local seats = {}
  for index, seat in ipairs(match.seats) do
    seats[index] = { seat = seat, isAlly = seat.team == own.team, isOwn = seat == own }
  end
  View.ShowMatch({
    ours = match.scores[own.team],
    theirs = match.scores[3 - own.team],
    goal = Rules.WINNING_SCORE,
    seconds = match.seconds,
    isOver = match.over,
    seats = seats,
  })
end

function OnEntityChanged(entity)
  local match, own = currentMatch()
  if match and entity.Kind == "match" then
    showMatch(match, own)
  elseif entity.Kind == "hero" then
    local state, at = entity.State, entity.Position
    local last = Game.last[state.seat]
    if last and last.id == entity.Id then
      if state.shots > last.shots then
        View.Shot(state.seat, Rules.SHOT_RANGE)
      end
      if state.health ~= last.health then
        View.Wound(state.seat, last.health - state.health, at.X, at.Z)
      end
    end
    Game.last[state.seat] = { id = entity.Id, shots = state.shots, health = state.health }
  end
end

-- A hero that shoots from a bush comes back into view with its shot counted.
OnEntityAdded = OnEntityChanged

function Update(dt)
  local match, own = currentMatch()
  local heroes, things = {}, {}
  for _, entity in ipairs(match and Client.World:GetEntities() or {}) do
    local x, _, z, heading = entity:GetPose()
    local state = entity.State
    local shown = { x = x, z = z, heading = heading, isAlly = state ~= nil and state.team == own.team }
    if entity.Kind == "hero" then
      local seat = match.seats[state.seat]
      shown.state, shown.name, shown.hat, shown.isOwn = state, seat.name, seat.hat, seat == own
      table.insert(heroes, shown)
    elseif entity.Kind ~= "match" then
      shown.kind = entity.Kind
      table.insert(things, shown)
    end
  end
  View.Draw(heroes, things, dt)
end

function OnStart()
  View.SetUp(Map, Rules)
end
