import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createFileRegistry, type DescMessage, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";
import { load, PACKET } from "../../../src/protocol/fixtures/game.js";
import { writeFiles } from "../../support/games.js";

const KEYS = "int32 uint32 sint32 fixed32 sfixed32 int64 uint64 sint64 fixed64 sfixed64 bool string".split(
  " ",
);
const TYPES = [...KEYS, "float", "double", "bytes", "Colour", "All"];
const PACKABLE = TYPES.filter((type) => !["string", "bytes", "All"].includes(type));

/** A field of each type, named like `list_int32`. `TYPE` and `FIELD` are filled in. */
function each(types: string[], prefix: string, first: number, line: string): string {
  const field = (type: string, index: number) => `${prefix}_${type.toLowerCase()} = ${first + index}`;
  return types
    .map((type, index) => line.replace("TYPE", type).replace("FIELD", field(type, index)))
    .join("\n");
}

function everyField(label: string, packed: string, expanded: string, more: string): string {
  return `
    enum Colour { option allow_alias = true; NONE = 0; RED = 1; CRIMSON = 1; DARK = -2147483648; LIGHT = 2147483647; }
    message All {
      ${each(TYPES, "one", 1, `${label} TYPE FIELD;`)}
      ${each(TYPES, "list", 20, `repeated TYPE FIELD;`)}
      ${each(PACKABLE, "packed", 40, `repeated TYPE FIELD [${packed}];`)}
      ${each(PACKABLE, "expanded", 2040, `repeated TYPE FIELD [${expanded}];`)}
      ${each(KEYS, "by", 60, "map<TYPE, string> FIELD;")}
      ${each(TYPES, "to", 80, "map<string, TYPE> FIELD;")}
      oneof choice { ${each(TYPES, "pick", 100, "TYPE FIELD;")} }
      oneof other { int32 early = 18; All late = 262144; }
      ${label} sint32 far = 268435456;
      repeated string farthest = 536870911;
      ${more}
    }
    message Batch { repeated All items = 1; }
    message Nothing {}`;
}

const WELL_KNOWN = ["any", "duration", "empty", "field_mask", "struct", "timestamp", "wrappers"];

export const PROTOS: Record<string, string> = {
  "proto/two.proto": `syntax = "proto2"; package two;
    ${everyField(
      "optional",
      "packed = true",
      "packed = false",
      `optional group Part = 120 { optional int32 size = 1; optional All inner = 2; }
       repeated group Row = 121 { repeated sint64 cells = 1; }
       oneof third { group Boxed = 122 { optional string label = 1; } int32 bare = 123 [default = 7]; }`,
    )}
    message Defaults {
      optional int32 int = 1 [default = -5];
      optional uint32 unsigned = 2 [default = 4294967295];
      optional sint64 least = 3 [default = -9223372036854775808];
      optional uint64 most = 4 [default = 18446744073709551615];
      optional float tenth = 5 [default = 0.1];
      optional double whole = 6 [default = 3];
      optional double minus_zero = 7 [default = -0.0];
      optional double low = 8 [default = -inf];
      optional float odd = 9 [default = nan];
      optional bool yes = 10 [default = true];
      optional bool no = 11 [default = false];
      optional string text = 12 [default = "潮\\0汐"];
      optional bytes data = 13 [default = "\\0\\377"];
      optional Colour colour = 14 [default = CRIMSON];
      optional int32 none = 15;
    }
    message Login { required string name = 1; required int32 level = 2; optional Login friend = 3; }
    message Sound { optional int32 id = 1; optional int32 volume = 2 [default = 80]; repeated Sound echoes = 3; }
    message Loud { optional int32 id = 1; optional int32 volume = 2 [default = 100]; }
    message Paint { required Colour colour = 1; }
    message Nest { repeated group Twig = 1 { repeated int32 numbers = 1; optional group Tip = 2 {} } }`,
  "proto/three.proto": `syntax = "proto3"; package three;
    ${everyField("", "packed = true", "packed = false", each(TYPES, "maybe", 120, "optional TYPE FIELD;"))}`,
  "proto/edition.proto": `edition = "2023"; package edition;
    ${everyField(
      "",
      "features.repeated_field_encoding = PACKED",
      "features.repeated_field_encoding = EXPANDED",
      `${each(TYPES.slice(0, -1), "implicit", 120, "TYPE FIELD [features.field_presence = IMPLICIT];")}
       All part = 140 [features.message_encoding = DELIMITED];
       repeated All rows = 141 [features.message_encoding = DELIMITED];
       fixed64 declared = 142 [default = 9223372036854775808];`,
    )}`,
  // So much of it is oneofs that it is read by its keys.
  "proto/sparse.proto": `syntax = "proto3"; package sparse;
    enum Colour { NONE = 0; RED = 1; }
    message All {
      oneof choice { ${each(TYPES, "pick", 1, "TYPE FIELD;")} }
      int32 between = 20;
      oneof other { ${each(TYPES, "take", 21, "TYPE FIELD;")} }
      map<string, All> after = 40;
    }`,
  "proto/known.proto": `syntax = "proto3"; package known;
    ${WELL_KNOWN.map((name) => `import "google/protobuf/${name}.proto";`).join("\n")}
    message All {
      ${each(
        "Any Duration Empty FieldMask Timestamp Int64Value StringValue BoolValue BytesValue DoubleValue".split(
          " ",
        ),
        "one",
        1,
        "google.protobuf.TYPE FIELD;",
      )}
    }
    message Json { google.protobuf.Struct struct = 1; }`,
  "proto/game.proto": `syntax = "proto3";
    enum Rarity { COMMON = 0; RARE = 1; LEGENDARY = 2; }
    message Item { int32 count = 1; string name = 2; Rarity rarity = 3; }
    message Bag {
      Item best = 1;
      repeated Item items = 2;
      map<string, Item> named = 3;
      map<int32, int32> prices = 4;
      repeated int32 numbers = 5;
      oneof payment { int32 gold = 6; string coupon = 7; Item trade = 8; }
      uint32 slots = 9;
      int64 owner = 10;
      uint64 serial = 11;
      float weight = 12;
      double worth = 13;
      bool open = 14;
      bytes icon = 15;
      optional int32 luck = 16;
    }
    message Index { map<int32, bool> small = 1; map<uint64, bool> large = 2; int32 other = 3; repeated Index parts = 4; }
    message Node { bytes before = 1; Node next = 2; repeated Node children = 3; map<string, Node> named = 4; }
    message Awkward {
      string constructor = 1;
      Item __proto__ = 2;
      repeated int32 toString = 3;
      int32 end = 4;
      map<string, int32> hasOwnProperty = 5;
      oneof valueOf { int32 length = 6; Word __index = 7; }
      enum Word { __defineGetter__ = 0; isPrototypeOf = 1; }
    }`,
};

export const schema = load({ ...PROTOS, ...PACKET });

export function typeIndex(name: string): number {
  const index = schema.messages.findIndex((message) => message.name === name);
  if (index < 0) throw new Error(`there is no message ${name}`);
  return index;
}

function compileWithBuf() {
  const folder = mkdtempSync(join(tmpdir(), "tidewire-codec-"));
  try {
    writeFiles(folder, PROTOS);
    const buf = createRequire(import.meta.url).resolve("@bufbuild/buf/bin/buf");
    const args = [buf, "build", "--as-file-descriptor-set", "-o", "set.binpb"];
    execFileSync(process.execPath, args, { cwd: join(folder, "proto") });
    return createFileRegistry(
      fromBinary(FileDescriptorSetSchema, readFileSync(join(folder, "proto/set.binpb"))),
    );
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const registry = compileWithBuf();

/** A message as buf's compiler sees it, which owes nothing to our own parser. */
export function descriptor(name: string): DescMessage {
  return registry.getMessage(name)!;
}
