-- Runs once in each room. Clients only ask: what happens is decided here.

local Chat = require("chat")
local Guard = require("guard")
local Loot = require("loot")
local Map = require("map")
local Overlays = require("overlays")
local Thief = require("thief")
local Vault = require("vault")

local FAR_BEYOND_THE_LEVEL = 100

local Game = {
  ---@type table<integer, ServerThief> By UID.
  thieves = {},
  ---@type ServerGuard[]
  guards = {},
}

---@param uid integer
---@param point Vector
function Game:OnMove(uid, point, reply)
  -- No comparison holds for NaN, so this refuses that too.
  local isNear = Map.CAMP:Distance(point) < FAR_BEYOND_THE_LEVEL
  if isNear then
    self.thieves[uid]:WalkTo(point)
  end
  reply(isNear and MessageError.E_SUCCESS or MessageError.E_BAD_POINT)
end

---@param uid integer
---@param say { text: string }
function Game:OnSay(uid, say, reply)
  reply(Chat.Say(self.thieves[uid], say.text))
end

---@param uid integer
---@param watch Overlays.Watch
function Game:OnWatch(uid, watch, reply)
  self.overlays.watches[uid] = watch
  reply(MessageError.E_SUCCESS)
end

function OnStart()
  DS.World:Spawn({ Kind = "camp", Position = Map.CAMP })
  Loot.Place("crown", Map.CROWN)
  for _, position in ipairs(Map.GEMS) do
    Loot.Place("gem", position)
  end
  for _, route in ipairs(Map.PATROLS) do
    table.insert(Game.guards, Guard:New(route))
  end
  Game.vault = Vault:New()
  Game.overlays = Overlays:New(Game.vault)

  DS.Network:RegisterMessage(MessageEnum.E_MOVE, Game, Game.OnMove)
  DS.Network:RegisterMessage(MessageEnum.E_SAY, Game, Game.OnSay)
  DS.Network:RegisterMessage(MessageEnum.E_WATCH, Game, Game.OnWatch)
end

function Update(dt)
  for _, thief in pairs(Game.thieves) do
    thief:Update()
  end
  for _, guard in ipairs(Game.guards) do
    guard:Update(dt, Game.thieves)
  end
  Game.vault:Update(dt)
end

function OnPlayerJoin(uid)
  Game.thieves[uid] = Thief:New(uid)
  Chat.Announce(Game.thieves[uid].body.State.name .. " joined")
end

function OnPlayerLeave(uid)
  local body = Game.thieves[uid].body
  Game.thieves[uid], Game.overlays.watches[uid] = nil, nil
  Chat.Announce(body.State.name .. " left")
  body:Destroy()
end
