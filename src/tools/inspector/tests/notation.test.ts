import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { expect, it } from "vitest";
import { NO_LIMITS } from "../../../core/codec/codec.js";
import { Protocol } from "../../../core/codec/protocol.js";
import { decode, encode } from "../payloads.js";
import { templateOf } from "../template.js";
import { damaged, messages } from "../../../../test/conformance/codec/arbitraries.js";
import { oracleDecode, oracleEncode } from "../../../../test/conformance/codec/oracle.js";
import { schema, typeIndex } from "../../../../test/conformance/codec/protos.js";
import { loadSchema } from "../../../protocol/index.js";
import { toBytes } from "../../../../test/support/games.js";

it.each(["two.All", "three.All", "edition.All", "known.All"])("reads back what it shows of %s", (name) => {
  const protocol = new Protocol({
    ...schema,
    ids: [{ id: 1, constant: "E", name, message: typeIndex(name) }],
  });
  const route = protocol.route(1)!;
  const encodings = messages(name).map((message) => oracleEncode(name, message));
  fc.assert(
    fc.property(encodings, fc.constantFrom("line", "lines"), (bytes, layout) => {
      const { text, isWhole } = decode({ id: 1, bytes, protocol }, Infinity, layout);
      expect(isWhole).toBe(true);
      deepStrictEqual(oracleDecode(name, encode(route, text, NO_LIMITS)), oracleDecode(name, bytes));
    }),
    { seed: 1, numRuns: 25 },
  );
  fc.assert(
    fc.property(damaged(encodings), (bytes) => {
      expect(decode({ id: 1, bytes, protocol }, 100, "lines").text.length).toBeLessThan(600);
    }),
    { seed: 1, numRuns: 25 },
  );
  expect(() => encode(route, templateOf(route.type), NO_LIMITS)).not.toThrow();
});

const PROTO = `syntax = "proto3";
  message M { uint64 u = 1; sint64 s = 2; bytes b = 3; float f = 4; string t = 5; }
  message Packet { oneof payload { M m = 1; } }`;
const protocol = new Protocol(loadSchema(toBytes({ "proto/a.proto": PROTO })));
const write = (text: string) => encode(protocol.route(1)!, text, NO_LIMITS);

it("shows every digit, every byte and what is invisible", () => {
  const text =
    '{"u": 18446744073709551615, "s": -9007199254740993, "b": "00 ff", "f": 0.1, "t": "é\\u202e\\n"}';
  expect(decode({ id: 1, bytes: write(text), protocol }, 1000, "line").text).toBe(text);
});

it.each([
  ['{\n  "u": 1\n  "s": 2 }', "Line 3, column 3: this is not JSON: comma expected"],
  ["", "Line 1, column 1: this is not JSON: value expected"],
  ['{ "b": "0g" }', "Line 1, column 8: bytes are pairs of hexadecimal digits"],
  ['{ "u": 1, "u": 2 }', '"u" is given twice'],
  ['{ "u": 18446744073709551616 }', "M.u: expected an exact integer that fits 64 bits"],
  ['{ "u": 1e19 }', "M.u: expected an exact integer"],
  ['{ "__proto__": 1 }', "M has no such field"],
  ["[]", "got an array"],
])("refuses %j", (text, problem) => {
  expect(() => write(text)).toThrow(problem);
});
