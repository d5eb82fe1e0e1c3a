import { expect, it } from "vitest";
import { stageOf } from "../../../test/support/stage.js";

/** `pcall` reaches a function from C, and so never by the interpreter's shortcut. */
const PRELUDE = `
  local values = table.pack(0, 1, -1, 2, 7, -0.0, 0.0, 1.0, 0.5, -0.5, 2.5, -7.25, 0 / 0, 1 / 0, -1 / 0, 1e300,
    2147483647, 2147483648, -2147483648, -2147483649, 2147483646.5, 2.0 ^ 31, -2.0 ^ 31, 2.0 ^ 53, (1 << 53) + 1, 2.0 ^ 63,
    math.maxinteger, math.mininteger, "3", "x", true, false, {}, print, function() end, coroutine.running(), nil)
  local function show(ok, ...)
    if not ok then return "error" end
    local texts = {}
    for index = 1, select("#", ...) do
      local value = select(index, ...)
      texts[index] = type(value) == "number" and ("%q"):format(value) or tostring(value)
    end
    return table.concat(texts, " ")
  end
  local count = 0
  local function same(fn, ...)
    local wanted = show(pcall(fn, ...))
    local all = show(pcall(function(...) return select(1, fn(...)) end, ...))
    local one = show(pcall(function(...) return (fn(...)) end, ...))
    count = count + 1
    if all ~= wanted or one ~= wanted then print(show(true, ...), wanted, all, one) end
  end`;

function run(body: string): string[] {
  const { server } = stageOf({ "server/main.lua": `${PRELUDE}\n${body}` });
  expect(server.logs).toEqual([]);
  return server.printed;
}

it("gives the results of the standard functions themselves, for any arguments", () => {
  const body = `for _, fn in ipairs({ type, math.abs, math.floor, math.sqrt, math.max, math.min }) do
      same(fn)
      for first = 1, values.n do
        same(fn, values[first])
        same(fn, 1, 2, values[first])
        for second = 1, (fn == math.max or fn == math.min) and values.n or 2 do same(fn, values[first], values[second]) end
      end
    end
    print(count > 3000)`;
  expect(run(body)).toEqual(["true"]);
});

it("makes the same Vector as its Lua does", () => {
  const body = `for index = 1, values.n do
      same(Vector, values[index], 2, 3.5) same(Vector, 1.5, values[index], 3) same(Vector, 1, 2, values[index])
    end
    local function keysOf(vector) local keys = "" for key in pairs(vector) do keys = keys .. key end return keys end
    local fast, slow = Vector(1, 2, 3), select(2, pcall(Vector, 1, 2, 3))
    print(getmetatable(fast) == getmetatable(slow), keysOf(fast) == keysOf(slow))
    for index = 1, 20 do fast["key" .. index] = index end
    fast.Y = nil
    print(fast.X, fast.Y, fast.Z, fast.key20, Vector(4, 5, 6))`;
  expect(run(body)).toEqual(["true\ttrue", "1\tnil\t3\t20\tVector(4, 5, 6)"]);
});

it("collects Vectors that are garbage, and keeps the others", () => {
  const body = `local kept, before = {}, collectgarbage("count")
    for index = 1, 100000 do
      local vector = Vector(index, -index, 0.5)
      if index % 1000 == 0 then kept[#kept + 1] = vector end
    end
    local sum = Vector()
    for _, vector in ipairs(kept) do sum = sum + vector end
    print(sum, collectgarbage("count") - before < 1000)`;
  expect(run(body)).toEqual(["Vector(5050000, -5050000, 50.0)\ttrue"]);
});

it.each([
  ["{ 10, 20, false, 40 }", "", "1=10 2=20 3=false 4=40"],
  ["{ 10, nil, 30 }", "", "1=10"],
  ["{ [1] = 10, [2] = 20 }", "", "1=10 2=20"],
  ["setmetatable({ 10, nil, 30 }, { __index = { [2] = 20, [4] = 40 } })", "", "1=10 2=20 3=30 4=40"],
  ["{ 10, 20, 30 }", "list[3] = nil", "1=10 2=20"],
  ["{ 10 }", "if index < 4 then list[index + 1] = item + 10 end index = 9", "1=10 2=20 3=30 4=40"],
])("follows ipairs through %s %s", (list, change, seen) => {
  const body = `local list, seen = ${list}, {}
    for index, item in ipairs(list) do seen[#seen + 1] = index .. "=" .. tostring(item) ${change} end
    print(table.concat(seen, " "))
    for index in ipairs({ 5 }) do print(index) end
    for index, item, extra in ipairs({ 5 }) do print(index, item, extra) end`;
  expect(run(body)).toEqual([seen, "1", "1\t5\tnil"]);
});

it("reads through `__index` what the table behind it has, for any key", () => {
  const body = `local keys = { -1, 1.0, 9, 1 << 32, (1 << 32) + 1, ("long"):rep(20), table.unpack(values, 1, values.n - 1) }
    for index = 1, 200 do keys[#keys + 1] = "name" .. index end
    local data = { "first", false, nil, "fourth" }
    for index = 2, #keys, 2 do if keys[index] == keys[index] then data[keys[index]] = index end end
    data.name2, data.name3 = nil, nil
    local crowded = { __index = data }
    for index = 1, 200 do crowded["other" .. index] = index end
    local near = setmetatable({}, crowded)
    local far = setmetatable({}, { __index = near })
    local computed = setmetatable({}, { __index = setmetatable({}, { __index = function(_, key) return data[key] end }) })
    for _, proxy in ipairs({ near, far, computed }) do
      for _, key in ipairs(keys) do
        if proxy[key] == rawget(data, key) then count = count + 1 else print(key) end
      end
    end
    print(count == 3 * #keys, near[nil], near[4], far.name5 == data.name5, ("x"):upper())
    crowded.__index = nil
    print(near[4], far[4], setmetatable({}, {}).name, (pcall(function() return near.name.name end)))`;
  expect(run(body)).toEqual(["true\tnil\tfourth\ttrue\tX", "nil\tnil\tnil\tfalse"]);
});
