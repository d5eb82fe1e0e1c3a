import { expect, it } from "vitest";
import { dictionary, type Exposed, fn, hostClass, list, oneOf, optional } from "../../../api/host/index.js";
import { roomOf, TRY } from "./room.js";

const ITEM = { name: "string", count: "integer?", tags: optional(list("string")) } as const;

it("passes each type both ways", () => {
  const got: unknown[] = [];
  const echo = <Value>(value: Value): Value => (got.push(value), value);
  const { printed } = roomOf(
    {
      Echo: {
        Integer: fn(["integer"], "integer", echo),
        Number: fn(["number"], "number", echo),
        Big: fn(["bigint"], "bigint", echo),
        Boolean: fn(["boolean"], "boolean", echo),
        Text: fn(["string?"], "string?", echo),
        Bytes: fn(["bytes"], "bytes", echo),
        Choice: fn([oneOf("up", "down")], oneOf("up", "down"), echo),
        Items: fn([list(ITEM)], list(ITEM), echo),
        Counts: fn([dictionary("integer")], dictionary("integer"), echo),
        Any: fn(["any"], "any", echo),
      },
    },
    String.raw`print(Echo.Integer(-3.0), Echo.Number(2), Echo.Big(math.maxinteger), Echo.Boolean(false))
    print(Echo.Text("二\0b") == "二\0b", Echo.Text(), Echo.Bytes("\0\255") == "\0\255", Echo.Choice("down"))
    local item = Echo.Items({ setmetatable({ tags = { "a" }, extra = 1 }, { __index = { name = "axe" } }) })[1]
    print(item.name, item.count, item.tags[1], item.extra)
    print(Echo.Counts({ __proto__ = 2 }).__proto__, Echo.Any({ { deep = true } })[1].deep)`,
  );
  expect(printed).toEqual([
    "-3\t2.0\t9223372036854775807\tfalse",
    "true\tnil\ttrue\tdown",
    "axe\tnil\ta\tnil",
    "2\ttrue",
  ]);
  expect(got).toEqual([
    -3,
    2,
    2n ** 63n - 1n,
    false,
    "二\0b",
    undefined,
    new Uint8Array([0, 255]),
    "down",
    [{ name: "axe", tags: ["a"] }],
    Object.fromEntries([["__proto__", 2]]),
    [{ deep: true }],
  ]);
});

it("reads a dictionary through __pairs, and loses no entry of a list", () => {
  const got: unknown[] = [];
  const take = (value: unknown): void => void got.push(value);
  const { printed } = roomOf(
    {
      Any: fn(["any"], take),
      Counts: fn([dictionary(dictionary("integer"))], take),
      Numbers: fn([list("integer")], take),
    },
    `${TRY}
    local function proxy(data) return setmetatable({}, { __pairs = function() return next, data end }) end
    Counts(proxy({ a = proxy({ b = 1, c = 2 }), d = {} })) Any({ state = proxy({ items = proxy({ 7 }) }) })
    Numbers(setmetatable({}, { __len = function() return 2 end, __index = function(_, at) return at end }))
    try(function() Numbers({ 1, [5] = 2 }) end)`,
  );
  expect(got).toEqual([{ a: { b: 1, c: 2 }, d: {} }, { state: { items: [7] } }, [1, 2]]);
  expect(printed).toEqual([
    "server/main.lua:5: bad argument #1 to Numbers: expected a list, got a table with other keys",
  ]);
});

it("loses nothing of an undeclared value", () => {
  const got: unknown[] = [];
  const { printed } = roomOf(
    { Echo: fn(["any"], "any", (value) => (got.push(value), value)) },
    `${TRY}
    print(Echo({ id = 76561198000000001 }).id, Echo(2.0 ^ 60))
    try(function() Echo({ [{}] = 1, [{}] = 2 }) end)`,
  );
  expect(got).toEqual([{ id: 76561198000000001n }, 2 ** 60]);
  expect(printed).toEqual([
    "76561198000000001\t1.1529215046068e+18",
    "server/main.lua:3: bad argument #1 to Echo: only a table whose keys are booleans, numbers and strings can be copied",
  ]);
});

it("refuses a wrong argument at the calling line, before the host's code runs", () => {
  let calls = 0;
  const count = (): void => void calls++;
  const { printed } = roomOf(
    {
      Take: {
        Integer: fn(["integer", "string?"], count),
        Items: fn([list(ITEM)], count),
        Counts: fn([dictionary("integer")], count),
        Choice: fn([oneOf("up", "down")], count),
        Table: fn(["table"], count),
      },
    },
    `${TRY}
    try(function() Take.Integer("1") end)
    try(function() Take.Integer() end)
    try(function() Take.Integer(1 << 60) end)
    try(function() Take:Integer(1, "a") end)
    try(function() Take.Items({ { name = "a" }, { name = "b", tags = { 1 } } }) end)
    try(function() Take.Items({ name = "a" }) end)
    try(function() Take.Counts({ a = 0.5 }) end)
    try(function() Take.Counts({ 1 }) end)
    try(function() Take.Choice("left") end)
    try(function() local loop = {} loop[1] = loop Take.Table(loop) end)`,
  );
  expect(printed).toEqual([
    "server/main.lua:2: bad argument #1 to Take.Integer: expected integer, got string",
    "server/main.lua:3: bad argument #1 to Take.Integer: expected integer, got nil",
    "server/main.lua:4: bad argument #1 to Take.Integer: this integer is beyond 2^53, and needs the type bigint",
    "server/main.lua:5: Take.Integer takes 2 arguments, not 3; call it with a dot",
    "server/main.lua:6: bad argument #1 to Take.Items: [2].tags[1]: expected string, got number",
    "server/main.lua:7: bad argument #1 to Take.Items: expected a list, got a table with other keys",
    'server/main.lua:8: bad argument #1 to Take.Counts: ["a"]: expected integer, got number',
    "server/main.lua:9: bad argument #1 to Take.Counts: expected strings as keys, got number",
    'server/main.lua:10: bad argument #1 to Take.Choice: expected "up"|"down", got "left"',
    expect.stringMatching(/^server\/main.lua:11: bad argument #1 to Take.Table: this data contains itself/),
  ]);
  expect(calls).toBe(0);
});

it("gives Lua only the declared fields of a result, and refuses a wrong one", () => {
  const row = { name: "ann", count: null, password: "secret" };
  const { printed } = roomOf(
    {
      Row: fn([], ITEM, () => row),
      Half: fn([], "integer", () => 0.5),
      Rows: fn([], list(ITEM), () => [row, {} as typeof row]),
    },
    `${TRY}
    for key, value in pairs(Row()) do print(key, value) end
    try(function() Half() end)
    try(function() Rows() end)`,
  );
  expect(printed).toEqual([
    "name\tann",
    "server/main.lua:3: bad result of Half: expected integer, got 0.5",
    "server/main.lua:4: bad result of Rows: [2].name: expected string, got undefined",
  ]);
});

class Base {
  id = 1;
}
class Derived extends Base {}

it.each<[Exposed, string]>([
  [{ View: { Draw: (() => 1) as never } }, "View.Draw must be made by fn, hostClass or hostObject"],
  [{ Draw: fn(["int" as "integer"], () => {}) }, 'Draw has the type "int", which does not exist'],
  [{ Draw: fn([Base], () => {}) }, "Draw names the class Base, which is not exposed"],
  [{ A: hostClass(Base), B: hostClass(Derived) }, "B is a A, so it needs .extends()"],
  [{ A: hostClass(Base).extends(Base) }, "A extends itself"],
  [{ A: hostClass(Base), B: hostClass(Base) }, "B is exposed as A too"],
  [{ end: {} }, "end is no name that Lua can write"],
  [{ Timer: {} }, "The host exposes Timer, which scripts have already"],
])("refuses a wrong declaration: %#", (expose, problem) => {
  expect(() => roomOf(expose, "")).toThrow(problem);
});
