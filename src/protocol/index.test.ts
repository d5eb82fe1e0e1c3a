import { readFileSync } from "node:fs";
import * as library from "@bufbuild/protobuf/wkt";
import { describe, expect, it } from "vitest";
import { enlarged, load, PACKET, refusal } from "./fixtures/game.js";

const shop = readFileSync(new URL("fixtures/shop.proto", import.meta.url), "utf8");
const messageNames = (files: Parameters<typeof load>[0]) => load(files).messages.map(({ name }) => name);

describe("a game's files", () => {
  it("may hold no protocol", () => {
    expect(load({ "server/main.lua": "", "assets/a.proto": "?", "proto/notes.txt": "?" })).toEqual({
      messages: [],
      enums: [],
      ids: [],
      errors: [{ name: "E_SUCCESS", number: 0 }],
    });
  });

  it("give the same schema in any order, and it survives JSON", () => {
    const files = { "proto/shop.PROTO": shop, "proto/a.proto": "message A { optional A a = 1; }" };
    const reversed = Object.fromEntries(Object.entries(files).reverse());
    expect(JSON.parse(JSON.stringify(load(reversed)))).toStrictEqual(load(files));
    expect(load(files).ids).toHaveLength(4);
  });

  it("may have a byte-order mark, CRLF and GBK comments", () => {
    // The second character ends in 0x5C, a backslash.
    const gbk = Buffer.of(0xc4, 0xe3, 0xd5, 0x5c);
    const parts = ["\ufeff// ", gbk, "\r\n/* ", gbk, "*/", shop.replaceAll("\n", "\r\n")];
    const marked = Buffer.concat(parts.map((part) => Buffer.from(part)));
    expect(load({ "proto/shop.proto": marked })).toEqual(load({ "proto/shop.proto": shop }));
    expect(refusal({ "proto/a.proto": "\ufeff/*\r\n*/\r\n\r\nmesage" })).toMatch(/^proto\/a.proto:4: /);
  });

  it.each(["a/item.proto", "item.proto", "./item.proto", "../a/item.proto", "proto/a/item.proto"])(
    "may import %s",
    (path) => {
      const bag = `import "${path}"; message Bag { optional Item item = 1; }`;
      const { messages } = load({
        ...PACKET,
        "proto/a/bag.proto": bag,
        "proto/a/item.proto": "message Item {}",
      });
      expect(messages[messages[0].fields[0].ref ?? -1].name).toBe("Item");
    },
  );

  it("do not see through an import that is not public", () => {
    const files = {
      "proto/a.proto": 'import "b.proto"; message A { optional C c = 1; }',
      "proto/b.proto": 'import "c.proto";',
      "proto/c.proto": "message C {}",
    };
    expect(refusal(files)).toMatch(/^proto\/a.proto:1: .*add import "c.proto";/);
  });

  it("load in time that grows with their size, not its square", () => {
    const files = { "proto/shop.proto": enlarged(shop, 16_000) };
    const start = performance.now();
    expect(load(files).ids).toHaveLength(16_004);
    expect(performance.now() - start).toBeLessThan(8000);
  });
});

describe("the well-known types", () => {
  it("are in the schema only where a field reaches them", () => {
    const source = `import "google/protobuf/wrappers.proto"; import "google/protobuf/descriptor.proto";
      extend google.protobuf.FieldOptions { optional google.protobuf.BoolValue flag = 50000; }
      message A { optional google.protobuf.Int32Value a = 1; }`;
    expect(messageNames({ ...PACKET, "proto/a.proto": source })).toEqual([
      "A",
      "ids.Packet",
      "google.protobuf.Int32Value",
    ]);
  });

  it("can all be imported and used", () => {
    const files = Object.values(library).filter(
      (value) => typeof value === "object" && "dependencies" in value,
    );
    const types = files.flatMap((file) => file.messages.map(({ typeName }) => typeName));
    const source = `${files.map(({ proto }) => `import "${proto.name}";`).join("")}
      message All { ${types.map((type, index) => `optional ${type} f${index} = ${index + 1};`).join("")} }`;
    expect(types).toContain("google.protobuf.FileDescriptorSet");
    expect(messageNames({ ...PACKET, "proto/all.proto": source })).toEqual(expect.arrayContaining(types));
  });

  it("give way to a game's own copy", () => {
    const files = {
      ...PACKET,
      "proto/a.proto":
        'import "google/protobuf/empty.proto"; message A { optional google.protobuf.Own a = 1; }',
      "proto/google/protobuf/empty.proto": "package google.protobuf; message Own {}",
    };
    expect(messageNames(files)).toContain("google.protobuf.Own");
  });
});

it("gives an extension its full name if its short name is taken", () => {
  const { messages } = load({
    ...PACKET,
    "proto/a.proto": `syntax = "proto2"; package game;
      message Event { optional int32 time = 1; extensions 100 to 199; }
      message Hit { extend Event { optional Hit body = 100; optional int32 damage = 101; } }
      message Heal { extend Event { optional Heal body = 102; } }`,
    "proto/b.proto": 'syntax = "proto2"; import "a.proto"; extend game.Event { optional int32 time = 103; }',
  });
  expect(messages[0].fields.map(({ name }) => name)).toEqual([
    "time",
    "game_Hit_body",
    "damage",
    "game_Heal_body",
    "time_",
  ]);
});
