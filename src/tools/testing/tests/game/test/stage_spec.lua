-- luacheck: globals Bank Sky Game asked

local helpers = require("test.helpers")
local ask = helpers.ask

describe("bare clients", function()
  it("send, request, and read pushes in order", function()
    local ann, bob = Test.Join(), Test.Join()
    assert.equal(42, ask(ann, 21))
    for n = 1, 4 do
      ann:Send(MessageEnum.E_ASK, { n = n, text = "tell" })
    end
    assert.same({ n = 1, text = "" }, bob:Await(MessageEnum.E_NEWS))
    bob:Await(MessageEnum.E_NEWS, function(news)
      return news.n == 3
    end)
    assert.equal(4, bob:Await(MessageEnum.E_NEWS).n)
    assert.equal(4, #bob:Received(MessageEnum.E_NEWS))
    assert.has_error(function()
      bob:Await(MessageEnum.E_NEWS, 2)
    end, "no Note came within 2 s")
  end)

  it("may be many", function()
    for _ = 1, 12 do
      Test.Join()
    end
    assert.equal(12, #Test.Room():Get("Game").events)
  end)

  it("change rooms, and any room can be looked into", function()
    local ann = Test.Join({ Room = "红 room" })
    ask(ann, 1)
    assert.same({ "main", "红 room" }, Test.Rooms())
    local red = Test.Room(ann.Room)
    assert.same({ 0, 1 }, { Test.Room():Get("asked"), red:Get("asked") })
    assert.equal(0, ann:Join({ Room = "main" }))
    Wait(1)
    assert.has_error(function()
      red:Get("asked")
    end, "the room 红 room has ended")
    helpers.fails("Test.Room('x')", 'no room "x" is open; there are: main')
  end)

  it("ask for a kind of room, or join one that a script has created", function()
    local ann, bob, cat =
      Test.Join({ Kind = "match" }), Test.Play({ Kind = "match" }), Test.Join({ Kind = "match" })
    assert.equal(ann.Room, bob.Room)
    assert.not_equal(ann.Room, cat.Room)
    local name = Test.Room():Run(function()
      return DS:CreateRoom("match", { map = "moon" })
    end)
    assert.same({ options = { map = "moon" } }, Test.Room(name):Get("match"))
    assert.equal(0, cat:Join({ Room = name }))
    assert.equal(name, cat.Room)
  end)

  it("resume after a cut, and lose their session after a long one", function()
    local ann, room = Test.Join(), Test.Room()
    local uid = ann.UID
    ann:Cut()
    ann:Send(MessageEnum.E_ASK, {})
    Wait(5)
    assert.same({ true, 0 }, { ann.Away, room:Get("asked") })
    ann:Restore()
    assert.equal(2, ask(ann, 1))
    assert.same({ false, 2, uid }, { ann.Away, room:Get("asked"), ann.UID })
    ann:Cut(25)
    Wait(40)
    assert.same({ "Join", "Away", "Back", "Away", "Leave", "Join" }, room:Get("Game").events)
  end)

  it("each have a network of their own", function()
    local function roundTrip(client)
      local began = Clock:Now()
      ask(client, 1)
      return (Clock:Now() - began) / 1000
    end
    local near, far = Test.Join(), Test.Join({ Network = { Delay = 0.25 } })
    assert.near(0, roundTrip(near), 0.01)
    assert.near(0.5, roundTrip(far), 0.02)
    near:Stall(1)
    assert.near(1, roundTrip(near), 0.05)
    Test.SetNetwork("mobile")
    assert.is_true(roundTrip(near) > 0.06)
    helpers.fails("Test.SetNetwork('4g')", "a network is one of lan, wifi")
    helpers.fails("Test.Join().Await(1)", "call Await with a colon")
    helpers.fails("Test.Join({ room = 'a' })", "there is no option room")
    helpers.fails("Test.Join():Send(1, { m = 1 })", "Note.m")
  end)
end)

describe("a room", function()
  it("gives copies that keep their class's members", function()
    local game = Test.Room():Get("Game")
    assert.same({ 3, 8, { events = {} } }, { game.limit, game:Twice(4), game })
    helpers.fails("Test.Room():Get('Gaem')", "the script has no global Gaem")
  end)

  it("runs a function among its globals and locals", function()
    local room, ann = Test.Room(), Test.Join()
    room:Run(function(n)
      asked = n
      stub(Game, "Twice", 7)
    end, 10)
    assert.equal(7, ask(ann, 1))
    room:Run(function()
      Wait(1)
      assert.stub(Game.Twice).was.called(1)
    end)
    assert.equal(11, room:Get("asked"))
    assert.error_matches(function()
      room:Run(function()
        return ann.UID
      end)
    end, "lacks the test's local ann")
  end)

  it("takes and gives any data unchanged", function()
    local function any(depth)
      local values = { math.mininteger, 2.0, -math.huge, "\0\255", false, Vector(1, 2, 3), math.random(0) }
      if depth == 0 then
        return values[math.random(#values)]
      end
      return { any(depth - 1), [any(0) or "key"] = nil, [math.random(9)] = any(depth - 1), named = any(0) }
    end
    for _ = 1, 30 do
      local value = any(math.random(4))
      value.self, value.fn = value, any
      assert.exactly({ value, nil, 1 }, {
        Test.Room():Run(function(...)
          return ...
        end, value, nil, 1),
      })
    end
  end)

  it("shows its entities, and a client those that it sees", function()
    local ann = Test.Join()
    local spawned = Test.Room():Run(function(uid)
      return DS.World:Spawn({
        Kind = "a",
        Owner = uid,
        Position = Vector(1, 0, 2),
        StateType = "Note",
        State = { n = 5 },
      })
    end, ann.UID)
    Wait(1)
    for _, entity in ipairs({ spawned, ann:GetEntities()[1] }) do
      assert.same({ "a", 5 }, { entity.Kind, entity.State.n })
      assert.near(0, entity.Position:Distance(Vector(1, 0, 2)), 0.02)
    end
    assert.same({ 1, 0 }, { #ann:GetEntities("a"), #ann:GetEntities("b") })
  end)

  it("has virtual time in os.time", function()
    local began = os.time()
    Wait(100)
    assert.equal(
      began + 100,
      Test.Room():Run(function()
        return os.time()
      end)
    )
  end)

  it("may log an error that the test expects", function()
    Test.ExpectError("the room is broken")
    assert.equal(NetError.E_HANDLER_ERROR, ask(Test.Join(), 0, "fail"))
  end)
end)

describe("a module of the server", function()
  it("is tested alone, in a copy that no room sees", function()
    require("main")
    assert.is_function(OnPlayerJoin)
    OnPlayerJoin(1)
    assert.same({}, Test.Room():Get("Game").events)
  end)
end)

describe("the server's host", function()
  for round = 1, 2 do
    it("is real, takes no virtual time, and starts afresh: " .. round, function()
      local ann = Test.Join()
      local began = Clock:Now()
      assert.same({ 5, 10, 4 }, { ask(ann, 5, "bank"), ask(ann, 5, "bank"), ask(ann, 0, "sky") })
      assert.near(began, Clock:Now(), 20)
    end)
  end

  it("is replaced by a stub, which may wait or fail", function()
    local ann = Test.Join()
    local add = stub(Bank, "Add", function(amount)
      Wait(2)
      return 100 // amount
    end)
    assert.equal(20, ask(ann, 5, "bank"))
    assert.stub(add).was.called_with(5)
    Test.ExpectError("attempt to")
    assert.equal(NetError.E_HANDLER_ERROR, ask(ann, 0, "bank"))
    add:revert()
    spy.on(Bank, "Add")
    assert.equal(5, ask(ann, 5, "bank"))
    assert.spy(Bank.Add).was.returned_with(5)
  end)

  it("has an object replaced whole", function()
    Sky = { Color = stub().returns("red") }
    assert.equal(3, ask(Test.Join(), 0, "sky"))
  end)

  it("stays replaced while the rooms close", function()
    ask(Test.Join(), 13, "bank")
    stub(Bank, "Close")
    finally(function()
      Bank.Close:revert()
    end)
  end)

  it("has its sign-in replaced", function()
    Test.SetAuthenticate(function(attempt)
      Wait(0.5)
      return attempt.Token == "secret" and { UID = 7, Account = { name = "fox" } }
    end)
    assert.same({ NetError.E_REFUSED, "sign-in was refused" }, { Test.Client():Join({ Token = "guess" }) })
    assert.equal(7, Test.Join({ Token = "secret" }).UID)
    local account = Test.Room():Run(function()
      return DS:GetPlayer(7).Account
    end)
    assert.same({ name = "fox" }, account)
  end)

  it("can say why it refuses", function()
    Test.SetAuthenticate(function()
      return { Refused = "banned" }
    end)
    assert.same({ NetError.E_REFUSED, "sign-in was refused: banned" }, { Test.Client():Join() })
  end)

  it("is given a client's last token at each change of room", function()
    Test.SetAuthenticate(function(attempt)
      return { UID = tonumber(attempt.Token) }
    end)
    local client = Test.Join({ Token = "7" })
    assert.same({ 0, 7 }, { client:Join({ Room = "a" }), client.UID })
    client:Join({ Room = "b", Token = "8" })
    client:Leave()
    assert.same({ 0, 8 }, { client:Join({ Room = "c" }), client.UID })
  end)
end)

describe("the game's own client", function()
  it("runs against a host that the test plays", function()
    local View = { OnKey = spy.new(), Show = spy.new() }
    local ann = Test.Play({ Room = "a", Host = { View = View } })
    View.OnKey.calls[1].refs[1](4)
    assert.spy(View.Show).was.called_with(8)
    Wait(1)
    assert.near(20, ann:Get("frames"), 1)
    assert.equal("a", ann.Room)
    helpers.fails("Test.Play({ Host = { View = { Shwo = print } } })", "client/host.ts exposes no View.Shwo")
  end)
end)
