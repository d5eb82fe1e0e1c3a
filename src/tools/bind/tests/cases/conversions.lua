local check, fixture = require("check"), require("fixture")
local case, equal, fails, loose = check.case, check.equal, check.fails, fixture.kit.loose
local Manip = loose.Manip

case("an enum's value chooses the enum's overload, and its number does not", function()
  equal({ loose.put(Manip.BeginMap), loose.put(loose.Flow), loose.put(2) }, { "enum", "enum", "int" })
  equal({ loose.put(Manip.Flow | Manip.BeginMap), loose.put(Manip(2)) }, { "int", "enum" })
  assert(loose.same(2) == Manip.BeginMap and Manip.Flow < Manip.BeginMap and Manip.Flow & 2 == 0)
  equal({ loose.number(Manip.BeginMap), tostring(Manip.Flow), "is " .. Manip.Flow }, { 2, "1", "is 1" })
  fails("kit.loose.same", loose.same, Manip(9))
end)

case("a value converts by the constructor that C++ would choose", function()
  local kinds = {}
  for index, value in ipairs({ 2, 2.0, true, "2", Manip.BeginMap, loose.Value() }) do
    kinds[index] = loose.kindOf(value)
  end
  equal(kinds, { "int", "double", "bool", "text", "enum", "null" })
  equal({ loose.prefer(2.0), loose.prefer(2.5) }, { "int", "Value" })
  fails("kit.loose.kindOf", loose.kindOf, {})
end)

case("a converted value lives as long as C++ points to it", function()
  local label = loose.Label()
  label:setView(("v"):rep(60))
  label:setValue(4)
  label.extra = true
  check.collect()
  equal({ label:show(), label.extra.kind }, { ("v"):rep(60) .. "int", "bool" })
end)

case("a misspelt member inserts no key", function()
  local bag, dictionary = loose.Bag(), loose.Dictionary()
  equal({ bag:size(), dictionary:size(), bag.misspelt, dictionary.misspelt }, { 0, 0 })
  equal({ bag:size(), dictionary:size() }, { 0, 0 })
  bag.size, dictionary.name = 1.5, "x"
  dictionary.name.kind = "changed"
  equal({ bag:Index("size").kind, bag:Index("new").kind, bag:size() }, { "double", "null", 2 })
  equal(dictionary.name.kind, "changed")
end)
