-- `tidewire test` runs this. Each test has a server of its own, and waiting takes no real time.

local Rules = require("rules")

describe("the field", function()
  it("ends at its edges", function()
    assert.is_true(Rules.IsOnField(Rules.WIDTH / 2, 0))
    assert.is_false(Rules.IsOnField(Rules.WIDTH, 0))
  end)
end)

describe("a player", function()
  it("catches a star by walking to it, and everyone hears", function()
    local ann, bob = Test.Join(), Test.Join()
    Wait(1)
    local star = Test.Room():Get("Game").stars[1].Position
    ann:Request(MessageEnum.E_MOVE, { x = star.X, z = star.Z })

    bob:Await(MessageEnum.E_CAUGHT, function(caught)
      return caught.uid == ann.UID and Vector(caught.x, 0, caught.z):Distance(star) < 0.01
    end)
    assert.is_true(Test.Room():Get("Game").players[ann.UID].State.score >= 1)
  end)

  it("has its best score when it comes back", function()
    local ann = Test.Join({ Device = "phone" })
    Wait(1)
    local star = Test.Room():Get("Game").stars[1].Position
    ann:Request(MessageEnum.E_MOVE, { x = star.X, z = star.Z })
    ann:Await(MessageEnum.E_CAUGHT)
    Wait(1)
    ann:Leave()

    local again = Test.Join({ Device = "phone" })
    Wait(1)
    assert.is_true(Test.Room():Get("Game").players[again.UID].State.best >= 1)
  end)

  it("cannot walk off the field", function()
    local errorCode = Test.Join():Request(MessageEnum.E_MOVE, { x = 1000, z = 0 })
    assert.are.equal(MessageError.E_OFF_THE_FIELD, errorCode)
  end)

  it("walks to a click, on a bad network too", function()
    local click
    local View = {
      OnClick = function(listener)
        click = listener
      end,
    }
    local ann = Test.Play({ Host = { View = View }, Network = "mobile" })
    click(3, 4)

    Test.WaitUntil(function()
      return Test.Room():Get("Game").players[ann.UID].Position:Distance(Vector(3, 0, 4)) < 0.5
    end)
  end)
end)
