local function family()
  local Actor = Class("Actor")
  local Npc = Class("Npc", Actor)
  Npc.Hit = Typed({ "integer", "Actor?" }, function(self, amount, source)
    return self, amount, source
  end)
  return Npc:New(), Actor, Npc
end

local function accepts(declared, value)
  return (pcall(Typed({ declared }, function() end), value))
end

return function(T, test)
  test("right arguments pass, and all results return", function()
    local npc, Actor = family()
    local actor = Actor:New()
    T.equal({ npc:Hit(3) }, { npc, 3 })
    assert(select(3, npc:Hit(3, actor)) == actor and select(3, npc:Hit(3, npc)) == npc)
    T.equal(select("#", npc:Hit(3, nil, nil)), 3)
  end)

  test("each type takes its own values only", function()
    local npc, Actor = family()
    local values = {
      whole = 3,
      round = 3.0,
      half = 0.5,
      huge = math.huge,
      text = "3",
      no = false,
      plain = {},
      fn = print,
      thread = coroutine.create(print),
      vector = Vector(),
      point = { X = 1, Y = 2, Z = 3 },
      flat = { X = 1, Y = 2 },
      npc = npc,
      class = Actor,
    }
    for declared, expected in pairs({
      integer = "round whole",
      number = "half huge round whole",
      string = "text",
      boolean = "no",
      table = "class flat npc plain point vector",
      ["function"] = "fn",
      thread = "thread",
      userdata = "",
      Vector = "point vector",
      Actor = "npc",
      Boss = "",
      any = "class flat fn half huge no npc plain point round text thread vector whole",
    }) do
      local taken = {}
      for name, value in pairs(values) do
        taken[#taken + 1] = accepts(declared, value) and name or nil
        T.equal(accepts(declared .. "?", value), accepts(declared, value))
      end
      table.sort(taken)
      T.equal({ declared, table.concat(taken, " ") }, { declared, expected })
      T.equal({ accepts(declared, nil), accepts(declared .. "?", nil) }, { false, true })
    end
  end)

  test("an object from elsewhere goes by its metatable's __name and __ancestors", function()
    local light = setmetatable({}, { __name = "Light", __ancestors = { Node = true } })
    T.equal(
      { accepts("Light", light), accepts("Node", light), accepts("Mesh", light) },
      { true, true, false }
    )
  end)

  test("a wrong call names the method, the argument and both types", function()
    local npc, Actor, Npc = family()
    T.raises("Npc:Hit: argument 1 (amount) must be integer, not string", 'a:Hit("3")', npc)
    T.raises("Npc:Hit: argument 1 (amount) must be integer, not number (1.5)", "a:Hit(1.5)", npc)
    T.raises("Npc:Hit: argument 1 (amount) must be integer, not nil (it is missing)", "a:Hit()", npc)
    T.raises("Npc:Hit: argument 2 (source) must be Actor, not Tree", 'a:Hit(1, Class("Tree"):New())', npc)
    T.raises("Npc:Hit: argument 2 (source) must be Actor, not class", "a:Hit(1, b)", npc, Actor)
    T.raises("Npc:Hit: argument 2 (source) must be Actor, not boolean", "a:Hit(1, false)", npc)
    T.raises("Npc:Hit: expected 2 arguments, got 3", "a:Hit(1, nil, 3)", npc)
    T.raises("Hit: self is number; call a method with a colon", "a.Hit(1)", npc)
    Npc.Init = Typed({ "any" }, function(_, name)
      return name
    end)
    T.raises("Npc:Init: argument 1 (name) must be a value, not nil", "a:New(nil)", Npc)
  end)

  test("a plain function has no self, and further arguments of a variadic one are free", function()
    local format = Typed({ "string", "number?" }, function(pattern, ...)
      return pattern:format(...)
    end)
    T.equal(format("%d %s", 1, "x"), "1 x")
    T.raises("a: argument 1 (pattern) must be string, not Vector", "a(Vector())", format)
    T.raises("a: argument 2 must be number, not string", 'a("", "")', format)
    T.raises("the function at server/typed.lua:", "error(select(2, pcall(a)), 0)", format)
  end)

  test("a typed method may wait, and a timer may call a typed function", function()
    local npc, _, Npc = family()
    Npc.Sleep = Typed({ "number" }, function(self, seconds)
      Wait(seconds)
      return self.HasRung
    end)
    Timer.After(
      0.1,
      Typed({}, function()
        npc.HasRung = true
      end)
    )
    T.equal(npc:Sleep(0.2), true)
  end)

  test("a malformed declaration is an error", function()
    T.raises("Typed's list of types must be a table, not function", "Typed(print)")
    T.raises("Typed's second argument must be a function, not nil", "Typed({})")
    T.raises('Typed: type 1 must be "integer", not "int"', 'Typed({ "int" }, print)')
    for _, text in ipairs({ "", "?", "Actor??", "string[]", "string|number", " string" }) do
      T.raises("Typed: type 2 must be a name", 'Typed({ "any", a }, print)', text)
    end
    T.raises("Typed: type 1 must be a name", 'Typed({ Class("A") }, print)')
    T.raises("Typed: type 1 must be a name", 'Typed({ amount = "integer" }, print)')
    T.raises("Typed: the parameter y has no type", 'Typed({ "any" }, function(x, y) end)')
    T.raises("Typed: the parameter y has no type", 'Typed({ "any" }, function(self, x, y) end)')
  end)
end
