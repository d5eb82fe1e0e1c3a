import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { messages } from "../../../../test/conformance/codec/arbitraries.js";
import { oracleDecode, oracleEncode } from "../../../../test/conformance/codec/oracle.js";
import { schema } from "../../../../test/conformance/codec/protos.js";
import { toBytes } from "../../../../test/support/games.js";
import { Protocol } from "../../../core/codec/protocol.js";
import { createGame } from "../../../game/game.js";
import { Collection } from "../collection.js";
import { DocumentCodec } from "../values/document-codec.js";
import { Format } from "../values/format.js";
import { describeDatabases, luaProcess, newSqlite, runSql, typescriptProcess } from "./rig.js";

const codec = DocumentCodec.forTypeScript(100);

it.each(["two.All", "three.All", "edition.All", "sparse.All"])("stores any %s exactly", (type) => {
  const protocol = new Protocol(schema);
  const format = Format.of(protocol, protocol.messageNamed(type)!);
  const collection = Collection.define(
    protocol,
    { name: "a", type, migration: 0, isShared: false },
    () => new Uint8Array(),
  );
  const property = fc.property(messages(type), (message) => {
    const { json } = format.toJson(codec.encode(format, message, "a"));
    // An export parses the text, and writes it again.
    const bytes = format.fromJson(JSON.stringify(JSON.parse(json)));
    deepStrictEqual(
      structuredClone(codec.decode(collection, { bytes, migration: 0 })),
      structuredClone(oracleDecode(type, oracleEncode(type, message))),
    );
    expect(format.toJson(bytes).json).toBe(json);
  });
  fc.assert(property, { seed: 19, numRuns: 60 });
});

const protoOf = (profile: string, rest = "") => `syntax = "proto2";
  message Profile { ${profile} } ${rest} message Packet { oneof payload { Profile profile = 1; } }`;

describe("a change of the protocol", () => {
  /** What the last version is told, after the others have written. */
  function problemOf(...versions: string[]): string | undefined {
    let entry: string | undefined;
    try {
      for (const version of versions) {
        const { protocol } = createGame(toBytes({ "proto/a.proto": protoOf(version) }));
        const options = { name: "profiles", type: "Profile", migration: 0, isShared: false };
        const collection = Collection.define(protocol, options, (format) =>
          codec.encode(format, version.includes("required") ? { a: 1 } : {}, ""),
        );
        entry = collection.amend(entry);
        expect(collection.amend(entry)).toBe(entry);
      }
      return undefined;
    } catch (error) {
      return /documents of profiles: (.*)\. Undo/.exec((error as Error).message)![1];
    }
  }
  const A = "optional int32 a = 1;";
  const rank = (values: string) => `enum Rank { ${values} } repeated Rank a = 1;`;
  const inner = (name: string, field: string) =>
    `message ${name} { ${field} optional ${name} next = 2; } map<string, ${name}> a = 1;`;

  it.each([
    [[A, `${A} optional string b = 2;`, A]],
    [[A, "", A]],
    [[A, "optional sint64 a = 7;"]],
    [["required int32 a = 1;", A]],
    [[A, "oneof choice { int32 a = 1; string b = 2; }"]],
    [[rank("LOW = 1;"), rank("LOW = 1; HIGH = 2;"), rank("HIGH = 2;")]],
    [[inner("Old", A), inner("New", `${A} optional bool b = 3;`)]],
  ])("is taken: %j", (versions) => expect(problemOf(...versions)).toBeUndefined());

  it.each([
    [[A, "optional int32 b = 1;"], "Profile.b has the number of a, under which name its value is stored"],
    [[A, "", "optional string a = 2;"], "Profile.a has changed from int32 to string"],
    [[A, "optional int64 a = 1;", A], "Profile.a has changed from int64 to int32"],
    [[A, "optional uint32 a = 1;"], "Profile.a has changed from int32 to uint32"],
    [[A, "repeated int32 a = 1;"], "Profile.a has changed from int32 to repeated int32"],
    [["optional bytes a = 1;", "optional string a = 1;"], "Profile.a has changed from bytes to string"],
    [[A, "required int32 a = 1;"], "Profile.a is required, and documents may lack it"],
    [
      ["required int32 a = 1;", "", "required int32 a = 1;"],
      "Profile.a is required, and documents may lack it",
    ],
    [[A, "optional int32 a = 1 [default = 5];"], "Profile.a has another default"],
    [
      [`${A} optional int32 b = 2;`, "oneof c { int32 a = 1; int32 b = 2; }"],
      "Profile.a shares a oneof with b",
    ],
    [[rank("LOW = 1;"), rank("LOW = 2;")], "Profile.Rank.LOW has moved from 1 to 2"],
    [[rank("LOW = 1;"), rank("MID = 1;")], "Profile.Rank.MID has the number that is stored for LOW"],
    [
      [inner("Item", A), inner("Item", "optional bool a = 1;")],
      "Profile.Item.a has changed from int32 to bool",
    ],
  ])("is refused: %j", (versions, problem) => expect(problemOf(...versions)).toContain(problem));
});

const COLLECTION = 'Profiles = DS.Store:Collection("profiles", { Type = "Profile" })';
const SHOW = "print(Json.Encode(Profiles:Get(1)), Json.Encode(Profiles:Get(2)))";

describe("a field that the running code does not know", () => {
  const older = protoOf(
    "repeated Item items = 1; optional Rank rank = 3; oneof job { int32 farm = 4; }",
    "message Item { optional int32 id = 1; } enum Rank { LOW = 1; }",
  );
  const newer = older
    .replace("repeated", "optional uint64 gems = 2; repeated")
    .replace("id = 1;", "id = 1; optional bytes rune = 2;")
    .replace("LOW = 1;", "LOW = 1; HIGH = 2;")
    .replace("farm = 4;", "farm = 4; int32 mine = 5;");

  async function storeWithNewerFields() {
    const location = newSqlite();
    const { run } = await luaProcess(location, COLLECTION, { proto: newer });
    await run(`Profiles:Update(1, function(own)
      own.gems, own.rank, own.mine = math.maxinteger, "HIGH", 9
      own.items = { { id = 1, rune = "a" }, { id = 2, rune = "b" }, { id = 3, rune = "c" } }
    end)`);
    return { location, run };
  }
  const EXPECTED = [
    '{"farm":1,"gems":9223372036854775807,"items":[{"id":4},{"id":3,"rune":"c"}],"job":"farm","rank":"HIGH"}\t' +
      '{"items":[{"id":2,"rune":"b"}]}',
  ];

  it("is hidden from Lua, and follows its table through a list and into another document", async () => {
    const { location, run } = await storeWithNewerFields();
    const old = await luaProcess(location, COLLECTION, { proto: older });
    const printed = await old.run(`DS.Store:Transact(function(tx)
        local first, second = tx:Get(Profiles, 1), tx:Get(Profiles, 2)
        second.items[1] = table.remove(first.items, 2)
        first.items[1], first.farm = { id = 4 }, 1
        collectgarbage()
      end)
      DS.Network:BroadcastMessage(1, Profiles:Get(2)) ${SHOW}
      Profiles:Update(2, function(own) own.items[1].id, own.items[1].di = nil, 1 end)`);
    expect(printed).toEqual([
      '{"farm":1,"items":[{"id":4},{"id":3}],"job":"farm","rank":2}\t{"items":[{"id":2}]}',
      expect.stringContaining("Profile.items[1].di: Item has no such field"),
    ]);
    expect(await run(SHOW)).toEqual(EXPECTED);
  });

  it("does the same in TypeScript", async () => {
    const { location, run } = await storeWithNewerFields();
    const { room } = await typescriptProcess(location, { proto: older });
    const profiles = room.store.collection("profiles", { type: "Profile" });
    await room.store.transact((tx) => {
      const [first, second] = [tx.get(profiles, 1), tx.get(profiles, 2)];
      second.items = first.items.splice(0, 2, { id: 4 }).slice(1);
      first.farm = 1;
    });
    expect(await profiles.get(2)).toStrictEqual({ items: [{ id: 2 }] });
    expect(await run(SHOW)).toEqual(EXPECTED);
  });
});

describeDatabases((create) => {
  const declaring = (...migrations: string[]) =>
    COLLECTION.replace(" })", `, Migrations = { ${migrations.join(", ")} } })`);
  const TO_COINS = "function(own) own.coins = own.gold * 100 end";
  const TO_PURSE = "function(own) own.purse = { own.coins, #own.tags, #own.bag[7] } end";
  const PROTOS = [
    protoOf("optional int64 gold = 1 [default = 3]; map<int32, bytes> bag = 2;"),
    protoOf("optional int64 coins = 1; map<int32, bytes> bag = 2; repeated string tags = 3;"),
    protoOf("repeated int64 purse = 1;"),
  ];

  it("migrates each document as it is read, from the shape that it was written in", async () => {
    const location = await create();
    const first = await luaProcess(location, COLLECTION, { proto: PROTOS[0] });
    await first.run(`for key = 1, 3 do Profiles:Update(key, function(own) own.bag[7] = "\\255\\0" end) end
      Profiles:Update(1, function(own) own.gold = 1 << 55 end)`);
    await expect(luaProcess(location, COLLECTION, { proto: PROTOS[1] })).rejects.toThrow(
      /main.lua:1: the protocol would misread the stored documents of profiles: .*add a function as Migrations\[1\]/,
    );

    const second = await luaProcess(location, declaring(TO_COINS), { proto: PROTOS[1] });
    expect(
      await second.run('print(Profiles:Update(2, function(own) own.tags[1] = "a" return 0, own.coins end))'),
    ).toEqual(["0\t300"]);
    // The first version still runs, as in a rolling restart.
    expect(
      await first.run("print(Profiles:Get(3).gold) Profiles:Update(2, function(own) own.gold = 1 end)"),
    ).toEqual([
      "3",
      'test:1: the document "2" of profiles cannot be read: this code does not know its migration 1',
    ]);
    await expect(luaProcess(location, COLLECTION, { proto: PROTOS[0] })).rejects.toThrow(
      "have been through migration 1, and this code declares 0",
    );

    const third = await luaProcess(location, declaring(TO_COINS, TO_PURSE), { proto: PROTOS[2] });
    const list = "for _, item in ipairs(Profiles:List()) do print(Json.Encode(item.Value)) end";
    const purses = [`{"purse":[${100n << 55n},0,2]}`, '{"purse":[300,1,2]}', '{"purse":[300,0,2]}'];
    expect(await third.run(`DS.Store:Transact(function(tx) tx:Get(Profiles, 3) end) ${list}`)).toEqual(
      purses,
    );
    const rows = await runSql(
      location,
      "SELECT migration FROM tidewire_documents WHERE collection = 'profiles' ORDER BY key",
    );
    expect(rows.map(({ migration }) => migration)).toEqual([0, 1, 2]);
  });

  it("reports a migration's mistake, and migrates in TypeScript too", async () => {
    const location = await create();
    await (
      await luaProcess(location, COLLECTION, { proto: PROTOS[0] })
    ).run("Profiles:Update(1, function() end)");
    const { run } = await luaProcess(location, declaring("function(own) own.coin = 1 end"), {
      proto: PROTOS[1],
    });
    expect(await run("Profiles:Get(1)")).toEqual([
      expect.stringMatching(/migration 1 of profiles: Profile.coin: .*coins/),
    ]);
    const { room } = await typescriptProcess(location, { proto: PROTOS[1] });
    const profiles = room.store.collection("profiles", {
      type: "Profile",
      migrations: [(own) => (own.coins = own.gold * 100n)],
    });
    expect(await profiles.update(1, (own) => own.coins)).toBe(300n);
  });

  it("lets only one of two versions that started together write its own meaning of a field", async () => {
    const location = await create();
    const [first, second] = [
      await luaProcess(location, COLLECTION, { proto: protoOf("optional string a = 1;") }),
      await luaProcess(location, COLLECTION, { proto: protoOf("optional bytes a = 1;") }),
    ];
    const write = (key: number) => `print(Profiles:Update(${key}, function(own) own.a = "abcd" end))`;
    const printed = (await Promise.all([first.run(write(1)), second.run(write(2))])).flat().sort();
    expect(printed).toEqual(["0", expect.stringContaining("would misread")]);
  });
});
