return function(T, test)
  test("a small table is one line, with its list first and its keys in order", function()
    local value = { "a", 2.0, z = true, ["a b"] = {}, [10] = 0 / 0, [false] = Json.Null, A = Vector() }
    local expected = '{ "a", 2.0, [10] = nan, A = Vector(0, 0, 0), ["a b"] = {}, z = true, [false] = null }'
    T.equal(Log.Dump(value), expected)
    T.equal({ Log.Dump(nil), Log.Dump("1"), Log.Dump(1) }, { "nil", '"1"', "1" })
  end)

  test("a wide table takes a line for each entry", function()
    local long = ("x"):rep(60)
    local expected = '{\n  a = {\n    "%s",\n    "%s"\n  },\n  b = { 1 }\n}'
    T.equal(Log.Dump({ a = { long, long }, b = { 1 } }), expected:format(long, long))
  end)

  test("no address is shown, and tables as keys are in a fixed order", function()
    local fn = load("return function() end", "=file")()
    T.equal(
      Log.Dump({ fn, next, Wait, coroutine.create(fn) }),
      "{ <function file:1>, <function>, <function>, <thread> }"
    )
    local set = { [{ 3 }] = 1, [{ 1 }] = 2, [{}] = 4, [{ 2 }] = 0, [{}] = 3 }
    T.equal(Log.Dump(set), "{ [{ 1 }] = 2, [{ 2 }] = 0, [{ 3 }] = 1, [{}] = 3, [{}] = 4 }")
  end)

  test("a cycle is marked, and a table that comes twice is shown twice", function()
    local twice = { 1 }
    local value = { twice, twice }
    value.self, value[value] = value, true
    T.equal(Log.Dump(value), "{ { 1 }, { 1 }, self = <cycle>, [<cycle>] = true }")
  end)

  test("an instance shows its class, and __tostring is respected unless it fails", function()
    local Npc = Class("Npc")
    local npc = Npc:New()
    npc.Health = 3
    T.equal(Log.Dump({ npc, Npc }), "{ Npc { Health = 3 }, class Npc }")
    function Npc:__tostring()
      return "the " .. Log.Dump(self)
    end
    T.equal(Log.Dump(npc), "the Npc { Health = 3 }")
    Npc.__tostring = error
    T.equal(Log.Dump(npc), "Npc { Health = 3 }")
    T.equal(Log.Dump(setmetatable({}, { __pairs = error })), "{}")
  end)

  test("binary strings are escaped, and long ones are cut between characters", function()
    T.equal(Log.Dump({ 'é"\n\0', "é\255" }), '{ "é\\"\\n\\x00", "\\xC3\\xA9\\xFF" }')
    T.equal(Log.Dump(("中"):rep(100)), '"' .. ("中"):rep(66) .. '"... (300 bytes)')
  end)

  test("long, deep and much repeated tables are cut", function()
    local long, deep, repeated = {}, {}, {}
    for index = 1, 5000 do
      long[index], deep = index, { deep }
    end
    for _ = 1, 30 do
      repeated = { repeated, repeated, repeated, repeated, [repeated] = 1 }
    end
    assert(Log.Dump(long):find("\n  100,\n  ... (4900 more)\n}", 1, true))
    T.equal(Log.Dump(deep), ("{ "):rep(8) .. "{...}" .. (" }"):rep(8))
    assert(#Log.Dump(repeated) < 20000)
  end)
end
