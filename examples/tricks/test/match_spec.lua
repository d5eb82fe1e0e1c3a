local Records = require("records")
local Rules = require("rules")

local function SignIn(name)
  local player = Test.Client()
  assert.are.equal(0, player:SignIn({ Name = name, Password = name .. "'s secret" }))
  assert.are.equal(0, player:Join())
  return player
end

local function Seek(name)
  local player = SignIn(name)
  player:Send(MessageEnum.E_SEEK)
  return player
end

---Goes through the lobby to the player's match.
local function Sit(player)
  assert.are.equal(0, player:Join({ Room = player:Await(MessageEnum.E_INVITE).room }))
  return player, player:Await(MessageEnum.E_SEAT)
end

local function Pair()
  local ann, bob = Seek("ann"), Seek("bob")
  return Sit(ann), (Sit(bob))
end

local function IsOver(seat)
  return seat.won ~= nil
end

it("lets nobody pose as another", function()
  local ann = SignIn("ann")
  for _, name in ipairs({ "ann", "ANN" }) do
    assert.are.equal(NetError.E_REFUSED, (Test.Client():SignIn({ Name = name, Password = "a wild guess" })))
  end
  assert.are.equal(NetError.E_REFUSED, (Test.Client():Join()))
  assert.are.equal(ann.UID, SignIn("ann").UID)
end)

it("makes a player follow suit", function()
  local hand = { { suit = "♠", rank = 9 }, { suit = "♥", rank = 14 } }
  assert.is_false(Rules.CanPlay(hand, 2, { suit = "♠", rank = 10 }))
  assert.is_true(Rules.CanPlay(hand, 2, { suit = "♣", rank = 10 }))
end)

it("refuses a card out of turn, or one that is not in the hand", function()
  local ann, bob = Pair()
  assert.are.equal(MessageError.E_NOT_YOUR_TURN, bob:Request(MessageEnum.E_PLAY, { index = 1 }))
  assert.are.equal(MessageError.E_NOT_PLAYABLE, ann:Request(MessageEnum.E_PLAY, { index = Rules.HAND + 1 }))
end)

it("shows a hand to its owner alone, who gets it back after leaving", function()
  local ann, bob = Pair()
  local hand = ann:Received(MessageEnum.E_SEAT)[1].hand
  local heard = Json.Encode(bob:Received(MessageEnum.E_SEAT))
  for _, card in ipairs(hand) do
    assert.is_nil(heard:find(Json.Encode(card), 1, true))
  end
  assert.are.equal(NetError.E_REFUSED, (SignIn("eve"):Join({ Room = ann.Room })))
  ann:Leave()
  assert.are.same(hand, select(2, Sit(SignIn("ann"))).hand)
end)

it("tells the time that is left, and then plays a card for one who has not", function()
  local _, bob = Pair()
  assert.is_near(Rules.TURN_SECONDS, bob:Received(MessageEnum.E_SEAT)[1].seconds_left, 0.1)
  local seat = bob:Await(MessageEnum.E_SEAT, function(seat)
    return seat.your_turn
  end, Rules.TURN_SECONDS + 1)
  assert.are.same({ Rules.HAND - 1 }, { seat.rival.cards, seat.won })
end)

it("pairs nobody who has stopped seeking, and one who is away only once it is back", function()
  local eve = Seek("eve")
  eve:Send(MessageEnum.E_STOP_SEEKING)
  local ann = Seek("ann")
  Wait(1)
  ann:Cut()
  Wait(10)
  local bob = Seek("bob")
  Wait(5)
  assert.are.same({}, bob:Received(MessageEnum.E_INVITE))
  ann:Restore()
  assert.are.equal(ann:Await(MessageEnum.E_INVITE).room, bob:Await(MessageEnum.E_INVITE).room)
  assert.are.same({}, eve:Received(MessageEnum.E_INVITE))
end)

it("calls a match off if a player does not come", function()
  local ann, bob = Seek("ann"), Seek("bob")
  Sit(bob)
  Wait(Rules.ARRIVAL_SECONDS + 1)
  assert.are.same({ "your rival did not come", {} }, { bob.Reason, Records.Top() })
  assert.is_nil(Records.MatchOf(ann.UID))
end)

it("ends a match whose result cannot be saved yet, and saves it later", function()
  local ann = Pair()
  local room = Test.Room(ann.Room)
  room:Run(function()
    local records = require("records")
    records.RealSaveResult, records.SaveResult =
      records.SaveResult, function()
        error("the store has failed")
      end
  end)
  ann:Await(MessageEnum.E_SEAT, IsOver, 300)
  assert.are.same({}, Records.Top())
  room:Run(function()
    local records = require("records")
    records.SaveResult = records.RealSaveResult
  end)
  Wait(5)
  assert.are.equal(2, #Records.Top())
end)

it("keeps the lobby's standings fresh, with each player's own row", function()
  local ann = SignIn("ann")
  assert.are.equal(0, ann:Await(MessageEnum.E_STANDINGS).own.rank)
  for winner = 1, 11 do
    Records.SaveResult("match " .. winner, winner, ann.UID)
  end
  local standings = ann:Await(MessageEnum.E_STANDINGS, function(standings)
    return standings.own.losses == 11
  end)
  assert.are.same({ 10, 12, "ann" }, { #standings.top, standings.own.rank, standings.own.name })
end)

it("is played to the end by two bots", function()
  Test.Play({ Headless = true })
  Test.Play({ Headless = true })
  Wait(Rules.HAND * Rules.PAUSE_SECONDS + 2)
  assert.are.equal(2, #Records.Top())
end)
