local function family()
  local Actor = Class("Actor")
  local Npc = Class("Npc", Actor)
  return Actor, Npc, Class("Boss", Npc)
end

return function(T, test)
  test("New calls Init, the parent's if there is none, and Super reaches any depth", function()
    local Actor, Npc, Boss = family()
    function Actor:Init(name, level)
      Actor.Count = (Actor.Count or 0) + 1
      self.Name, self.Level = name, level
    end
    function Boss:Init(name)
      Boss.Super.Init(self, name, 9)
      self.IsAngry = true
    end
    T.equal(Npc:New("ann", 1), { Name = "ann", Level = 1 })
    T.equal(Boss:New("bob"), { Name = "bob", Level = 9, IsAngry = true })
    assert(Boss.Super == Npc and Npc.Super == Actor and Actor.Super == nil)
    T.equal({ Boss.Count, Boss:New().Super, Boss:New().New }, { 2 })
  end)

  test("a parent without Init may be called, and Init may wait", function()
    local _, Npc = family()
    function Npc:Init()
      Npc.Super.Init(self)
      Wait(0.1)
      self.IsReady = true
    end
    T.equal(Npc:New(), { IsReady = true })
  end)

  test("IsA goes by the class, and not by its name", function()
    local Actor, Npc, Boss = family()
    local npc = Npc:New()
    T.equal({ npc:IsA(Actor), npc:IsA(Npc), npc:IsA(Boss) }, { true, true, false })
    T.equal({ npc:IsA(Class("Npc")), Boss:IsA(Actor), Actor:IsA(Boss) }, { false, true, false })
    T.equal({ Actor.IsA(nil, Actor), Actor.IsA(5, Actor), Actor.IsA({}, Actor) }, { false, false, false })
  end)

  test("a field falls back to the class, then to its parent, and false is a value", function()
    local Actor, Npc, Boss = family()
    Actor.Speed, Actor.IsSolid, Npc.IsSolid = 3, true, false
    local boss = Boss:New()
    T.equal({ boss.Speed, boss.IsSolid }, { 3, false })
    boss.Speed = false
    T.equal({ boss.Speed, Boss:New().Speed }, { false, 3 })
    boss.Speed, Npc.IsSolid = nil, nil
    T.equal({ boss.Speed, boss.IsSolid }, { 3, true })
  end)

  test("later members reach subclasses and instances, unless overridden", function()
    local Actor, Npc, Boss = family()
    local npc, boss = Npc:New(), Boss:New()
    Boss.Word = "mine"
    for _, word in ipairs({ "one", "two" }) do
      Actor.Word = word
      T.equal({ npc.Word, Npc.Word, boss.Word }, { word, word, "mine" })
    end
    Boss.Word = nil
    T.equal(boss.Word, "two")
    Actor.Word = nil
    T.equal({ npc.Word, boss.Word, Boss.Word }, {})
  end)

  test("a method is one lookup away at any depth", function()
    local Root = Class("Root")
    local Leaf = Root
    for level = 1, 50 do
      Leaf = Class("Level" .. level, Leaf)
    end
    Root.Items = {}
    local leaf = Leaf:New()
    Root.Go = print
    assert(rawget(getmetatable(leaf).__index, "Go") == print)
  end)

  test("metamethods are inherited, also when added or removed later", function()
    local Actor, Npc, Boss = family()
    local one, other = Boss:New(), Npc:New()
    assert(tostring(one):find("^Boss: ") and tostring(Boss) == "class Boss" and one ~= other)
    function Actor.__tostring()
      return "actor"
    end
    function Actor.__eq()
      return true
    end
    function Boss:__tostring()
      return "big " .. Boss.Super.__tostring(self)
    end
    T.equal({ tostring(one), tostring(other), one == other }, { "big actor", "actor", true })
    Actor.__eq = nil
    assert(one ~= other)
  end)

  test("pairs shows an instance's own fields, and a class's own members", function()
    local Actor, Npc = family()
    Actor.Speed, Npc.Items = 3, {}
    local function entries(container)
      local copy = {}
      for key, value in pairs(container) do
        copy[key] = value
      end
      return copy
    end
    local npc = Npc:New()
    npc.Name = "ann"
    T.equal(entries(npc), { Name = "ann", Items = {} })
    T.equal(entries(Actor), { Speed = 3 })
  end)

  test("each instance gets a deep copy of a table default, before Init", function()
    local Actor, Npc = family()
    Actor.Bag = { Items = { "axe" }, Home = Vector(1, 2, 3) }
    function Npc:Init(item)
      table.insert(self.Bag.Items, item)
      self.Bag.Home.X = #item
    end
    local ann, bob = Npc:New("bow"), Npc:New("club")
    T.equal({ ann.Bag.Items, bob.Bag.Items }, { { "axe", "bow" }, { "axe", "club" } })
    assert(ann.Bag.Home == Vector(3, 2, 3) and Actor.Bag.Home.X == 1 and Npc.Bag == Actor.Bag)
    ann.Bag = nil
    T.equal(ann.Bag, nil)
  end)

  test("a copy keeps its cycles, and refers to the same classes, instances and Json.Null", function()
    local Actor, Npc = family()
    local king, twice = Actor:New(), {}
    local web = { Kind = Actor, King = king, Nothing = Json.Null, twice, twice, Inner = {} }
    web.Self, web.Inner.Outer = web, web
    Npc.Web, Npc.Kind, Npc.Nothing, Npc.Pet = web, Actor, Json.Null, king
    local npc = Npc:New()
    local copy = npc.Web
    assert(copy ~= web and copy.Self == copy and copy.Inner.Outer == copy)
    assert(copy[1] == copy[2] and copy[1] ~= twice)
    assert(copy.Kind == Actor and copy.King == king and copy.Nothing == Json.Null)
    assert(npc.Kind == Actor and npc.Nothing == Json.Null)
    assert(npc.Pet ~= king and npc.Pet:IsA(Actor))
  end)

  test("a table default that comes late reaches each instance as its own copy", function()
    local Actor, Npc, Boss = family()
    Actor.Tags = "none"
    local ann, bob = Npc:New(), Npc:New()
    Actor.Items, Actor.Tags = { "axe" }, {}
    table.insert(ann.Items, "bow")
    T.equal({ ann.Items, bob.Items, Actor.Items }, { { "axe", "bow" }, { "axe" }, { "axe" } })
    assert(ann.Tags ~= bob.Tags and ann.Tags ~= Actor.Tags and ann:IsA(Actor))
    T.equal(type(getmetatable(Boss:New()).__index), "table")
    Actor.Items, Actor.Tags = nil, 5
    T.equal({ type(getmetatable(ann).__index), Npc:New().Tags }, { "table", 5 })
  end)

  test("Class.Shared gives all instances one table, also after it is replaced", function()
    local Actor, Npc = family()
    local all = Class.Shared({})
    Actor.All, Npc.Links = all, { All = all }
    assert(Npc:New().All == all and Npc:New().Links.All == all)
    Actor.All = {}
    assert(Npc:New().All == Actor.All and Actor.All ~= all)
  end)

  test("a class that nothing holds is collected, though its parent lives", function()
    local Actor, held = Class("Actor"), setmetatable({}, { __mode = "v" })
    held[1] = Class("Passing", Actor)
    held[1]:New()
    collectgarbage()
    collectgarbage()
    T.equal({ held[1], Actor:New():IsA(Actor) }, { nil, true })
  end)

  test("mistakes are errors at the caller's line", function()
    local Actor, Npc = family()
    local npc = Npc:New()
    T.raises("call New on a class with a colon", "a.New()", Npc)
    T.raises("call New on a class with a colon", "a.New({}, 1)", Npc)
    T.raises("a class's name must be a string, not table", "Class(a)", Actor)
    T.raises("the parent of A must be a class, not nil; is its name misspelt", 'Class("A", nil)')
    T.raises("the parent of A must be a class, not boolean; does its file return it?", 'Class("A", true)')
    T.raises("the parent of A must be a class, not an instance of Npc", 'Class("A", a)', npc)
    T.raises("the parent of A must be a class, not table", 'Class("A", {})')
    T.raises("A can have only one parent", 'Class("A", a, b)', Actor, Npc)
    T.raises("IsA takes a class, as in npc:IsA(Actor), not nil", "a.IsA(b)", npc, Actor)
    T.raises("IsA takes a class, as in npc:IsA(Actor), not string", 'a:IsA("Actor")', npc)
    T.raises("Npc.New cannot be set; put the constructor's code in Init", "function a:New() end", Npc)
    T.raises("Npc.__index cannot be set", "a.__index = a", Npc)
    T.raises("a member of Npc cannot be named nil", "a[b] = 1", Npc)
    T.raises("Class.Shared's argument must be a table, not number", "Class.Shared(1)")
  end)

  test("a parent may be the call of require itself, which returns two values", function()
    package.preload.actor = function()
      return Class("Actor")
    end
    assert(Class("Npc", require("actor")):IsA(require("actor")))
  end)
end
