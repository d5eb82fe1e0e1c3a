local check, kit = require("check"), require("fixture").kit
local case, equal, fails, raw, Vec = check.case, check.equal, check.fails, kit.raw, kit.Vec

case("writing past a pointer without a count is an error", function()
  equal({ raw.fill(1), raw.names(1) }, { 0, ("n"):rep(40) })
  for _, amount in ipairs({ 2, 3, 1000000 }) do
    fails('fill: C++ wrote more than one item to "out"; give its length under "arrays"', raw.fill, amount)
  end
  fails("more than one item", raw.names, 20)
  fails('more than one item to "out"', raw.fillThenName)
  fails('more than one item to "first"', raw.clearSpan)
  fails('more items than the table has to "xyz"', raw.getPoints, { 0, 0 }, 2)
  equal(raw.getPoints({ 0, 0, 0 }, 1), { 1, 1, 1 })
end)

case("the same holds for a pointer to a struct of numbers", function()
  local corner, body = Vec(), kit.Record()
  assert(rawequal(raw.getCorners(corner, 1), corner))
  equal(corner.y, 8)
  fails('more than one item to "out"', raw.getCorners, Vec(), 8)
  fails('more than one item to "out"', raw.getCorners, body.first, 800)
  equal({ body.fixed, raw.area }, { 4 })
  local watcher = raw.Watcher()
  watcher:aimAt(corner)
  equal({ watcher:isAimedAt(corner), watcher.watch }, { true })
end)

case("a size is checked against what it measures", function()
  fails("with a table of at least count items for xyz", raw.getPoints, 5, 2)
  fails("(table that has only 3 of 4 items, integer 4)", raw.getPoints, { 3, 1, 9 }, 4)
  fails("with an object to fill for out", raw.getCorners, 1)
  raw.wipe(Vec(), 8)
  fails("kit.raw.wipe", raw.wipe, Vec(), 9)
  equal(raw.lastOf("abc", 3), 99)
  fails("kit.raw.lastOf", raw.lastOf, "abc", 400)
  equal(raw.choices("a\0b\0"), 97)
  fails("kit.raw.choices", raw.choices, "a\0b")
end)

case("one value stands for a range", function()
  equal({ raw.between("a\0b"), raw.sort({ 3, 1, 2 }), raw.getWord() }, { "a\0b", { 1, 2, 3 }, "one" })
  fails("with one value for begin and end", raw.between, ("a"):rep(100), "")
  equal({ raw.width("abc"), raw.width("abc", 2), raw.width("abc", nil, 3) }, { 3, 6, 9 })
  equal({ raw.unclear("a", "b"), raw.fullName("a", "b") }, { "a\0b", "ab" })
  equal({ raw.Letters():data(), raw.Letters()["end"] }, { "ab" })
end)

case("a virtual method gets a string by its length or its end", function()
  local calls = {}
  local function record(_, ...)
    calls[#calls + 1] = { ... }
  end
  raw.drain(raw.Sink:Extend({ write = record, word = record })())
  equal(calls, { { "a\0c", 3 }, { "c", 7 } })
end)

case("a default null stays null", function()
  equal({ raw.begin() }, { 0 })
  equal({ raw.begin(nil, 3) }, { 3 })
  equal({ raw.begin(true, 3) }, { 103, false })
end)

case("a first value is not taken for a later argument", function()
  equal({ raw.drag() }, { 1, 1 })
  equal({ raw.drag(5) }, { 1, 6 })
  equal({ raw.drag(5, 2) }, { 2, 7 })
end)

case("a buffer is edited within its size", function()
  equal({ raw.edit("abc", 64), raw.edit("abc", 4), raw.edit(8) }, { "abc!", "abc", "!" })
  equal({ #raw.getTitle(), raw.getTitle("a"):sub(1, 2), raw.freeTitle }, { 9000, "at" })
  fails("kit.raw.edit", raw.edit, "abc", 3)
  fails("kit.raw.edit", raw.edit, "abc", -1)
end)

case("text is never a format", function()
  equal({ raw.print("100%s %n"), raw.scan }, { "100%s %n" })
  equal({ raw.show(1), raw.show(1, "%5.2f%%"), raw.show(1, "none") }, { "1.0", " 1.00%", "none" })
  for _, format in ipairs({ "%s", "%n", "%f %f", "%*f", "%d", "%" }) do
    fails("kit.raw.show", raw.show, 1, format)
  end
  equal({ raw.showScalar(), raw.showScalar(nil), raw.showScalar("%02x") }, { "7", "7", "07" })
  for _, format in ipairs({ "%s", "%n", "%d %d" }) do
    fails("with a format of one number for format", raw.showScalar, format)
  end
end)

case("wide strings are UTF-8 in Lua", function()
  local caption, text = raw.Caption(), "aé番😀"
  equal({ raw.folderOf("番/a.png"), caption:getText() }, { "番" })
  caption:setText(text:rep(20))
  caption.brief = "é😀"
  check.collect()
  equal({ caption:getText(), caption.brief }, { text:rep(20), "é😀" })
  equal({ raw.units(text), raw.shout("é", 3), raw.broken() }, { 5, "é¡", "\u{FFFD}a" })
  equal(
    raw.ask(function()
      return text
    end),
    text
  )
  fails("kit.raw.Caption.brief", function()
    caption.brief = "😀😀"
  end)
end)

case("a wide string takes exactly what Lua calls UTF-8, and gives it back", function()
  math.randomseed(18)
  local pieces =
    { "\0", "a", "\x80", "\xBF", "\xC0", "\xC2", "\xE0", "\xED", "\xA0", "\xF0", "\xF4", "\x90", "\xFF" }
  for _ = 1, 500 do
    local text = ""
    for _ = 1, math.random(4) do
      text = text
        .. (
          math.random(3) == 1 and utf8.char(math.random(0, 1 << math.random(21)))
          or pieces[math.random(#pieces)]
        )
    end
    local ok, result = pcall(raw.same, text)
    equal(ok and result, utf8.len(text) ~= nil and text)
  end
end)
