return function(T, test)
  local function roundTrip(text)
    T.equal(Json.Encode(Json.Decode(text)), text)
  end

  test("keys are sorted, and Indent lays the text out", function()
    local value = { b = { 1, true, "x", {} }, a = { z = false }, ["a b"] = Json.List() }
    T.equal(Json.Encode(value), '{"a":{"z":false},"a b":[],"b":[1,true,"x",{}]}')
    T.equal(Json.Encode({ a = { 1, {} } }, { Indent = 2 }), '{\n  "a": [\n    1,\n    {}\n  ]\n}')
  end)

  test("integers keep 64 bits, and floats stay floats", function()
    roundTrip("[9223372036854775807,-9223372036854775808,9007199254740993,0]")
    roundTrip("[1.0,-0.0,0.1,0.30000000000000004,1e+100,1.7976931348623157e+308,9007199254740992.0]")
    T.equal(Json.Decode("[1, 1.0, 1e2, 1E-2, 9223372036854775808]"), { 1, 1.0, 100.0, 0.01, 2.0 ^ 63 })
    T.equal(Json.Decode(Json.Encode(5e-324)), 5e-324)
  end)

  test("strings are escaped, and escapes are read", function()
    T.equal(Json.Encode('"\\/\b\f\n\r\t\0\31\127é😀'), '"\\"\\\\/\\b\\f\\n\\r\\t\\u0000\\u001f\127é😀"')
    T.equal(Json.Decode('"\\/\\u00e9\\u4E2D\\ud83d\\uDE00\\u0000 end"'), "/é中😀\0 end")
    T.equal(Json.Decode('\u{FEFF} \t\r\n{ "a" : 1 , "a" : 2 } '), { a = 2 })
  end)

  test("null and empty lists come back as they were", function()
    roundTrip('{"a":[],"b":{},"c":null,"d":[null,null],"e":false}')
    assert(Json.Decode("null") == Json.Null and Json.Decode("false") == false)
    T.equal({ Json.Encode(nil), tostring(Json.Null) }, { "null", "null" })
    local list = Json.Decode("[1]")
    list[1] = nil
    T.equal(Json.Encode(list), "[]")
    T.raises("Json.Null cannot be changed", "Json.Null.x = 1")
  end)

  test("instances, vectors, marked tables and tables with __pairs are written", function()
    local Npc = Class("Npc")
    Npc.Speed, Npc.Items = 3, Json.List()
    T.equal(Json.Encode({ Npc:New(), Vector(1, 2, 3) }), '[{"Items":[]},{"X":1,"Y":2,"Z":3}]')
    T.equal(Json.Encode(Json.Object({ "a", [70] = 1, x = 2 })), '{"1":"a","70":1,"x":2}')
    local proxy = setmetatable({}, {
      __pairs = function()
        return next, { Json.Encode("inner") }
      end,
    })
    local twice = { 1 }
    T.equal(Json.Encode({ proxy, twice, twice }), '[["\\"inner\\""],[1],[1]]')
  end)

  test("what JSON cannot hold is an error with its path", function()
    local cycle = { list = {} }
    cycle.list[1] = cycle
    for text, value in pairs({
      ["value.list[1] contains itself"] = cycle,
      ['value["a b"][2] is NaN'] = { ["a b"] = { 1, 0 / 0 } },
      ["value is infinite"] = -math.huge,
      ["value.a is a sparse list"] = { a = { 1, nil, 3 } },
      ["value.b is a sparse list"] = { b = { [0] = 1, [2] = 2 } },
      ["value is a list with named fields"] = { 1, n = 1 },
      ["value.c is a list with named fields"] = { c = Json.List({ n = 1 }) },
      ["value has a key that is a float"] = { [1.5] = 1 },
      ["value has a key that is a table"] = { [{}] = 1 },
      ["value has a key that is not UTF-8"] = { ["\255"] = 1 },
      ["value has the key 1 twice"] = Json.Object({ 1, ["1"] = 2 }),
      ["value[1] is not UTF-8"] = { "\237\160\128" },
      ["value.f is a function"] = { f = print },
    }) do
      T.raises("Json.Encode: " .. text, "Json.Encode(a)", value)
    end
    T.raises("Json.Encode has no option pretty", "Json.Encode(1, { pretty = true })")
    T.raises("Indent must be an integer", "Json.Encode(1, { Indent = 1.5 })")
    T.raises("Indent must be a number, not boolean", "Json.Encode(1, { Indent = true })")
    T.raises("this table has a metatable", "Json.List(Vector())")
  end)

  test("what is not JSON is an error with its line and column", function()
    for text, problem in pairs({
      [""] = "expected a value, found the end at line 1, column 1",
      ['{\n  "é": tru\n}'] = 'expected a value, found "tru" at line 2, column 8',
      ["[1,]"] = 'expected a value, found "]" at line 1, column 4',
      ["[1 2]"] = 'expected "," or "]", found "2" at line 1, column 4',
      ['{"a":1,}'] = 'expected a key in double quotes, found "}" at line 1, column 8',
      ['{"a" 1}'] = 'expected ":", found "1" at line 1, column 6',
      ['{"a":1'] = 'expected "," or "}", found the end at line 1, column 7',
      ["1 é"] = 'expected the end, found "é" at line 1, column 3',
      [' "abc'] = "an unfinished string at line 1, column 2",
      ['"a\tb"'] = "a control character in a string at line 1, column 3",
      ['"\\x41"'] = "an invalid escape at line 1, column 2",
      ['"\\ud83d\\u0041"'] = "half a surrogate pair at line 1, column 2",
      ['"\\ude00"'] = "half a surrogate pair at line 1, column 2",
      ['\n"\255"'] = "invalid UTF-8 at line 2, column 2",
      ["-1e999"] = "a number that is too large at line 1, column 1",
    }) do
      T.raises("Json.Decode: " .. problem, "Json.Decode(a)", text)
    end
    for text in ("01 -01 1. 1.e3 -.5 - --1 1e 1e+ 1.2.3 1-2"):gmatch("%S+") do
      T.raises("Json.Decode: an invalid number", "Json.Decode(a)", text)
    end
    T.raises("Json.Decode's argument must be a string, not nil", "Json.Decode()")
  end)

  test("1000 levels pass, and more are an error", function()
    local deepest = ("["):rep(1000) .. ("]"):rep(1000)
    roundTrip(deepest)
    T.raises("Json.Decode: more than 1000 levels", "Json.Decode(a)", ("["):rep(100000))
    local path = "value" .. ("[1]"):rep(20)
    T.raises("Json.Encode: " .. path .. "... has more than 1000", "Json.Encode({ a })", Json.Decode(deepest))
  end)
end
