-- Shows the game. `View`, `Hud` and `Figure` come from host.ts in a page, and from native/ in the native host.
-- luacheck: read globals View Hud Figure

local Rules = require("rules")

local KEYS = { n = "navmesh", p = "paths", t = "timing" }

---@class Screen: Seat
local Screen = {}

---@type table<integer, Figure> By the entity's id.
local figures = {}
local isHudStale = true

---@param game ClientGame
---@param key string
local function onKey(game, key)
  local overlay = KEYS[key]
  if overlay then
    game:Toggle(overlay)
    Hud.SetPressed(key, game.shown[overlay])
    View.ShowOverlays(game.shown.navmesh, game.shown.paths)
  end
end

function Screen.Start(game)
  View.Start({
    sightRange = Rules.SIGHT_RANGE,
    sightAngle = Rules.SIGHT_ANGLE,
    campRadius = Rules.CAMP_RADIUS,
  })
  View.OnPoint(function(point)
    game:WalkTo(point)
  end)
  Hud.OnChat(Rules.MAX_CHAT_LENGTH, function(text)
    game:Say(text, function()
      Hud.RestoreDraft(text)
    end)
  end)
  Hud.OnKey(function(key)
    onKey(game, key)
  end)

  Client.Network:RegisterMessage(MessageEnum.E_CHAT, Screen, function(_, chat)
    Hud.AddChat(chat.text, chat.name, chat.color)
  end)
  Client.Network:RegisterMessage(MessageEnum.E_NOTICE, Screen, function(_, notice)
    Hud.Flash(notice.text)
  end)
  Client.Network:RegisterMessage(MessageEnum.E_NAVMESH, Screen, function(_, navmesh)
    View.DrawNavmesh(navmesh.triangles)
  end)
  Client.Network:RegisterMessage(MessageEnum.E_PATHS, Screen, function(_, message)
    View.DrawPaths(message.paths)
  end)
end

function Screen.Join(game)
  game:Watch()
end

function Screen.Flash(text)
  Hud.Flash(text)
end

function Screen.Show(_, entity)
  local figure, state = figures[entity.Id] or Figure:New(entity.Kind), entity.State
  figures[entity.Id], isHudStale = figure, true
  if entity.Kind == "thief" then
    figure:Dress(state.name, state.color, state.loot)
  elseif entity.Kind == "guard" then
    figure.IsActive = state.is_chasing
  elseif entity.Kind == "door" then
    figure.IsActive = state.is_open
  end
  if entity.Owner == Client.UID then
    View.Follow(figure)
  end
end

function Screen.Hide(_, entity)
  figures[entity.Id]:Remove()
  figures[entity.Id], isHudStale = nil, true
end

function Screen.Draw(game, dt)
  for _, entity in ipairs(Client.World:GetEntities()) do
    figures[entity.Id]:Place(entity.Position, entity.Heading)
  end
  if isHudStale then
    isHudStale = false
    Hud.DrawScores(game:Ranking())
    Hud.DrawHint(game:Hint())
  end
  Hud.DrawTiming(game.shown.timing and game:Timing() or "")
  View.Render(dt)
end

return Screen
