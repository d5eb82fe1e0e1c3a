local check, fixture = require("check"), require("fixture")
local case, equal, fails, kit = check.case, check.equal, check.fails, fixture.kit
local Vec = kit.Vec

case("constructors, methods, statics and fields", function()
  local v = Vec(1, 2)
  v.x = 3
  v:scale()
  equal({ v.x, v.y, v:dot(Vec.unit()), Vec().x, Vec(v).y }, { 6, 4, 6, 0, 4 })
  Vec.made = 8
  equal({ Vec.made, v.made, Vec.Size, kit.Range(1, 2).high, kit.Range().low }, { 8, 8, 2, 2, 0 })
  equal(kit.deep.er.answer(), 42)
  equal(kit.Aligned():isAligned(), true)
  equal(kit.Ticket.issue()["番号"], 6)
  equal(v.nothing, nil)
  fails("kit.Vec has no field 'z'", function()
    v.z = 1
  end)
end)

case("constants, variables and enums", function()
  equal({ fixture.KIT_LIMIT, fixture.KIT_NAME, kit.Gravity, kit.Unnamed }, { 42, "kit", 9.5, 7 })
  kit.volume = kit.volume + 1
  equal(kit.volume, 4)
  equal({ kit.Blue, kit.Colour.Blue, kit.Record.Inner.High, kit.flip(kit.Mode.Off) }, { 5, 5, 1, 1 })
  equal({ fixture.Register().type, kit.On }, { fixture.Type.Only })
  equal(kit.allow(kit.Access.Read | kit.Access.Run), 5)
  fails("integer 3", kit.paint, 3)
  fails("integer 8", kit.allow, 8)
end)

case("operators", function()
  local v = Vec(1, 2)
  equal({ (v + v).y, (3 * v).x, (-v).y, v(5), v[1] }, { 4, 3, -2, 5, 2 })
  equal(
    { v == Vec(1, 2), v == Vec(), v == kit.Range(), Vec() < v, v:ToBool() },
    { true, false, false, true, true }
  )
  v[0] = 7
  assert(rawequal(v:AddAssign(v), v))
  equal(v.x, 14)
end)

case("overloads and defaults", function()
  local chosen = {}
  for index, value in ipairs({ 1, 1 << 40, 1.0, true, "1", Vec() }) do
    chosen[index] = kit.which(value)
  end
  equal(chosen, { "int", "int64", "double", "bool", "string", "Vec" })
  equal({ kit.sum(1), kit.sum(1, 2), kit.sum(1, 2, 3.0) }, { 111, 103, 6 })
end)

case("a string keeps its zero bytes", function()
  equal(kit.echo("a\0b\255"), "a\0b\255")
  equal(kit.tail("a\0b"), "\0b")
  equal(fixture.KIT_MAGIC, "\0akit\0")
  equal(fixture.KIT_NO_NAME, nil)
  equal({ kit.lengthOf("a\0b"), kit.lengthOf(kit.Text("ab")) }, { 3, 2 })
  equal({ kit.isMissing(), kit.isMissing(nil), kit.isMissing("") }, { true, true, false })
  fails("(nil)", kit.measure, nil)
end)

case("a 64-bit integer is exact", function()
  equal(kit.next((1 << 62) + 1), (1 << 62) + 2)
  equal(math.type(kit.next(1 << 62)), "integer")
  equal(kit.same(-1), -1)
end)

case("out parameters and arrays", function()
  equal({ kit.divide(7, 2) }, { false, 3, 1 })
  equal({ kit.twice(4), kit.greet(), kit.greet("oh ") }, { 8, "hello", "oh hello" })
  equal({ kit.reverse({ 1, 2, 3 }), kit.ends({ 4, 5 }), kit.identity() }, { { 3, 2, 1 }, 9, { 1, 0, 0, 1 } })
  equal({ kit.total({ Vec(1, 0), Vec(2, 0) }, 2), kit.lastByte("a\0c", 3), kit.spell(3) }, { 3, 99, "abc" })
  fails("kit.reverse", kit.reverse, { 1, 2 })
  fails("kit.total", kit.total, { Vec() }, 2)
  fails("kit.total", kit.total, { Vec() }, -1)
  fails("kit.lastByte", kit.lastByte, "a", 9)
  fails("kit.identity", kit.identity, { 1 })
end)

case("fields of every kind", function()
  local record = kit.Record()
  record.numbers[3], record.grid[2][1], record.corners[2].y, record.first.x = 9, 1.5, 4, 2
  equal({ #record.numbers, record.numbers[3], record.grid[2][1], record.corners[2].y }, { 3, 9, 1.5, 4 })
  record.numbers, record.label, record.flags, record.whole = { 7, 8, 9 }, "xyz", 7, 5
  record.name, record.list, record.note, record.first = "a\0b", { 1, 2 }, ("n"):rep(50), Vec(8, 8)
  check.collect()
  equal(
    { record.numbers[1], record.label, record.flags, record.whole, record.first.y },
    { 7, "xyz", 7, 5, 8 }
  )
  equal({ record.name, record.list, record.note, record["end"] }, { "a\0b", { 1, 2 }, ("n"):rep(50), 1 })
  for key, value in pairs({ flags = 8, label = "long", numbers = { 1 }, name = 1 }) do
    fails("kit.Record." .. key, function()
      record[key] = value
    end)
  end
  fails("read-only", function()
    record.fixed = 1
  end)
  fails("from 1 to 3", function()
    return record.numbers[4]
  end)
  fails("from 1 to 3", function()
    record.numbers[0] = 1
  end)
end)

case("containers", function()
  equal(kit.doubled({ Vec(1, 2), Vec(3, 4) })[2].y, 8)
  equal(kit.bits({ true, false }), { true, false })
  equal(kit.index({ a = { 1, 2 }, b = {} }), { a = { 1, 2 }, b = {} })
  equal({ kit.maybe(3), kit.maybe(nil) }, { 3 })
  equal({ kit.swapped({ "a", 1 }), kit.both({ 1, 2 }) }, { { 1, "a" }, { 1, 2 } })
end)

case("a table that does not fit is told by its item", function()
  fails("kit.doubled: cannot take (table whose [2] is string)", kit.doubled, { Vec(), "x" })
  fails('(table whose ["a"][2] is number 1.5)', kit.index, { a = { 1, 1.5 } })
  fails('(table whose ["a"] has the key "x")', kit.index, { a = { 1, x = 1 } })
  fails("(table that has the key 1)", kit.index, { {} })
  fails("(table that has the key 3)", kit.swapped, { "a", 1, 2 })
  fails("(table whose [2] is nil)", kit.swapped, { "a" })
  fails("(table that has the length 1)", kit.both, { 1 })
  fails("(table whose [3] is boolean)", kit.kindOf, { 1, 2, true })
  fails("(table whose [3] is boolean)", kit.kindOf, { "a", "b", true })
  fails("(kit.Record, table whose [1] is table)", function()
    local list = {}
    list[1] = list
    kit.Record().list = list
  end)
end)

case("instances of templates", function()
  local stack = kit.IntStack(4)
  stack:push(6)
  equal({ kit.IntStack():size(), kit.IntStack.Bytes }, { 0, 4 })
  equal(
    { stack:size(), stack:negated(), kit.words():top(), fixture.VecStack(Vec(1, 2)):top().y },
    { 2, -6, "one", 2 }
  )
  equal({ (stack + 1):top(), (kit.words() + "s"):top(), kit.words().negated }, { 7, "ones" })
end)

case("opaque handles", function()
  equal(
    { kit.isSecret(kit.secret()), kit.isAddress(kit.address()), kit.secret() == kit.secret() },
    { true, true, true }
  )
  fails("kit.isSecret", kit.isSecret, kit.address())
end)

case("a mistake names the function and lists its signatures", function()
  local v = Vec()
  fails(
    "kit.Vec.dot: cannot take (kit.Vec, nil); expected\n  float kit::Vec::dot(const Vec &other) const",
    v.dot,
    v,
    nil
  )
  fails("kit.Vec: cannot take (string); expected\n  kit::Vec::Vec()\n", Vec, "a")
  fails("cannot take (kit.Vec)", v.dot, v)
  fails("cannot take (kit.Vec, kit.Vec, integer 1)", v.dot, v, v, 1)
  fails("cannot take (kit.Range, kit.Vec)", v.dot, kit.Range(), v)
  fails("cannot take (userdata, kit.Vec)", v.dot, _G.host.forge(v), v)
  fails("cannot take (userdata, kit.Vec)", v.dot, io.stdout, v)
  for _, value in ipairs({ 256, -1, 1.5, "1", 0 / 0 }) do
    fails("kit.narrow", kit.narrow, value)
  end
  fails("kit.count", kit.count, -1)
  fails("kit.half", kit.half, 1e300)
  fails("cannot be constructed", kit.Listener)
end)

case("nothing is written through const", function()
  local body = kit.frozen()
  fails("const kit.Body", function()
    body.at = Vec()
  end)
  fails("const kit.Vec", function()
    body.at.x = 1
  end)
  fails("const kit.Vec", body.at.scale, body:position())
  fails("const kit.Vec", kit.remember, body.at)
end)

case("a C++ exception is a Lua error", function()
  if _G.host.hasRtti then
    fails("fail: 100% broken", kit.fail, "100% broken")
    fails("no std::exception", kit.fail, "")
  end
end)
