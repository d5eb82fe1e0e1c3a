import { describe, expect, test } from "vitest";
import { createCodec } from "../../../src/core/codec/codec.js";
import { Protocol } from "../../../src/core/codec/protocol.js";
import { objectAdapter } from "../../../src/core/js/object-adapter.js";
import { lua, ROOMY } from "./hosts/host.js";
import { objects, onEachHost } from "./hosts/index.js";
import { schema, typeIndex } from "./protos.js";
import { fromHex } from "./wire.js";

const INT32 = "expected an integer from -2147483648 to 2147483647 (int32)";
const NOT_UTF8 = "this string is not valid UTF-8; use a bytes field for binary data";
const HOLE = "this item is missing; a list has no holes, and no keys but its indices";

onEachHost((host) => {
  const second = host.language === "Lua" ? 2 : 1;

  test.each<[object, string]>([
    [{ slost: 1 }, 'slost: Bag has no such field; did you mean "slots"?'],
    [{ best: { Count: 1, zzz: 2 } }, 'best.Count: Item has no such field; did you mean "count"?'],
    [{ items: [{}, { nmae: "" }] }, `items[${second}].nmae: Item has no such field; did you mean "name"?`],
    [{ named: { 剑: { count: true } } }, `named["剑"].count: ${INT32}, got true`],
    [{ prices: new Map([[7, "8"]]) }, `prices[7]: ${INT32}, got the string "8"`],
    [{ prices: new Map([["a", 1]]) }, `prices["a"]: bad key: ${INT32}, got the string "a"`],
    [{ gold: 3.5 }, `gold: ${INT32}, got 3.5`],
    [{ gold: 2 ** 31 }, `gold: ${INT32}, got 2147483648`],
    [{ gold: -(2 ** 31) - 1 }, `gold: ${INT32}, got -2147483649`],
    [{ gold: false }, `gold: ${INT32}, got false`],
    [{ gold: "潮".repeat(41) }, `gold: ${INT32}, got the string "${"潮".repeat(40)}"`],
    [{ gold: `a${"🌊".repeat(40)}` }, `gold: ${INT32}, got the string "a${"🌊".repeat(39)}"`],
    [{ gold: 'a\n"\0' }, `gold: ${INT32}, got the string "a\\010\\034\\000"`],
    [{ slots: -1 }, "slots: expected an integer from 0 to 4294967295 (uint32), got -1"],
    [{ slots: 2 ** 32 }, "slots: expected an integer from 0 to 4294967295 (uint32), got 4294967296"],
    [{ owner: 0.5 }, "owner: expected an exact integer that fits 64 bits (int64), got 0.5"],
    [{ owner: "1" }, 'owner: expected an exact integer that fits 64 bits (int64), got the string "1"'],
    [{ weight: 1e39 }, "weight: expected a number that fits a float, got 1e+39"],
    [{ worth: "1" }, 'worth: expected a number (double), got the string "1"'],
    [{ open: 0 }, "open: expected true or false (bool), got 0"],
    [{ coupon: 5 }, "coupon: expected a string, got 5"],
    [{ icon: 5 }, "icon: expected bytes, got 5"],
    [{ best: 5 }, "best: expected the message Item, got 5"],
    [{ items: "" }, 'items: expected a list, got the string ""'],
    [{ named: false }, "named: expected a map, got false"],
    [{ numbers: [1, undefined, 3] }, `numbers[${second}]: ${HOLE}`],
    [
      { best: { rarity: "RAER" } },
      'best.rarity: the string "RAER" is not in the enum Rarity; did you mean "RARE"?',
    ],
    [{ best: { rarity: 1.5 } }, "best.rarity: expected a name or an int32 of the enum Rarity, got 1.5"],
    [{ gold: 0, trade: {} }, 'payment: "gold" and "trade" are both set, but a oneof holds one field'],
    [
      { payment: "glod" },
      `payment: expected the name of one of this oneof's fields, got the string "glod"; did you mean "gold"?`,
    ],
  ])("%j is refused", async (message, text) => {
    expect(await host.encode("Bag", message)).toBe(`invalid Bag.${text}`);
    expect(await host.encode("Item", { count: 1 })).toEqual(fromHex("0801"));
  });

  test.each([NaN, Infinity, -Infinity, 2 ** 64])("%d fits no integer", async (value) => {
    expect(await host.encode("Bag", { gold: value })).toMatch(/^invalid Bag.gold: expected an integer/);
    expect(await host.encode("Bag", { serial: value })).toMatch(
      /^invalid Bag.serial: expected an exact integer/,
    );
  });

  test("members of different oneofs go together, and do not hide two of one", async () => {
    expect(await host.encode("three.All", { early: 1, pick_bool: true })).toEqual(fromHex("900101 f00601"));
    expect(await host.encode("three.All", { early: 1, pick_bool: true, late: {} })).toMatch(
      /^invalid three.All.other: "early" and "late" are both set/,
    );
  });

  test("a missing required field is named, unless it is only misspelled", async () => {
    const missing = "this required field is missing";
    expect(await host.encode("two.Login", undefined)).toBe(`invalid two.Login.name: ${missing}`);
    expect(await host.encode("two.Login", { name: "", level: 0, friend: { name: "" } })).toBe(
      `invalid two.Login.friend.level: ${missing}`,
    );
    expect(await host.encode("two.Login", { name: "", levle: 0 })).toMatch(/levle: .* did you mean "level"/);
  });

  test("extra keys can be a warning, given once for each", async () => {
    const options = { unknownKeys: "warn" } as const;
    const message = { items: [{ count: 1, cuont: 2 }, { cuont: 3 }], slost: 1 };
    for (let round = 0; round < 2; round++) {
      expect(await host.encode("Bag", message, options)).toEqual(fromHex("12020801 1200"));
    }
    expect(await host.warnings()).toEqual([
      'Item.cuont is not sent: Item has no such field; did you mean "count"?',
      'Bag.slost is not sent: Bag has no such field; did you mean "slots"?',
    ]);
    expect(await host.encode("Item", { count: 0.5 }, options)).toMatch(/^invalid Item.count/);
  });
});

describe("in Lua", () => {
  onEachHost((host) => {
    test.each([
      ["{ coupon = '\\255' }", `Bag.coupon: ${NOT_UTF8}`],
      ["{ coupon = '\\237\\160\\128' }", `Bag.coupon: ${NOT_UTF8}`],
      ["{ coupon = ('潮'):rep(999) .. '\\244\\144\\128\\128' }", `Bag.coupon: ${NOT_UTF8}`],
      ["{ named = { ['\\255'] = {} } }", `Bag.named["\\255"]: bad key: ${NOT_UTF8}`],
      ["{ gold = '潮\\255' }", `Bag.gold: ${INT32}, got the string "\\230\\189\\174\\255"`],
      [
        "{ gold = long('-9223372036854775808') }",
        `Bag.gold: ${INT32}, got ${host.lua?.version === 501 ? 'the string "-9223372036854775808"' : "-9223372036854775808"}`,
      ],
      ["{ gold = print }", `Bag.gold: ${INT32}, got a function`],
      ["{ gold = {} }", `Bag.gold: ${INT32}, got a table`],
      ["{ numbers = { [0] = 1, 2 } }", `Bag.numbers[2]: ${HOLE}`],
      ["{ numbers = { 1, [1000] = 2 } }", `Bag.numbers[2]: ${HOLE}`],
      ["{ items = { count = 1 } }", `Bag.items[1]: ${HOLE}`],
      ["{ best = { 5 } }", 'Bag.best[1]: Item has no such field; did you mean "name"?'],
      [
        "{ best = { ['nam\\233'] = 5 } }",
        'Bag.best["nam\\233"]: Item has no such field; did you mean "name"?',
      ],
      ["false", "Bag: expected the message Bag, got false"],
    ])("%s is refused", async (code, text) => {
      expect(await host.encode("Bag", lua(`return ${code}`))).toBe(`invalid ${text}`);
    });
  }, "Lua");
});

describe("in JavaScript", () => {
  test.each<[object, string]>([
    [{ coupon: "a\ud800" }, `coupon: ${NOT_UTF8}`],
    [{ coupon: `${"潮".repeat(99)}\udc00` }, `coupon: ${NOT_UTF8}`],
    [{ gold: 1n }, `gold: ${INT32}, got 1n`],
    [{ owner: 2 ** 53 }, "owner: expected an exact integer that fits 64 bits (int64), got 9007199254740992"],
    [
      { owner: 2n ** 63n },
      "owner: expected an exact integer that fits 64 bits (int64), got 9223372036854775808n",
    ],
    [{ serial: -1n }, "serial: expected an exact integer that fits 64 bits (uint64), got -1n"],
    [{ best: [] }, "best: expected the message Item, got an array"],
    [{ best: Promise.resolve({}) }, "best: expected the message Item, got an object (Promise)"],
    [{ numbers: new Set([1]) }, "numbers: expected a list, got an object (Set)"],
  ])("%o is refused", async (message, text) => {
    expect(await objects.encode("Bag", message)).toBe(`invalid Bag.${text}`);
  });

  test("a log that sends its warnings as messages disturbs nothing", () => {
    const item = new Protocol(schema).messageType(typeIndex("Item"));
    const logged: unknown[] = [];
    const codec = createCodec(objectAdapter, "warn", () =>
      logged.push(codec.encode(item, { count: 2 }, ROOMY)),
    );
    expect(codec.encode(item, { count: 1, extra: 1 }, ROOMY)).toEqual(fromHex("0801"));
    expect(logged).toEqual([fromHex("0802")]);
  });
});
