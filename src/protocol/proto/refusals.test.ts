import { describe, expect, it } from "vitest";
import { programs } from "../../../test/support/programs.js";
import { PACKET, refusal } from "../fixtures/game.js";
import { compile } from "../fixtures/oracle.js";

const PROTO2 = 'syntax = "proto2";';
const PROTO3 = 'syntax = "proto3";';
const EDITION = 'edition = "2023";';

/** The file's first line, its second line with the mistake, and what the error must say. */
const MISTAKES: [string, string, string][] = [
  [PROTO3, "message A { int32 a = 1\n\n int32 b = 2; }", 'expected ";"'],
  [PROTO3, "message A { int32 a = 1;", 'expected "}"'],
  [PROTO3, "message A { int32 a = 1； }", "unexpected character"],
  [PROTO3, "/* open", "close it with */"],
  [PROTO3, 'import "open;', "does not end"],
  [PROTO3, 'import "gone.proto";', "put that file under proto/"],
  [PROTO3, 'import "PACKET.proto";', 'write "packet.proto"'],
  ["", 'syntax = "proto4";', "unknown syntax"],
  ["", 'edition = "2019";', "unknown edition"],
  ["package a;", PROTO3, "first statement"],
  ["package a;", "package b;", "one package"],
  [PROTO3, "message A { int32 a = 0; }", "from 1 to 536870911"],
  [PROTO3, "message A { int32 a = 536870912; }", "from 1 to 536870911"],
  [PROTO3, "message A { int32 a = 19001; }", "19000 to 19999"],
  [PROTO3, "message A { int32 a = 1.5; }", "must be an integer"],
  [PROTO3, "message A { int32 a = 09; }", "must be an integer"],
  [`${PROTO3} message A { int32 a = 1;`, "int32 b = 1; }", "as does a at proto/game.proto:1"],
  [`${PROTO3} message A { int32 a = 1;`, "bool a = 2; }", "already has a"],
  [PROTO3, "message A { oneof a { int32 a = 1; } }", "already has a"],
  [`${PROTO3} message A {}`, "enum A { Z = 0; }", "already defined at proto/game.proto:1"],
  [PROTO3, "message ids {}", "also a package"],
  [PROTO3, "message A { reserved 2 to max; int32 a = 9; }", "reserves the number 9"],
  [PROTO3, 'message A { int32 a = 1; reserved "a"; }', "reserves the name a"],
  [PROTO3, "message A { Nothing a = 1; }", "unknown type Nothing"],
  [`${PROTO3} message Other { message Item {} }`, "message A { Item a = 1; }", "did you mean .Other.Item?"],
  [`${PROTO3} message B { message C {} }`, "message A { message B {} B.C c = 1; }", "means A.B.C"],
  [PROTO3, "message A { ids.Packet a = 1; }", 'add import "packet.proto";'],
  [PROTO3, "message A { map<float, int32> a = 1; }", "keys cannot be float"],
  [PROTO3, "message A { map<A, int32> a = 1; }", "keys cannot be A"],
  [PROTO3, "message A { repeated map<int32, int32> a = 1; }", "takes no label"],
  [PROTO3, "message A { oneof o { repeated int32 a = 1; } }", "cannot hold a list"],
  [PROTO3, "message A { required int32 a = 1; }", 'no "required"'],
  [PROTO3, "message A { optional group G = 1 {} }", "only proto2 has groups"],
  [PROTO3, "message A { repeated string a = 1 [packed = true]; }", "can be packed"],
  [PROTO3, "message A { optional int32 a = 1 [default = 1]; }", "no declared defaults"],
  [PROTO3, "option features.field_presence = EXPLICIT;", "needs an edition"],
  [PROTO3, "enum E {}", "has no values"],
  [PROTO3, "enum E { A = 1; }", "must be 0"],
  [PROTO3, "enum E { A = 0; B = 0; }", "allow_alias"],
  [PROTO3, "enum E { A = 0; A = 1; }", "already has A"],
  [PROTO3, "enum E { A = 0; B = 2147483648; }", "out of range"],
  [PROTO3, "enum E { A = 0; B = -2; reserved -3 to -1; }", "reserves the number -2"],
  [PROTO2, "message A { int32 a = 1; }", "needs optional, required or repeated"],
  [PROTO2, "enum E { X = 1; } message A { map<int32, E> a = 1; }", "first value is 0"],
  [PROTO2, "message A { optional int32 a = 1 [default = 2147483648]; }", "to 2147483647"],
  [PROTO2, "message A { optional uint64 a = 1 [default = -1]; }", "from 0 to 18446744073709551615"],
  [PROTO2, "message A { optional int32 a = 1 [default = 1.5]; }", "an integer"],
  [PROTO2, 'message A { optional float a = 1 [default = "1"]; }', "a number"],
  [PROTO2, "message A { optional bool a = 1 [default = 1]; }", "true or false"],
  [PROTO2, "message A { optional string a = 1 [default = x]; }", "a string in quotes"],
  [PROTO2, 'message A { optional string a = 1 [default = "\\q"]; }', "not an escape"],
  [PROTO2, "enum E { X = 1; } message A { optional E a = 1 [default = Y]; }", "a value of E"],
  [PROTO2, "message A { repeated int32 a = 1 [default = 1]; }", "cannot have a default"],
  [PROTO2, "message A { optional int32 a = 1 [default = 1, default = 2]; }", "set twice"],
  [PROTO2, "message A { optional int32 a = 5; extensions 1 to 9; }", "for extensions"],
  [PROTO2, "message A { extensions 1; } extend A { optional int32 a = 2; }", "no room"],
  [PROTO2, "message A { extensions 1; } extend A { required int32 a = 1; }", "cannot be required"],
  [PROTO2, "message A { extensions 1; } extend A { optional A a = 1; optional A b = 1; }", "as does a"],
  [
    PROTO2,
    "message A { extensions 1, 2; } extend A { optional A a = 1; optional A a = 2; }",
    "already defined",
  ],
  [EDITION, "message A { optional int32 a = 1; }", 'no "optional"'],
  [EDITION, "option features.field_presence = SOMETIMES;", "use EXPLICIT or"],
  [EDITION, "message A { A a = 1 [features.field_presence = IMPLICIT]; }", "cannot be IMPLICIT"],
  [
    EDITION,
    "message A { int32 a = 1 [features.field_presence = IMPLICIT, default = 1]; }",
    "default is zero",
  ],
];

const game = (first: string, second: string) => ({ ...PACKET, "proto/game.proto": `${first}\n${second}` });

describe("a mistake in a .proto file", () => {
  it.each(MISTAKES)("is refused with its line: %s %s", (first, second, advice) => {
    const message = refusal(game(first, second));
    expect(message).toMatch(/^proto\/game\.proto:2: /);
    expect(message).toContain(advice);
  });

  it.skipIf(!programs.protoc)("is one that protoc refuses too", () => {
    for (const [first, second] of MISTAKES.filter(([start]) => start !== EDITION)) {
      expect(() => compile("protoc", game(first, second)), second).toThrow(/\.proto/);
    }
  });

  it.each([
    ['message A { optional string a = 1 [default = "\\377"]; }', "not UTF-8"],
    ["message A { option message_set_wire_format = true; extensions 4 to max; }", "use false"],
  ])("includes what the schema could not carry: %s", (source, advice) => {
    expect(refusal(game(PROTO2, source))).toMatch(new RegExp(`^proto/game.proto:2: .*${advice}`));
  });
});
