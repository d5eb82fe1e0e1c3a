import fc from "fast-check";
import { expect, it } from "vitest";
import { toLua } from "../../../src/tools/publish/lua-data.js";
import type { Host } from "../../reload/tests/hosts.js";
import { onBothHosts } from "./hosts.js";

const SEED = 8259;
const PIECES = String.raw`{ } [ ] , : " "a" \ \u 00e9 \n - + . e E 0 1 9 true false null é`.split(" ");

const values = fc.sample(fc.jsonValue({ stringUnit: "binary", maxDepth: 4 }), { seed: SEED, numRuns: 600 });

/** Each text decoded and encoded again, or `undefined` where Lua refuses it. */
async function throughLua(host: Host, texts: string[], options = "nil"): Promise<(string | undefined)[]> {
  const game = `for _, text in ipairs(${toLua(texts)}) do
      local ok, value = pcall(Json.Decode, text)
      assert(ok or value:find("Json.Decode: .* at line %d+, column %d+$"), value)
      print(ok and Json.Encode(value, ${options}) or "refused")
    end`;
  return (await host({ game }, [])).map((line) => (line === "refused" ? undefined : line));
}

/** Lua's integers have no -0, and `Json` refuses what JavaScript reads as infinite. */
function parse(text: string | undefined): unknown {
  try {
    return JSON.parse(text ?? "", (_, value: unknown) => {
      if (value === Infinity || value === -Infinity) throw new RangeError("too large");
      return value === 0 ? 0 : value;
    });
  } catch {
    return undefined;
  }
}

const escapeUnit = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** There a whole number is an integer, and a large integer is a string. lua/compat/compat.test.ts covers both. */
const ON_DOUBLES = /^(reads what|keeps every bit|takes megabytes)/;

onBothHosts(
  (host) => {
    it("reads what JSON.stringify writes, and writes what JSON.parse reads", async () => {
      const texts = values.flatMap((value) => [
        JSON.stringify(value),
        JSON.stringify(value, null, "\t").replace(/[\u007f-\uffff]/g, escapeUnit),
      ]);
      expect((await throughLua(host, texts)).map(parse)).toEqual(texts.map(parse));
    });

    it("lays text out as JSON.stringify does", async () => {
      const { tree } = fc.letrec((tie) => ({
        tree: fc.oneof(
          { maxDepth: 3 },
          fc.oneof(fc.integer(), fc.string({ unit: "binary" }), fc.constantFrom(null, true)),
          fc.array(tie("tree"), { maxLength: 3 }),
          fc.record({ a: tie("tree"), b: tie("tree") }, { requiredKeys: [] }),
        ),
      }));
      const texts = fc
        .sample(tree, { seed: SEED, numRuns: 300 })
        .map((value) => JSON.stringify(value, null, 3));
      expect(await throughLua(host, texts, "{ Indent = 3 }")).toEqual(texts);
    });

    it("keeps every bit of a float, and keeps it a float", async () => {
      const finite = fc.double({ noNaN: true, noDefaultInfinity: true });
      const floats = fc.sample(fc.oneof(finite, fc.maxSafeInteger()), { seed: SEED, numRuns: 3000 });
      const texts = floats.map((float) => (Object.is(float, -0) ? "-0.0" : float.toExponential()));
      const written = await throughLua(host, texts);
      expect(written.map(Number)).toEqual(floats);
      expect(written.filter((text) => !/[.e]/.test(text!))).toEqual([]);
    });

    it.each([
      ["many values", `"[" .. ('{"id":12345,"name":"a name","x":1.5},'):rep(40000) .. "null]"`],
      ["many escapes", String.raw`'"' .. ("line\\n"):rep(300000) .. '"'`],
      ["one string", `'"' .. ("é"):rep(2000000) .. '"'`],
    ])("takes megabytes in %s", async (_, text) => {
      const game = `local text = ${text} print(Json.Encode(Json.Decode((" "):rep(1e6) .. text)) == text)`;
      expect(await host({ game }, [])).toEqual(["true"]);
    });

    it("refuses exactly the texts that JSON.parse refuses", async () => {
      const piece = fc.constantFrom(...PIECES, " ", "\n", "\f");
      const soups = fc.array(piece, { maxLength: 6 }).map((pieces) => pieces.join(""));
      const valid = '{"a":[1,-0.5e+3,true,null],"b":{"c":"x\\n\\u00e9"},"d":[]}';
      const damaged = fc
        .tuple(fc.nat(valid.length), fc.nat(2), fc.option(piece, { nil: "" }))
        .map(([at, cut, added]) => valid.slice(0, at) + added + valid.slice(at + cut));
      const texts = fc.sample(fc.oneof(soups, damaged), { seed: SEED, numRuns: 8000 });
      const results = await throughLua(host, texts);
      expect(texts.map((text, i) => [text, results[i] && parse(results[i])])).toEqual(
        texts.map((text) => [text, parse(text)]),
      );
    });
  },
  { "Lua 5.1": ON_DOUBLES, LuaJIT: ON_DOUBLES },
);
