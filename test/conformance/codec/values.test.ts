import { describe, expect, test } from "vitest";
import { lua } from "./hosts/host.js";
import { objects, onEachHost } from "./hosts/index.js";
import { oracleEncode } from "./oracle.js";
import { typeIndex } from "./protos.js";
import { concat, fromHex } from "./wire.js";

const NOTHING = fromHex("");

// On the Lua hosts a decoded integer in a float's field, or the reverse, fails the reading of the result.
onEachHost((host) => {
  test("an absent proto3 field is zero, empty or missing", async () => {
    expect(await host.decode("Bag", NOTHING)).toStrictEqual({
      items: [],
      named: new Map(),
      prices: new Map(),
      numbers: [],
      slots: 0,
      owner: 0n,
      serial: 0n,
      weight: 0,
      worth: 0,
      open: false,
      icon: NOTHING,
    });
    expect(await host.decode("Item", NOTHING)).toStrictEqual({ count: 0, name: "", rarity: "COMMON" });
  });

  test("an absent proto2 field is its declared default, or missing", async () => {
    expect(await host.decode("two.Defaults", NOTHING)).toStrictEqual({});
    expect(await host.read("two.Defaults", NOTHING)).toStrictEqual({
      int: -5,
      unsigned: 2 ** 32 - 1,
      least: -(2n ** 63n),
      most: 2n ** 64n - 1n,
      tenth: Math.fround(0.1),
      whole: 3,
      minus_zero: -0,
      low: -Infinity,
      odd: NaN,
      yes: true,
      no: false,
      text: "潮\0汐",
      data: fromHex("00ff"),
      colour: "RED",
    });
    expect(await host.read("two.All", NOTHING)).not.toHaveProperty("bare");
  });

  test.each(["", "0801", "08011050", "0801 1a00 1a021050"])(
    "%j is sent again without gaining defaults",
    async (digits) => {
      expect(await host.resend("two.Sound", fromHex(digits))).toEqual(fromHex(digits));
    },
  );

  test("a zero is sent only where the field can tell it from absence", async () => {
    expect(await host.encode("Bag", { slots: 0, serial: 0, worth: 0, open: false, items: [] })).toEqual(
      NOTHING,
    );
    expect(await host.encode("Bag", { gold: 0, luck: 0 })).toEqual(fromHex("3000 800100"));
    expect(await host.encode("Bag", undefined)).toEqual(NOTHING);
  });

  test("an enum is written by any name or by number, and read as its first name", async () => {
    for (const one_colour of ["RED", "CRIMSON", 1]) {
      expect(await host.encode("two.All", { one_colour })).toEqual(fromHex("800101"));
    }
    expect(await host.decode("two.All", fromHex("800101"))).toHaveProperty("one_colour", "RED");
  });

  test("an unknown value of an open enum stays a number", async () => {
    expect(await host.decode("three.All", fromHex("800163"))).toHaveProperty("one_colour", 99);
    expect(await host.resend("three.All", fromHex("800163"))).toEqual(fromHex("800163"));
  });

  test("an unknown value of a closed enum is an unknown field", async () => {
    const lists = { list_colour: [99, 1, 99], packed_colour: [1, 99, 0], expanded_colour: [99] };
    const to_colour = new Map([
      ["a", 99],
      ["b", 1],
    ]);
    const bytes = concat([
      oracleEncode("two.All", { one_colour: 1, pick_int32: 5 }),
      oracleEncode("three.All", { one_colour: 99, pick_colour: 99, to_colour, ...lists }),
    ]);
    expect(await host.decode("two.All", bytes)).toEqual({
      ...((await host.decode("two.All", NOTHING)) as object),
      one_colour: "RED",
      choice: "pick_int32",
      pick_int32: 5,
      list_colour: ["RED"],
      packed_colour: ["RED", "NONE"],
      to_colour: new Map([["b", "RED"]]),
    });
    expect(await host.read("two.Defaults", fromHex("7063"))).toHaveProperty("colour", "RED");
    const reason = "99 is not in the closed enum two.Colour";
    expect(await host.decode("two.Paint", fromHex("0863"))).toBe(
      `invalid two.Paint.colour: this required field is missing, since ${reason}`,
    );
    expect(await host.encode("two.Paint", { colour: 99 })).toBe(`invalid two.Paint.colour: ${reason}`);
  });

  test("a oneof's name holds the last member that came", async () => {
    const bag = await host.decode("Bag", fromHex("42020801 3005 4203120178"));
    expect(bag).toMatchObject({ payment: "trade", trade: { count: 0, name: "x" } });
    expect(bag).not.toHaveProperty("gold");
  });

  test("the member that is set decides what a oneof sends", async () => {
    expect(await host.encode("Bag", { payment: "coupon", gold: 5 })).toEqual(fromHex("3005"));
  });

  test("a required field may come in a later part of its message", async () => {
    expect(await host.decode("two.Login", fromHex("1001 1a020a00 0a00 1a021002"))).toEqual({
      name: "",
      level: 1,
      friend: { name: "", level: 2 },
    });
    expect(await host.decode("two.Login", fromHex("0a00 1001 1a020a00"))).toBe(
      "invalid two.Login.friend.level: this required field is missing",
    );
  });

  test.each(["ff", "c080", "e08080", "eda080", "f08f8080", "f4908080", "f888808080", "e6bd", "80", "c241"])(
    "%s is not read as a string",
    async (digits) => {
      for (const padding of ["", "61".repeat(100), "e6bdae".repeat(40)]) {
        const text = fromHex(padding + digits);
        expect(await host.decode("Item", Uint8Array.of(0x12, text.length, ...text, 0x88, 0x01, 0))).toBe(
          "invalid Item.name: this string is not valid UTF-8",
        );
      }
    },
  );

  test.each([
    ["field number 0", "0001"],
    ["wire type 6", "0e00"],
    ["a tag of more than 32 bits", "888080801000"],
    ["a varint of eleven bytes", `08${"80".repeat(10)}00`],
    ["a length of 2^32", "128080808010"],
    ["a negative length", `12${"ff".repeat(9)}01`],
    ["the end of a group that never began", "0c"],
    ["the end of another group", "2b34"],
  ])("%s is refused", async (_, digits) => {
    expect(await host.decode("Item", fromHex(digits))).toBe(
      "invalid Item: the bytes are cut short, or are not protobuf",
    );
  });

  test("a raw message is its bytes", async () => {
    expect(await host.resend(undefined, fromHex("00ff00"))).toEqual(fromHex("00ff00"));
    expect(await host.encode(undefined, 5)).toBe("invalid raw: expected the bytes of a raw message, got 5");
  });

  test("fields may be named like the parts of an object or a table", async () => {
    const empty = (await host.decode("Awkward", NOTHING)) as object;
    expect(Object.keys(empty).sort()).toEqual(["constructor", "end", "hasOwnProperty", "toString"]);
    expect(await host.encode("Awkward", {})).toEqual(NOTHING);

    const bytes = fromHex("0a0161 12020805 1a0101 2002 2a0d0a095f5f70726f746f5f5f1003 3801");
    const full = (await host.decode("Awkward", bytes)) as object;
    expect(Object.getPrototypeOf(full)).toBe(Object.prototype);
    expect(new Map(Object.entries(full))).toEqual(
      new Map<string, unknown>([
        ["constructor", "a"],
        ["__proto__", { count: 5, name: "", rarity: "COMMON" }],
        ["toString", [1]],
        ["end", 2],
        ["hasOwnProperty", new Map([["__proto__", 3]])],
        ["valueOf", "__index"],
        ["__index", "isPrototypeOf"],
      ]),
    );
    expect(await host.resend("Awkward", bytes)).toEqual(bytes);
    expect(await host.encode("Item", { rarity: "constructor" })).toMatch(/is not in the enum Rarity/);
  });
});

describe("in Lua", () => {
  const PROXY = `local function proxy(data, own)
    return setmetatable(own or {}, {
      __index = data,
      __len = function() return #data end,
      __pairs = function() return next, data, nil end,
    })
  end`;

  onEachHost((host) => {
    test("a whole float is an integer, and an integer is a float", async () => {
      const code =
        "return { slots = 3.0, owner = OWNER, numbers = { 300.0, -1.0, -0.0 }, weight = 2, worth = 7 }".replace(
          "OWNER",
          host.lua?.version === 501 ? "'9007199254740992'" : "2^53",
        );
      expect(await host.encode("Bag", lua(code))).toEqual(
        oracleEncode("Bag", { slots: 3, owner: 2n ** 53n, numbers: [300, -1, 0], weight: 2, worth: 7 }),
      );
      const all = { one_sint32: -300, one_fixed32: 2 ** 31, one_sfixed32: -1, one_colour: 1 };
      const floats =
        "return { one_sint32 = -300.0, one_fixed32 = 2^31, one_sfixed32 = -1.0, one_colour = 1.0 }";
      expect(await host.encode("three.All", lua(floats))).toEqual(oracleEncode("three.All", all));
    });

    test.runIf(host.lua?.version === 501)(
      "where numbers are doubles, a 64-bit integer has one exact form",
      async () => {
        const wrong = [
          "2^53",
          "-2^53",
          "'5'",
          "'09007199254740992'",
          "'9223372036854775808'",
          "'-9223372036854775809'",
        ];
        for (const owner of [...wrong, "'18446744073709551616'", "'1e17'", "''"])
          expect(await host.encode("Bag", lua(`return { owner = ${owner} }`))).toMatch(
            /expected an exact integer/,
          );
        expect(await host.encode("Bag", lua("return { serial = '18446744073709551616' }"))).toMatch(
          /exact integer/,
        );
      },
    );

    test("a uint64 past 2^63 is the negative integer with the same bits", async () => {
      expect(await host.encode("Bag", { serial: -1 })).toEqual(
        oracleEncode("Bag", { serial: 2n ** 64n - 1n }),
      );
    });

    test("a decoded message sends a default that is assigned, or that another type lacks", async () => {
      const decoded = `local sound = host.decode(${typeIndex("two.Sound")}, "error", 9, 9, 9, "\\8\\1") sound.echoes = nil`;
      expect(await host.encode("two.Sound", lua(`${decoded} sound.volume = 80 return sound`))).toEqual(
        fromHex("08011050"),
      );
      expect(await host.encode("two.Loud", lua(`${decoded} return sound`))).toEqual(fromHex("08011050"));
      expect(await host.encode("two.Sound", lua(`${decoded} sound.volme = 1 return sound`))).toMatch(
        "did you mean",
      );
    });

    test("a message may inherit its fields", async () => {
      const code = "return setmetatable({ count = 1 }, { __index = { name = 'a', Use = print } })";
      expect(await host.encode("Item", lua(code))).toEqual(oracleEncode("Item", { count: 1, name: "a" }));
    });

    test("one that is mostly oneofs may too, and its mistakes are still found", async () => {
      const code = "return setmetatable({ between = 1 }, { __index = { take_int32 = 2 } })";
      const expected = oracleEncode("sparse.All", { between: 1, take_int32: 2 });
      expect(await host.encode("sparse.All", lua(code))).toEqual(expected);
      expect(await host.encode("sparse.All", { pick_bol: true })).toMatch(/did you mean "pick_bool"/);
      expect(await host.encode("sparse.All", { pick_bool: true, pick_int32: 1 })).toMatch(/are both set/);
      expect(await host.encode("sparse.All", { choice: "take_bool" })).toMatch(/one of this oneof's fields/);
    });

    test("an inherited field does not hide a misspelled one", async () => {
      const code = "return setmetatable({ cuont = 1 }, { __index = { name = 'a' }, __metatable = false })";
      expect(await host.encode("Item", lua(code))).toMatch(/^invalid Item.cuont: /);
    });

    test("messages, lists and maps may be proxies", async () => {
      const code = `${PROXY} return proxy({
        items = proxy({ proxy({ count = 1 }), { count = 2 } }),
        named = proxy({ a = proxy({ count = 3 }) }),
        numbers = proxy({ 4 }, { _dirty = true, _owner = 1 }),
      })`;
      expect(await host.encode("Bag", lua(code))).toEqual(
        oracleEncode("Bag", {
          items: [{ count: 1 }, { count: 2 }],
          named: new Map([["a", { count: 3 }]]),
          numbers: [4],
        }),
      );
      expect(await host.encode("Item", lua(`${PROXY} return proxy({ cuont = 1 })`))).toMatch(
        /^invalid Item.cuont: /,
      );
    });

    test("a list behind __index and __pairs alone is not sent empty", async () => {
      const code = `local data = { 1, 2 }
        return { numbers = setmetatable({}, { __index = data, __pairs = function() return pairs(data) end }) }`;
      expect(await host.encode("Bag", lua(code))).toEqual(oracleEncode("Bag", { numbers: [1, 2] }));
    });

    test("an error in __index reaches the sender, and the next message is whole", async () => {
      const code =
        "return { slots = 1, best = setmetatable({}, { __index = function() error('strict') end }) }";
      await expect(host.encode("Bag", lua(code))).rejects.toThrow("strict");
      expect(await host.encode("Item", { count: 1 })).toEqual(fromHex("0801"));
    });

    test.each(["error", "warn"])("a message whose __index sends another is refused (%s)", async (codec) => {
      const code = `return setmetatable({ count = 1 }, { __index = function()
        host.encode(nil, "${codec}", 9, 9, 9, "inner")
      end })`;
      expect(await host.encode("Item", lua(code))).toMatch(/^invalid Item: .* sent another message/);
    });
  }, "Lua");
});

describe("in JavaScript", () => {
  test("null and undefined are absent; typed arrays are lists; an object is a map", async () => {
    const message = {
      best: null,
      slots: undefined,
      typo: undefined,
      numbers: Int32Array.of(1),
      named: { a: {} },
    };
    expect(await objects.encode("Bag", message)).toEqual(
      oracleEncode("Bag", { numbers: [1], named: new Map([["a", {}]]) }),
    );
  });

  test("a safe number fills a 64-bit field", async () => {
    expect(await objects.encode("Bag", { owner: -(2 ** 53) + 1, serial: 2 ** 32 })).toEqual(
      oracleEncode("Bag", { owner: -(2n ** 53n) + 1n, serial: 2n ** 32n }),
    );
  });

  test("a class's getter is a field, and does not hide a misspelled one", async () => {
    class Sword {
      get name() {
        return "a";
      }
    }
    expect(await objects.encode("Item", new Sword())).toEqual(oracleEncode("Item", { name: "a" }));
    expect(await objects.encode("Item", Object.assign(new Sword(), { cuont: 1 }))).toMatch(
      /^invalid Item.cuont: /,
    );
  });

  test("decoded bytes share no memory with the input, and sent ones never change", async () => {
    const input = fromHex("7a0101");
    const [bag, sent] = [await objects.decode("Bag", input), await objects.encode("Item", { count: 1 })];
    input.fill(0);
    for (let round = 0; round < 100; round++)
      await objects.encode("Item", { name: "x".repeat(999), rarity: round % 2 || "?" });
    expect(bag).toHaveProperty("icon", fromHex("01"));
    expect(sent).toEqual(fromHex("0801"));
  });

  test("a small message holds no memory of a huge one that was refused", async () => {
    await objects.encode("Bag", { icon: new Uint8Array(2 ** 21) });
    const bytes = (await objects.encode("Item", { count: 1 })) as Uint8Array;
    expect(bytes.buffer.byteLength).toBeLessThan(2 ** 20);
  });
});
