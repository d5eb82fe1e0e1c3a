local Map = require("map")
local Profiles = require("profiles")
local Rules = require("rules")

local EAST = math.pi / 2

---Joins a match with the game's own client script. What is put into `keys` is the player's input.
local function play()
  local keys = { x = 0, z = 0, aim = EAST, fire = false, rocket = false, dash = false }
  local View = {
    Input = function()
      return keys
    end,
  }
  local player = Test.Play({ Host = { View = View }, Network = "150ms" })
  Test.WaitUntil(function()
    return player.Room
  end)
  player:Run(function()
    Game.Play()
  end)
  Test.WaitUntil(function()
    return player:GetEntities("match")[1]
  end)
  return player, keys
end

---The hero of a seat, as this player sees it.
local function heroOf(player, seat)
  for _, hero in ipairs(player:GetEntities("hero")) do
    if hero.State.seat == seat then
      return hero
    end
  end
end

local function place(room, seat, x, z)
  room:Run(function(index, point)
    Game.heroes[index]:Teleport(point)
  end, seat, Vector(x, 0, z))
end

describe("a duel at 150 ms", function()
  local ann, annKeys, bob, bobKeys, room

  before_each(function()
    ann, annKeys = play()
    bob, bobKeys = play()
    room = Test.Room(ann.Room)
    room:Run(function()
      Game.heroes[3]:Destroy()
      Game.heroes[4]:Destroy()
    end)
    place(room, 1, -9, -2.5)
    place(room, 2, -2, -2.5)
    Wait(Rules.SHIELD_SECONDS)
  end)

  it("moves a hero before the server has heard of the key, and further with a dash", function()
    annKeys.x = 1
    Wait(0.06)
    assert.is_true(heroOf(ann, 1).Position.X > -8.9)
    assert.near(-9, room:Get("Game").heroes[1].Position.X, 0.001)
    annKeys.dash = true
    Wait(0.25)
    assert.is_true(heroOf(ann, 1).Position.X > -6)
  end)

  it("scores a kill, saves its coins, and brings the victim back", function()
    annKeys.fire = true
    assert.equal(2, bob:Await(MessageEnum.E_KILL).victim)
    annKeys.fire = false
    Wait(Rules.RESPAWN_SECONDS + 0.2)
    assert.same({ 1, 0 }, ann:GetEntities("match")[1].State.scores)
    assert.equal(50 + Rules.KILL_COINS, Profiles:Get(ann.UID).coins)
    assert.equal(Rules.HEALTH, heroOf(bob, 2).State.health)
  end)

  it("stops shots at a wall, and tells a rival nothing of the ammunition", function()
    place(room, 1, -6, 0.5)
    place(room, 2, -1.5, 0.5)
    Wait(0.5)
    annKeys.fire = true
    Wait(1)
    assert.equal(Rules.HEALTH, heroOf(bob, 2).State.health)
    assert.is_true(heroOf(bob, 1).State.shots > 2)
    assert.is_true(heroOf(ann, 1).State.ammo > 0)
    assert.equal(0, heroOf(bob, 1).State.ammo)
  end)

  it("shows a rocket at once, and wounds with its blast", function()
    annKeys.rocket = true
    Wait(0.06)
    assert.equal(1, #ann:GetEntities("rocket"))
    bob:Await(MessageEnum.E_BLAST)
    Wait(0.2)
    assert.near(Rules.HEALTH - Rules.BLAST_DAMAGE, heroOf(bob, 2).State.health, 10)
    assert.equal(0, #ann:GetEntities("rocket"))
  end)

  it("hides a hero in a bush until it fires, or an enemy comes near", function()
    local bush = Map.bushes[1]
    place(room, 2, bush.x, bush.z)
    Wait(0.3)
    assert.is_nil(heroOf(ann, 2))
    bobKeys.fire = true
    Wait(0.5)
    assert.is_not_nil(heroOf(ann, 2))
    bobKeys.fire = false
    Wait(Rules.EXPOSED_SECONDS + 0.5)
    assert.is_nil(heroOf(ann, 2))
    place(room, 1, bush.x - 2, bush.z)
    Wait(0.3)
    assert.is_not_nil(heroOf(ann, 2))
  end)

  it("gives a bot the seat of a player who leaves", function()
    bob:Leave()
    Wait(0.5)
    assert.matches("bot", ann:GetEntities("match")[1].State.seats[2].name)
    assert.is_nil(heroOf(ann, 2).Owner)
  end)
end)

it("has bots that fight, pays for a round, and starts the next", function()
  local ann = Test.Join({ Kind = "match" })
  ann:Await(MessageEnum.E_KILL)
  Test.Room(ann.Room):Run(function()
    Game.match.scores, Game.match.seconds = { 5, 0 }, 1
  end)
  Wait(1.5)
  assert.is_true(ann:GetEntities("match")[1].State.over)
  local profile = Profiles:Get(ann.UID)
  assert.same({ 50 + Rules.WIN_COINS, 1 }, { profile.coins, profile.wins })
  Wait(Rules.BREAK_SECONDS)
  assert.same({ 0, 0 }, ann:GetEntities("match")[1].State.scores)
  assert.equal(4, #ann:GetEntities("hero"))
end)

it(
  "sells a hat once, refuses what is too dear or unknown, and keeps the hat for the device's next match",
  function()
    local ann = Test.Join({ Device = "phone" })
    assert.equal(MessageError.E_TOO_FEW_COINS, (ann:Request(MessageEnum.E_WEAR, { hat = "crown" })))
    assert.equal(MessageError.E_NO_SUCH_HAT, (ann:Request(MessageEnum.E_WEAR, { hat = "boot" })))
    for _ = 1, 2 do
      local _, profile = ann:Request(MessageEnum.E_WEAR, { hat = "cap" })
      assert.same({ 10, { "cap" } }, { profile.coins, profile.hats })
    end
    ann:Leave()
    ann = Test.Join({ Device = "phone", Kind = "match" })
    Wait(0.3)
    assert.equal("cap", ann:GetEntities("match")[1].State.seats[1].hat)
  end
)
