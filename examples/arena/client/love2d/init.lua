-- LÖVE's half of the client: it draws and reads input, and knows no rules. It makes the `View` and the `LobbyView`
-- that host.ts makes for a page.

local Controls = require("love2d.controls")
local Effects = require("love2d.effects")
local Hud = require("love2d.hud")
local Menu = require("love2d.menu")
local Pen = require("love2d.pen")
local Scene = require("love2d.scene")
local Social = require("love2d.social")
local Sounds = require("love2d.sounds")
local Widgets = require("love2d.widgets")

local View = {
  Input = Controls.Read,
  Shot = Scene.AddShot,
  Wound = Effects.AddWound,
  Blast = Effects.AddBlast,
}

function View.SetUp(map, rules)
  Scene.map, Scene.rules = map, rules
  love.window.setTitle("Arena")
end

function View.OnMenu(play, leave, wear)
  Menu.play, Hud.leave, Menu.wear = play, leave, wear
end

function View.ShowLobby(profile, hats)
  Menu.profile, Menu.hats, Hud.match = profile, hats, nil
end

function View.ShowMatch(match)
  Hud.match = match
end

function View.Kill(killer, victim, isOurs, x, z)
  Hud.AddToFeed(killer, victim, isOurs)
  Effects.Burst(x, z, Pen.ColourOf(not isOurs), 28, 9)
  Sounds.Play(isOurs and "score" or "loss")
end

function View.Draw(heroes, things, seconds)
  if not Scene.map then
    return
  end
  local own = Scene.Draw(heroes, things, seconds)
  Widgets.Begin()
  if Hud.match then
    Hud.Draw(own and own.state, Scene.rules)
  elseif Menu.profile then
    Menu.Draw()
  end
end

local LobbyView = { ShowChat = Social.AddChat, Notify = Menu.Notify }

function LobbyView.OnActions(actions)
  Social.actions = actions
end

function LobbyView.Show(uid, overview)
  Social.uid, Social.overview = uid, overview
end

function LobbyView.ShowSearch(isSearching)
  Menu.isSearching = isSearching
end

function love.wheelmoved(_, notches)
  Social.Scroll(-notches)
end

function love.mousepressed(x, y, button)
  if button ~= 1 or not Widgets.Click(x, y) then
    Controls.Press("mouse" .. button)
  end
end

function love.keypressed(key, scancode)
  if Hud.match then
    Controls.Press(scancode)
  else
    Social.OnKey(key)
  end
end

function love.textinput(text)
  if not Hud.match then
    Social.OnText(text)
  end
end

return { View = View, LobbyView = LobbyView }
