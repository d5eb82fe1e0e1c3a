local Mail = require("lobby.mail")
local Profiles = require("profiles")
local Results = require("results")
local Rules = require("rules")
local Weekly = require("lobby.board").Weekly

local E = MessageEnum

local function ask(player, id, message)
  return (player:Request(id, message or {}))
end

local function overviewOf(player)
  assert.equal(0, ask(player, E.E_REFRESH))
  local overviews = player:Received(E.E_OVERVIEW)
  return overviews[#overviews]
end

---Makes two players ask each other for a friendship or a party.
local function agree(id, one, other)
  assert.equal(0, ask(one, id, { uid = other.UID }))
  assert.equal(0, ask(other, id, { uid = one.UID }))
end

local function waitForMatch(player)
  return Test.WaitUntil(function()
    return player.Room ~= "main" and player:GetEntities("match")[1] and player.Room
  end)
end

it("carries chat between lobbies, shows it to a newcomer, and refuses floods and bad text", function()
  local ann, bob = Test.Join(), Test.Join({ Room = "annex" })
  assert.equal(MessageError.E_BAD_TEXT, ask(ann, E.E_SAY, { text = " " }))
  assert.equal(MessageError.E_BAD_TEXT, ask(ann, E.E_SAY, { text = ("x"):rep(201) }))
  assert.equal(0, ask(ann, E.E_SAY, { text = ("é"):rep(200) }))
  assert.equal(MessageError.E_TOO_SOON, ask(ann, E.E_SAY, { text = "again" }))
  local heard = bob:Await(E.E_CHAT, function(chat)
    return not chat.replaces
  end)
  assert.equal(ann.UID, heard.lines[1].uid)
  assert.same(heard.lines, Test.Join():Await(E.E_CHAT).lines)
end)

it("makes friends only of two who both ask", function()
  local ann, bob = Test.Join(), Test.Join()
  assert.equal(MessageError.E_YOURSELF, ask(ann, E.E_BEFRIEND, { uid = ann.UID }))
  assert.equal(MessageError.E_NOT_ONLINE, ask(ann, E.E_BEFRIEND, { uid = 5 }))
  assert.equal(0, ask(ann, E.E_BEFRIEND, { uid = bob.UID }))
  bob:Await(E.E_CHANGED)
  assert.equal(ann.UID, overviewOf(bob).requests[1].uid)
  assert.equal(MessageError.E_NOT_A_FRIEND, ask(ann, E.E_INVITE, { uid = bob.UID }))
  assert.equal(MessageError.E_NOT_A_FRIEND, ask(ann, E.E_SEND_LETTER, { to = bob.UID, text = "hi" }))
  assert.equal(0, ask(bob, E.E_UNFRIEND, { uid = ann.UID }))
  assert.same({ {}, {} }, { overviewOf(bob).requests, overviewOf(ann).friends })
end)

describe("two friends", function()
  local ann, bob

  before_each(function()
    ann, bob = Test.Join(), Test.Join({ Device = "phone" })
    agree(E.E_BEFRIEND, ann, bob)
  end)

  it("see each other come and go, in any room", function()
    assert.is_true(overviewOf(ann).friends[1].online)
    bob:Leave()
    assert.is_false(ann:Await(E.E_PRESENCE).online)
    assert.is_false(overviewOf(ann).friends[1].online)
    Test.Join({ Device = "phone", Kind = "match" })
    assert.is_true(ann:Await(E.E_PRESENCE).online)
  end)

  it("mail coins while one is offline, once however often either asks", function()
    bob:Leave()
    local function send(key, coins)
      return ask(ann, E.E_SEND_LETTER, { key = key, to = bob.UID, text = "For a cap", coins = coins })
    end
    assert.same({ 0, 0 }, { send(1, 20), send(1, 20) })
    assert.same({ MessageError.E_TOO_FEW_COINS, MessageError.E_BAD_GIFT }, { send(2, 31), send(3, -1) })
    bob = Test.Join({ Device = "phone" })
    local letters = bob:Await(E.E_OVERVIEW).letters
    assert.same({ 1, "For a cap" }, { #letters, letters[1].text })
    assert.equal(0, ask(bob, E.E_TAKE_LETTER, { id = letters[1].id }))
    assert.equal(MessageError.E_NO_SUCH_LETTER, ask(bob, E.E_TAKE_LETTER, { id = letters[1].id }))
    assert.same({ 30, 70 }, { Profiles:Get(ann.UID).coins, Profiles:Get(bob.UID).coins })
  end)

  it("search as a party, until one cancels or goes elsewhere", function()
    agree(E.E_INVITE, ann, bob)
    local function awaitEnd(reason)
      ann:Await(E.E_SEARCH_STATUS, function(status)
        return status.reason == reason
      end, 1)
    end
    assert.equal(0, ask(ann, E.E_SEARCH))
    assert.equal(MessageError.E_SEARCHING, ask(bob, E.E_SEARCH))
    ask(bob, E.E_CANCEL_SEARCH)
    awaitEnd("cancelled")
    assert.equal(0, ask(ann, E.E_SEARCH))
    bob:Leave()
    awaitEnd("left")
    assert.equal(MessageError.E_PARTNER_ELSEWHERE, ask(ann, E.E_SEARCH))
    ask(ann, E.E_LEAVE_PARTY)
    assert.equal(0, ask(ann, E.E_SEARCH))
    waitForMatch(ann)
  end)

  it("win a rated match as one team, and come back with their party, rating and points", function()
    agree(E.E_INVITE, ann, bob)
    local cat, dan = Test.Join(), Test.Join()
    for _, player in ipairs({ cat, ann, dan }) do
      assert.equal(0, ask(player, E.E_SEARCH))
    end
    local room = waitForMatch(ann)
    assert.same({ room, room, room }, { waitForMatch(bob), waitForMatch(cat), waitForMatch(dan) })
    Wait(0.5)
    local teamOf = {}
    for _, seat in ipairs(ann:GetEntities("match")[1].State.seats) do
      teamOf[seat.uid] = seat.team
    end
    assert.equal(teamOf[ann.UID], teamOf[bob.UID])

    dan:Leave()
    Test.Room(room):Run(function(team)
      Game.match.scores[team], Game.match.seconds = 5, 1
    end, teamOf[ann.UID])
    Wait(Rules.BREAK_SECONDS + 2)
    assert.equal("main", ann.Room)
    local winner, leaver = Profiles:Get(ann.UID), Profiles:Get(dan.UID)
    assert.same({ 1016, 1, 50 + Rules.WIN_COINS }, { winner.rating, winner.wins, winner.coins })
    assert.equal(984, leaver.rating)
    local overview = overviewOf(ann)
    assert.same({ bob.UID, Rules.WIN_POINTS }, { overview.partner, overview.standings[1].points })
  end)
end)

it("pays for a match once, though its room runs twice", function()
  Results.Save("rated~1", { { 7 }, {} }, { 3, 1 })
  Results.Save("rated~1", { { 7 }, {} }, { 0, 1 })
  assert.same({ 50 + Rules.WIN_COINS, 1016 }, { Profiles:Get(7).coins, Profiles:Get(7).rating })
  assert.same({ 3, 1 }, Results.Find("rated~1").scores)
end)

it("mails the prizes when the week ends, once, and starts an empty board", function()
  Test.SetTime("2030-01-06T23:59:50Z")
  local ann = Test.Join()
  for uid, points in pairs({ [ann.UID] = 9, [2] = 6, [3] = 4, [4] = 1 }) do
    Weekly:Submit(uid, points)
  end
  ann:Await(E.E_CHANGED)
  require("lobby.board"):PayOut((Weekly:GetPeriod()))
  local overview = overviewOf(ann)
  assert.same({ 1, 300, {} }, { #overview.letters, overview.letters[1].coins, overview.standings })
  assert.same({ 75, {} }, { Mail.Boxes:Get(3).letters[1].coins, Mail.Boxes:Get(4).letters })
end)

it("mails a week's prizes even if the job runs weeks late", function()
  Test.SetTime("2030-01-06T12:00:00Z")
  Test.Room("treasurer")
  Weekly:Submit(7, 9)
  Test.SetTime("2030-01-29T12:00:00Z")
  Wait(120)
  local letters = Mail.Boxes:Get(7).letters
  assert.same({ 1, 300 }, { #letters, letters[1].coins })
end)

it("refuses a forged or malformed payment, and pays a repeated one once", function()
  local function call(body, signed)
    local headers = { ["X-Signature"] = signed and Test.SignHmac("ARENA_PAY_SECRET", signed) }
    return Test.CallRoute("POST", "/pay", { Body = body, Headers = headers }).Status
  end
  local body = Json.Encode({ id = "p1", uid = 7, coins = 500 })
  assert.same({ 401, 401 }, { call(body), call(body, Json.Encode({ id = "p1", uid = 7, coins = 5 })) })
  for _, bad in ipairs({ "{", "7", '{ "id": "p2", "uid": 7, "coins": -5 }' }) do
    assert.equal(400, call(bad, bad))
  end
  assert.same({ 200, 200 }, { call(body, body), call(body, body) })
  assert.equal(550, Profiles:Get(7).coins)
end)
