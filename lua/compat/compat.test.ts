import { isUtf8 } from "node:buffer";
import fc from "fast-check";
import { expect, it } from "vitest";
import { toLua } from "../../src/tools/publish/lua-data.js";
import { onEachLua } from "../../test/support/luas.js";
import { onStockLua } from "../reload/tests/hosts.js";

const SAMPLING = { seed: 51, numRuns: 1500 };
const EDGES = [
  0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc1, 0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5,
];

onEachLua((lua) => {
  const mapInLua = (expression: string, items: unknown[]) =>
    onStockLua(lua)({ game: `for _, it in ipairs(${toLua(items)}) do print(${expression}) end` }, []);

  it("Json keeps every digit of a 64-bit integer", async () => {
    const edges = [2n ** 53n - 1n, 2n ** 53n, 10n ** 14n, 2n ** 63n - 1n].flatMap((edge) => [edge, -edge]);
    const integers = [
      ...edges,
      -(2n ** 63n),
      ...fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), SAMPLING),
    ];
    const isString = (integer: bigint) => lua.version === 501 && !Number.isSafeInteger(Number(integer));
    expect(await mapInLua("Json.Encode(Json.Decode(it))", integers.map(String))).toEqual(
      integers.map((integer) => (isString(integer) ? `"${integer}"` : String(integer))),
    );
    expect(await mapInLua("Json.Encode(Json.Object({ [tonumber(it)] = 1 }))", ["900719925474099"])).toEqual([
      '{"900719925474099":1}',
    ]);
  });

  it("Json keeps every bit of a float", async () => {
    const floats = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), SAMPLING).filter(Boolean);
    const texts = floats.map((float) => float.toExponential());
    expect((await mapInLua("Json.Encode(Json.Decode(it))", texts)).map(Number)).toEqual(floats);
  });

  it("text is UTF-8 exactly where Node says so", async () => {
    const starts = EDGES.flatMap((first) => EDGES.map((second) => [first, second]));
    const runs = starts.flatMap((start) =>
      [[], [0x80], [0xbf, 0x80], [0x80, 0xc0], [0x7f]].map((rest) => [...start, ...rest]),
    );
    const check = "(pcall(Json.Encode, string.char((table.unpack or unpack)(it))))";
    expect(await mapInLua(check, runs)).toEqual(runs.map((run) => String(isUtf8(Uint8Array.from(run)))));
  });

  it("an escape of any character is read", async () => {
    const texts = ["\x7f", "\x80", "\u07ff", "\u0800", "\uffff", "\u{10000}", "\u{10ffff}"];
    const escaped = texts.map(
      (text) =>
        `"${text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)}"`,
    );
    expect(await mapInLua("Json.Decode(it)", escaped)).toEqual(texts);
  });
});
