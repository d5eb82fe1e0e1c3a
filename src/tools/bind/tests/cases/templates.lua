local check, fixture = require("check"), require("fixture")
local case, equal, generic = check.case, check.equal, fixture.kit.generic

case("a partial specialization has its fields, types, conversions and friends", function()
  local v = generic.Vec2(1, 2)
  equal({ v:plus(), v:plus(1) }, { 6, 2 })
  equal({ v.r, v.y, v:ToFloat(), generic.Vec2.Part().value, generic.Vec2.Axis.Y }, { 1, 2, 1, 3, 1 })
  equal({ v:MulAssign(1.5).y, (v - v).x, generic.area(v), generic.Vec3(1, 2, 3).z }, { 3, 0, 4.5, 3 })
end)

case("a function template is bound for the instances that it takes", function()
  local Money = generic.Money
  equal({ (Money(1) + Money(2)).x, (2.5 * Money(2)).x }, { 3, 5 })
  equal({ generic.first(generic.Vec2(1.5, 2)), generic.first(generic.Vec3(4, 5, 6)) }, { 1.5, 4 })
end)

case("the config names other instances", function()
  local node = generic.Node("abc")
  equal({ generic.twice(2), generic.twice("a"), generic.howMany(1, true) }, { 4, "aa", 2 })
  equal({ math.type(node:as_int()), math.type(node:asNumber()), node:as_int() }, { "integer", "float", 3 })
end)

case("a string is a key, and converts through a constructor template", function()
  equal({ generic.Node("a").key.text, generic.load("wall.png") }, { "akey", 8 })
end)

case("bases that depend on a template's arguments, and a pair", function()
  local mixed = generic.Mixed()
  equal({ mixed:doubled(), generic.idOf(mixed), generic.Entry().second }, { 8, 4, "" })
end)
