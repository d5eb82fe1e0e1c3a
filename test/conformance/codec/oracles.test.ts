import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { fromJson, toBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { PACKET } from "../../../src/protocol/fixtures/game.js";
import { ROOT, tempFolder } from "../../support/games.js";
import { programs } from "../../support/programs.js";
import { damaged, messages, SCALARS } from "./arbitraries.js";
import { availableHosts, objects, onEachHost } from "./hosts/index.js";
import { type Message, oracleDecode, oracleEncode } from "./oracle.js";
import { descriptor, PROTOS, typeIndex } from "./protos.js";
import { concat, delimited, fromHex, hex, splitFields } from "./wire.js";

const SEED = 20_240_607;
const DIALECTS = ["two.All", "three.All", "edition.All", "sparse.All"];

function encodings(name: string, mostEntries?: number): fc.Arbitrary<Uint8Array> {
  return messages(name, mostEntries).map((message) => oracleEncode(name, message));
}

/** Each case is made once and given to every adapter, since making it costs more than checking it. */
function forAll<Case>(cases: fc.Arbitrary<Case>, numRuns: number, check: (value: Case) => Promise<void>) {
  return fc.assert(fc.asyncProperty(cases, check), { seed: SEED, numRuns });
}

// Vitest's own comparison takes many times as long on these wide messages.
async function expectRead(name: string, bytes: Uint8Array, expected = oracleDecode(name, bytes)) {
  for (const host of availableHosts) deepStrictEqual(await host.decode(name, bytes), expected);
}

async function expectSameBothWays(name: string, message: Message) {
  const bytes = oracleEncode(name, message);
  for (const host of availableHosts) deepStrictEqual(await host.encode(name, message), bytes);
  await expectRead(name, bytes);
}

describe("every adapter against @bufbuild/protobuf", () => {
  describe.each([...DIALECTS, "known.All"])("%s", (name) => {
    test("writes the same bytes, and reads the same values", () =>
      forAll(messages(name, 1), 60, (message) => expectSameBothWays(name, message)));

    test("writes maps of many entries, and can send again what it decoded", () =>
      forAll(messages(name), 25, async (message) => {
        const bytes = oracleEncode(name, message);
        const expected = oracleDecode(name, bytes);
        for (const host of availableHosts) {
          deepStrictEqual(oracleDecode(name, (await host.encode(name, message)) as Uint8Array), expected);
          deepStrictEqual(oracleDecode(name, (await host.resend(name, bytes)) as Uint8Array), expected);
        }
      }));
  });

  describe.each(DIALECTS)("%s", (name) => {
    test("merges messages that are joined, with their fields in any order", () => {
      const joined = fc.array(encodings(name), { minLength: 2, maxLength: 3 }).map(concat);
      const shuffled = joined
        .map(splitFields)
        .chain((fields) => fc.shuffledSubarray(fields, { minLength: fields.length }))
        .map(concat);
      return forAll(fc.oneof(joined, shuffled), 30, (bytes) => expectRead(name, bytes));
    });

    test("skips every field of a message that it does not know", () =>
      forAll(encodings(name), 15, (bytes) => expectRead("three.Nothing", bytes, {})));

    test("agrees with the other adapters on damaged bytes, and never throws", async () => {
      const verdicts = new Set<string>();
      await forAll(damaged(encodings(name)), 120, async (bytes) => {
        const result = await objects.decode(name, bytes);
        verdicts.add(typeof result);
        await expectRead(name, bytes, result as Message);
      });
      expect(verdicts).toEqual(new Set(["string", "object"]));
    });
  });

  const scalars = descriptor("three.All").fields.filter(
    ({ name, scalar }) => scalar && name.startsWith("list_"),
  );
  test.each(scalars)("carries any value in $name", ({ name, scalar }) =>
    expectSameBothWays("three.All", { [name]: fc.sample(SCALARS[scalar!], { seed: SEED, numRuns: 600 }) }),
  );

  test("reads each list of numbers in both forms, mixed", async () => {
    for (const { name, number, scalar } of descriptor("two.All").fields) {
      if (!name.startsWith("packed_")) continue;
      const items = scalar ? fc.sample(SCALARS[scalar], { seed: SEED, numRuns: 3 }) : ["RED", "DARK"];
      const twin = name.replace("packed", "expanded");
      const renumber = (field: Uint8Array, tagSize: number, to: number) =>
        new BinaryWriter()
          .tag(to, field[0] & 7)
          .raw(field.subarray(tagSize))
          .finish();
      const packed = oracleEncode("two.All", { [name]: items });
      const expanded = splitFields(oracleEncode("two.All", { [twin]: items }));
      const twinTagSize = number + 2000 < 2048 ? 2 : 3;
      const bytes = concat([
        ...expanded.map((field) => renumber(field, twinTagSize, number)),
        packed,
        renumber(packed, 2, number + 2000),
        ...expanded,
      ]);
      const twice = [...items, ...items];
      await expectRead(
        "two.All",
        bytes,
        oracleDecode("two.All", oracleEncode("two.All", { [name]: twice, [twin]: twice })),
      );
    }
  });

  test("skips a known field that comes with the wrong wire type", async () => {
    const bodies = [
      [WireType.Varint, "9601"],
      [WireType.Bit64, "0102030405060708"],
      [WireType.LengthDelimited, "020801"],
      [WireType.Bit32, "01020304"],
    ] as const;
    const message = {
      one_int32: 1,
      one_fixed32: 2,
      one_double: 3,
      one_string: "4",
      one_all: {},
      list_all: [{}],
    };
    const right = oracleEncode("three.All", { ...message, by_bool: new Map([[true, ""]]), pick_int32: 5 });
    const wrong = splitFields(right).flatMap((field) => {
      const number = ((field[0] & 127) | (field[0] > 127 ? field[1] << 7 : 0)) >> 3;
      const group = new BinaryWriter()
        .tag(number, WireType.StartGroup)
        .raw(right)
        .tag(number, WireType.EndGroup);
      return bodies
        .filter(([wireType]) => wireType !== (field[0] & 7))
        .map(([wireType, body]) => new BinaryWriter().tag(number, wireType).raw(fromHex(body)).finish())
        .concat(group.finish());
    });
    await expectRead("three.All", concat([...wrong, right, ...wrong]), oracleDecode("three.All", right));
  });

  test("reads map entries that are reversed, repeated, padded or half empty", async () => {
    const [key, otherKey] = [fromHex("0a0161"), fromHex("0a0162")];
    const [count, name] = [delimited(2, fromHex("0805")), delimited(2, fromHex("120178"))];
    const item = { count: 0, name: "", rarity: "COMMON" };
    const cases: [Uint8Array[], string, object][] = [
      [[count, key], "a", { ...item, count: 5 }],
      [[count, otherKey, fromHex("1801"), name, key], "a", { ...item, count: 5, name: "x" }],
      [[key], "a", item],
      [[count], "", { ...item, count: 5 }],
      [[], "", item],
    ];
    for (const [parts, expectedKey, value] of cases) {
      const expected = { ...oracleDecode("Bag", fromHex("")), named: new Map([[expectedKey, value]]) };
      await expectRead("Bag", delimited(3, ...parts), expected);
    }
  });

  test("refuses a message cut short anywhere inside a field", async () => {
    const fields = splitFields(concat(fc.sample(encodings("two.All"), { seed: SEED, numRuns: 4 })));
    for (const field of fields.filter(({ length }) => length < 24)) {
      for (let length = 1; length < field.length; length++) {
        for (const host of availableHosts) {
          expect(await host.decode("two.All", field.subarray(0, length))).toMatch(/^invalid .*cut short/);
        }
      }
    }
  });

  test("carries google.protobuf.Struct", async () => {
    const type = descriptor("known.Json");
    const bytes = toBinary(type, fromJson(type, { struct: { list: [null, 0, "", false, { deep: [] }] } }));
    for (const host of availableHosts) expect(await host.resend("known.Json", bytes)).toEqual(bytes);
  });

  // A length takes one more byte at 2^7 and 2^14, a slab holds 2^15, and the rest are short cuts' edges.
  const lengths = [12, 32, 64, 128, 256, 4096, 16_384, 32_768].flatMap((edge) => [
    edge - 3,
    edge - 1,
    edge,
    edge + 1,
  ]);
  test("carries strings, lists and sub-messages of each length at which something changes", async () => {
    for (const length of lengths) {
      await expectSameBothWays("Bag", {
        best: { name: "a".repeat(length) },
        items: [{ name: "潮".repeat(length / 3) + "a".repeat(length % 3) }],
        icon: new Uint8Array(length).fill(length),
      });
    }
    for (const length of [127, 128, 16_383, 16_384]) {
      await expectSameBothWays("Bag", { numbers: Array.from({ length }, (_, index) => index % 128) });
    }
  });
});

onEachHost((host) => {
  describe.skipIf(!programs.protoc).each(["two", "three"])("against protoc: %s.proto", (file) => {
    test("protoc reads what we write, and we read what it writes", async () => {
      const name = `${file}.Batch`;
      const cwd = join(tempFolder(PROTOS), "proto");
      const protoc = (mode: string, input: Uint8Array) =>
        execFileSync(programs.protoc, [`--${mode}=${name}`, `${file}.proto`], {
          cwd,
          input,
          maxBuffer: 2 ** 26,
        });
      const message = { items: fc.sample(messages(`${file}.All`, 1), { seed: SEED + 1, numRuns: 25 }) };
      const ours = (await host.encode(name, message)) as Uint8Array;
      const theirs = protoc("encode", protoc("decode", ours));
      expect(hex(ours)).toBe(hex(theirs));
      deepStrictEqual(await host.decode(name, theirs), oracleDecode(name, oracleEncode(name, message)));
    });
  });
});

test("a host that forbids generating code from strings gets the same bytes", () => {
  const samples = DIALECTS.flatMap((name) =>
    fc.sample(encodings(name, 1), { seed: SEED, numRuns: 10 }).map((bytes) => ({ name, bytes })),
  ).map(({ name, bytes }) => ({
    type: typeIndex(name),
    hex: hex(oracleEncode(name, oracleDecode(name, bytes))),
  }));
  const output = execFileSync(
    process.execPath,
    ["--disallow-code-generation-from-strings", join(ROOT, "test/conformance/codec/hosts/without-eval.js")],
    { input: JSON.stringify({ protos: { ...PROTOS, ...PACKET }, samples }) },
  );
  expect(JSON.parse(output.toString())).toEqual(samples.map((sample) => [sample.hex, sample.hex]));
});
