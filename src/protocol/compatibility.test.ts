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
