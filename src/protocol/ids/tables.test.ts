import { describe, expect, it } from "vitest";
import { type Files, load, PACKET, refusal } from "../fixtures/game.js";

const ENUM = "shared/MessageEnum.lua";
const NAME = "shared/MessageName.lua";
const ERROR = "shared/MessageError.lua";

const GAME: Files = {
  ...PACKET,
  "proto/game.proto": `package game; import "google/protobuf/empty.proto";
    message Ask {} message Tell { message Part {} } message Twice {}`,
  "proto/other.proto": "package other; message Twice {}",
  [ENUM]: "MessageEnum = { E_NONE = 0, E_ASK = 1, E_TELL = 2 }",
  [NAME]: 'MessageName = { [1] = "Ask", [2] = "Tell" }',
};

function ids(files: Files, options?: { package: string }): string[] {
  const schema = load({ ...GAME, ...files }, options);
  return schema.ids.map(
    (id) => `${id.id} ${id.constant} ${id.name} ${schema.messages[id.message ?? -1]?.name}`,
  );
}

describe("id tables", () => {
  const enums: [string, string | Uint8Array][] = [
    ["range markers", "MessageEnum = { E_NONE = 0, E_ASK = 1, E_TELL = 2, E_END = 9, E_MAX = 9 }"],
    ["a module", "local MessageEnum <const> = { E_ASK = 1; E_TELL = 4 / 2 } return MessageEnum"],
    ["assignments", 'MessageEnum = MessageEnum or {} MessageEnum.E_ASK = 1 _G.MessageEnum["E_TELL"] = 0x2'],
    ["a helper from shared/", '_G.MessageEnum = require("util.enum") { "E_ASK", "E_TELL" }'],
    [
      "a mark and GBK",
      Buffer.from("\xef\xbb\xbfMessageEnum = { -- \xd5\x5c\r\nE_ASK = 1, E_TELL = 2 }", "latin1"),
    ],
    [
      "code that looks like entries",
      `MessageEnum = { --[==[ E_ASK = 5, ]] } ]==] E_ASK = #"}", ['E_TELL'] = #[[{{]], -- E_TELL = 7
        Has = function(id) local a, b = 1, 2 if id == a then a, b = b, a end return a ~= b end }
      MessageEnum[1] = "E_ASK"`,
    ],
  ];
  it.each(enums)("may be written with %s, and win over Packet", (_, source) => {
    const helper =
      "return function(names) local t = {} for i, n in ipairs(names) do t[n] = i end return t end";
    expect(ids({ [ENUM]: source, "shared/util/enum.lua": helper })).toEqual([
      "1 E_ASK Ask game.Ask",
      "2 E_TELL Tell game.Tell",
    ]);
  });

  it.each([
    'MessageName = { [MessageEnum.E_NONE] = "", [MessageEnum.E_TELL] = "game.Tell", [MessageEnum.E_ASK] = "Ask" }',
    'local E = require("MessageEnum") return { [0] = "None", [E.E_ASK] = "Ask", [E.E_TELL] = ".game.Tell" }',
    'require "shared/MessageEnum" MessageName = { "Ask", "Tell" }',
    "MessageName = {} for k, id in pairs(MessageEnum) do MessageName[id] = k:sub(3, 3) .. k:sub(4):lower() end",
  ])("may name messages as in %s", (source) => {
    expect(ids({ [NAME]: source })).toEqual(["1 E_ASK Ask game.Ask", "2 E_TELL Tell game.Tell"]);
  });

  it.each([
    ["Tell.Part", "Tell.Part game.Tell.Part"],
    ["other.Twice", "Twice other.Twice"],
    ["Empty", "Empty google.protobuf.Empty"],
    ["bytes", "bytes undefined"],
  ])("may name %s", (name, meaning) => {
    expect(ids({ [NAME]: `MessageName = { "${name}" }` })).toEqual([`1 E_ASK ${meaning}`]);
  });

  it("prefer a game's message to a raw or a well-known one", () => {
    const files = {
      [NAME]: 'MessageName = { "bytes", "Empty" }',
      "proto/z.proto": "package z; message bytes {} message Empty {}",
    };
    expect(ids(files)).toEqual(["1 E_ASK bytes z.bytes", "2 E_TELL Empty z.Empty"]);
  });

  it("take the package setting for a name that occurs twice", () => {
    const files = { [NAME]: 'MessageName = { "Twice", "Ask" }' };
    expect(ids(files, { package: "other" })).toEqual(["1 E_ASK Twice other.Twice", "2 E_TELL Ask game.Ask"]);
  });

  it.each([
    [
      ENUM,
      "MessageEnum = { E_TELL = 2, E_ASK = 1,\n E_AGAIN = 1 }",
      `duplicate id 1, as does E_ASK at ${ENUM}:1`,
    ],
    [ENUM, "MessageEnum = { E_ASK = 1,\n E_ASK = 2 }", `also set at ${ENUM}:1`],
    [ENUM, "MessageEnum = { E_ASK = 1 }\n MessageEnum.E_ASK = 2", "is a duplicate"],
    [ENUM, "MessageEnum = {\n E_ASK = -1 }", "negative ids"],
    [ENUM, "MessageEnum = {\n E_ASK = 1.5 }", "make it an integer"],
    [ENUM, 'MessageEnum = {\n E_ASK = "1" }', "make it an integer"],
    [ENUM, "MessageEnum = { E_ASK = 1\n E_TELL = 2 }", "'}' expected"],
    [ENUM, "MessageEnum = {\n E_ASK = BASE + 1 }", "global 'BASE'"],
    [ENUM, '\nrequire("gone")', "cannot find the module gone"],
    [NAME, 'MessageName = { [1] = "Ask",\n [MessageEnum.E_ASK] = "Tell" }', "MessageName[1] is a duplicate"],
    [NAME, 'MessageName = {} MessageName[1] = "Ask"\n MessageName[1] = "Tell"', "is a duplicate"],
    [NAME, 'MessageName = {\n [MessageEnum.E_NONE] = "Ask" }', "has the id 0"],
    [NAME, 'MessageName = {\n [MessageEnum.E_AKS] = "Ask" }', "this key is nil"],
    [NAME, 'MessageName = {\n [7] = "Ask" }', "not in MessageEnum"],
    [NAME, 'MessageName = {\n [1 << 31] = "Ask" }', "from 1 to 2147483647"],
    [NAME, 'MessageName = {\n E_ASK = "Ask" }', "is not an id and a name"],
    [NAME, 'MessageName = {\n [1] = "ask" }', 'did you mean "Ask"?'],
    [NAME, 'MessageName = {\n [1] = "Twice" }', 'set "package" in tidewire.json to "game" or "other"'],
    [ERROR, "MessageError = {\n E_SUCCESS = 1 }", "make it 0"],
    [ERROR, "MessageError = {\n E_MINE = -1001 }", "NetError has -1001 to -1099"],
    [ERROR, "MessageError = {\n E_MINE = -1099 }", "NetError has"],
    [ERROR, "MessageError = {\n E_MINE = 1 << 31 }", "out of range"],
  ])("refuse in %s: %s", (path, source, advice) => {
    const message = refusal({ ...GAME, [path]: source });
    expect(message.split(": ")[0]).toBe(`${path}:2`);
    expect(message).toContain(advice);
  });

  it("refuse a file that makes no table, and ids without names", () => {
    expect(refusal({ ...GAME, [NAME]: "local t = {}" })).toMatch(/^shared\/MessageName.lua:1: no table/);
    expect(refusal({ [ENUM]: GAME[ENUM] })).toMatch(
      /^shared\/MessageEnum.lua:1: .*add shared\/MessageName.lua/,
    );
  });

  it("give error codes beside a Packet too", () => {
    expect(load({ ...PACKET, [ERROR]: "MessageError = { E_POOR = 7, E_ODD = -1100 }" }).errors).toEqual([
      { name: "E_SUCCESS", number: 0 },
      { name: "E_ODD", number: -1100 },
      { name: "E_POOR", number: 7 },
    ]);
  });
});
