import { expect, it } from "vitest";
import { toBytes } from "../../test/support/games.js";
import { breakingChanges } from "./compatibility.js";
import { loadSchema } from "./index.js";
import { stateTypesIn } from "./state-renamings.js";

const PROTO = `syntax = "proto2";
  enum Mood { CALM = 0; GLAD = 1; }
  message Item { optional int32 count = 1; optional Item inner = 2; map<string, Mood> moods = 3; }
  message Buy { optional Item item = 1; }
  message Unused { optional int32 a = 1; }
  message Packet { oneof payload { Buy buy = 1; bytes voice = 2; } }`;

const load = (text: string) => loadSchema(toBytes({ "proto/a.proto": text }));

it.each([
  ["optional int32 count = 1;", "optional int32 count = 1; optional string added = 9;"],
  ["optional int32 count = 1;", ""],
  ["bytes voice = 2;", "Item added = 3;"],
  ["GLAD = 1;", "GLAD = 1; SAD = 2;"],
  ["message Unused { optional int32 a = 1; }", ""],
  [/Item/g, "Thing"],
  ["count = 1;", "count = 1 [default = 0];"],
  ["message Unused { optional int32 a = 1; }", "message Other { optional string b = 1; }"],
])("allows %s to become %s", (from, to) => {
  expect(breakingChanges(load(PROTO), load(PROTO.replace(from, to)))).toEqual([]);
});

it.each([
  ["int32 count", "string count", "Item.count has changed from int32 to string"],
  ["optional int32 count", "repeated int32 count", "Item.count has changed from int32 to repeated int32"],
  ["count = 1", "price = 1", "Item.price reuses field number 1, which was count"],
  ["count = 1", "count = 7", "Item.count has moved from field number 1 to 7"],
  ["optional int32 count", "required int32 count", "Item.count is required in one version only"],
  ["map<string", "map<int32", "Item.moods has changed from map<string, enum> to map<int32, enum>"],
  ["GLAD = 1", "SAD = 1", "Mood.SAD reuses value 1, which was GLAD"],
  ["buy = 1", "sell = 1", "E_SELL reuses id 1, which was E_BUY"],
  ["buy = 1", "buy = 5", "E_BUY has moved from id 1 to 5"],
  ["bytes voice", "Item voice", "E_VOICE has changed from bytes to Item"],
  ["optional int32 a", "optional string a", "Unused.a has changed from int32 to string"],
  ["count = 1", "count = 1 [default = 5]", "the default of Item.count has changed from 0 to 5"],
  ["optional Item item", "optional Unused item", "Unused.a reuses field number 1, which was count"],
])("refuses %s becoming %s", (from, to, problem) => {
  expect(breakingChanges(load(PROTO), load(PROTO.replace(from, to)))).toEqual([problem]);
});

it.each([
  ["optional bool a = 1 [default = true];", "optional bool a = 1;", "true to false"],
  ['optional string a = 1 [default = "x"];', 'optional string a = 1 [default = "y"];', '"x" to "y"'],
  ["optional int64 a = 1 [default = 1];", "optional int64 a = 1 [default = 2];", "1 to 2"],
  ["enum E { A = 0; B = 1; } optional E a = 1;", "enum E { B = 1; A = 0; } optional E a = 1;", "0 to 1"],
])("refuses the default of %s becoming that of %s", (from, to, change) => {
  const [before, after] = [from, to].map((body) => load(PROTO.replace("optional int32 a = 1;", body)));
  expect(breakingChanges(before, after)).toEqual([`the default of Unused.a has changed from ${change}`]);
});

it.each([
  ["Unused", "Renamed", "", "Unused seems to be renamed to Renamed"],
  ["Unused {", "Renamed { optional bool b = 2;", "", "Unused seems to be renamed to Renamed"],
  ["enum Mood", "package game; enum Mood", "", "Unused seems to be renamed to game.Unused"],
  [/Item/g, "Thing", "Spawn({ StateType = 'Thing' })", "Item seems to be renamed to Thing"],
  [/Item/g, "Thing", 'spawn({ stateType: "Thing" })', "Item seems to be renamed to Thing"],
])("refuses a state's %s becoming %s", (from, to, script, problem) => {
  const stateTypes = stateTypesIn("server/main.lua", Buffer.from(script));
  expect(breakingChanges(load(PROTO), load(PROTO.replace(from, to)), stateTypes)).toEqual([
    expect.stringContaining(problem),
  ]);
});

const changesOf = (syntax: string, ...bodies: string[]) => {
  const [before, after] = bodies.map((body) =>
    load(`syntax = "${syntax}"; message A { ${body} } message Packet { oneof payload { A a = 1; } }`),
  );
  return breakingChanges(before, after);
};

it.each([
  ["optional int32 a = 1; optional int32 b = 2;", "oneof x { int32 a = 1; int32 b = 2; }"],
  ["oneof x { int32 a = 1; } optional int32 b = 2;", "oneof x { int32 a = 1; int32 b = 2; }"],
  ["oneof x { int32 a = 1; } oneof y { int32 b = 2; }", "oneof x { int32 a = 1; int32 b = 2; }"],
])("refuses %s becoming %s, and the reverse", (apart, together) => {
  const problems = ["A.a and b are in the same oneof in one version only"];
  expect(changesOf("proto2", apart, together)).toEqual(problems);
  expect(changesOf("proto2", together, apart)).toEqual(problems);
});

it("allows a oneof to be renamed, to grow, and to form around one field that has no default", () => {
  const grown = "oneof y { int32 a = 1; int32 b = 2; int32 c = 3; }";
  expect(changesOf("proto3", "oneof x { int32 a = 1; int32 b = 2; }", grown)).toEqual([]);
  expect(changesOf("proto3", "optional int32 a = 1;", grown)).toEqual([]);
  expect(changesOf("proto3", "int32 a = 1;", grown)).toEqual([
    "A.a has moved into a oneof, where it has no default",
  ]);
  expect(changesOf("proto2", grown, "optional int32 a = 1 [default = 4];")).toEqual([
    "A.a has moved out of a oneof, where it has no default",
  ]);
});

it("refuses a closed enum that loses a value, or gains one for a required field", () => {
  const [small, large] = ["", "Y = 1;"].map(
    (more) => (label: string) => `enum E { X = 0; ${more} } ${label} E e = 1;`,
  );
  expect(changesOf("proto2", small("required"), large("required"))).toEqual([
    "A.e is required, so an older client refuses a message with the new value Y",
  ]);
  for (const label of ["required", "optional", "repeated"]) {
    expect(changesOf("proto2", large(label), small(label))).toEqual([
      "A.E.Y is removed from a closed enum, so it is dropped when it arrives",
    ]);
  }
  expect(changesOf("proto3", large(""), small(""))).toEqual([]);
});

it("takes a float's default for unchanged when an older release has it unrounded", () => {
  const withDefault = (value: number) =>
    load(PROTO.replace("int32 a = 1", `float a = 1 [default = ${value}]`));
  const released = JSON.parse(JSON.stringify(withDefault(0.1)).replace(String(Math.fround(0.1)), "0.1"));
  expect(released).not.toEqual(withDefault(0.1));
  expect(breakingChanges(released, withDefault(0.1))).toEqual([]);
  expect(breakingChanges(released, withDefault(0.2))).toEqual([
    "the default of Unused.a has changed from 0.1 to 0.2",
  ]);
});
