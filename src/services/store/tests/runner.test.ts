import { describe, expect, it } from "vitest";
import { type Files, toBytes } from "../../../../test/support/games.js";
import { recorder } from "../../../../test/support/stage.js";
import { defineHost, fn } from "../../../api/host/index.js";
import { createGame } from "../../../game/game.js";
import { Stage, type StageOptions } from "../../../tools/testing/stage.js";
import { PROFILES, PROTO } from "./rig.js";

function stageWith(main: string, options: Partial<StageOptions> = {}) {
  const output = recorder();
  const filesOf = (files: Files) => toBytes({ "proto/game.proto": PROTO, "server/main.lua": main, ...files });
  const stage = new Stage(createGame(filesOf({})), { output, ...options });
  async function edit(files: Files) {
    let problem: string | undefined;
    stage.rooms.reload(createGame(filesOf(files), stage.rooms.game), (report) => (problem = report));
    await stage.advance(1);
    return problem;
  }
  return { stage, edit, ...output };
}

async function outputOf(code: string, options?: Partial<StageOptions>) {
  const { stage, printed, logs } = stageWith(
    `${PROFILES}\nfunction OnStart() Async(function() ${code} end) end`,
    options,
  );
  await stage.advance(1);
  return [...printed, ...logs.map((text) => text.split("\n")[0])];
}

describe("a transaction's function", () => {
  it("runs twice in a test, and only its second run is written", async () => {
    const code = `local runs = 0
      print(Profiles:Update(1, function(profile) runs = runs + 1 profile.gold = profile.gold + runs return 0, runs end))
      print(Profiles:Get(1).gold)`;
    expect(await outputOf(code)).toEqual(["0\t2", "102"]);
  });

  it.each([
    ["Wait(1)", "Wait is not allowed in a transaction"],
    ["Profiles:Get(2)", "DS.Collection:Get is not allowed"],
    ["DS.Store:Transact(print)", "DS.Store:Transact is not allowed"],
    ["DS.Network:BroadcastMessage(1, {})", "DS.Network:BroadcastMessage is not allowed"],
    ["tx:Get(Profiles, 5) Timer.After(1, print)", "Timer.After is not allowed"],
    ["Async(print)", "Async is not allowed"],
    ["coroutine.wrap(function() DS:LockRoom() end)()", "DS:LockRoom is not allowed"],
    ["Charge()", "Charge is not allowed"],
    ["return true", "first result must be nil or an integer code, not boolean"],
    ["return false", "first result must be nil or an integer code, not boolean"],
    ['return nil, "too poor"', "has returned nil"],
    ["return MessageError.E_MISSPELT", "there is no MessageError.E_MISSPELT"],
    ["tx.Get(Profiles, 1)", "must be a collection"],
    ['tx:Get(Profiles, "\\255")', "the key must be valid UTF-8"],
    ['tx:Get(Profiles, "a\\0")', "without a zero byte"],
    ['tx:Get(Profiles, ("a"):rep(513))', "from 1 to 512 bytes, not 513"],
    ["tx:Get(Profiles, 1.5)", "the key must be an integer or a string, not 1.5"],
    ["for key = 1, 101 do tx:Get(Profiles, key) end", "at most 100 documents"],
  ])("may not have %s", async (statement, problem) => {
    const serverHost = defineHost({
      expose: { Charge: fn([], () => undefined), Price: fn([], "integer", () => 5, { pure: true }) },
    });
    const code = `print(pcall(function() DS.Store:Transact(function(tx) tx:Get(Profiles, 1).gold = Price() ${statement} end) end)) Charge() print(Profiles:Get(1).gold)`;
    expect(await outputOf(code, { serverHost })).toEqual([
      expect.stringMatching(new RegExp(`^false\tserver/main.lua:2: .*${problem}`)),
      "100",
    ]);
  });

  it("leaves other code free to act while it waits for a document", async () => {
    const code = `Async(function() print(DS.Store:Transact(function(tx) tx:Get(Profiles, 1) Kept = tx end)) end)
      DS:LockRoom() Wait(0.5) Kept:Get(Profiles, 1)`;
    expect(await outputOf(code)).toEqual([
      "0",
      "[main] server/main.lua:3: a transaction can be used only inside its own function",
    ]);
  });

  it("cannot reply", async () => {
    const { stage, logs } = stageWith(`${PROFILES}
      DS.Network:RegisterMessage(1, {}, function(_, uid, _, reply) Profiles:Update(uid, function() reply(0) end) end)`);
    await expect(stage.settle(stage.addClient().request("E_PROFILE", {}))).rejects.toThrow("E_HANDLER");
    expect(logs[0]).toMatch(/main.lua:2: reply is not allowed in a transaction/);
  });
});

it("forgets a Once key after 30 days, and deletes its record", async () => {
  const { stage, printed } = stageWith(`${PROFILES}
    local function pay() print(Profiles:Update(1, function(own) own.gold = own.gold + 1 return 0, own.gold end, { Once = 1 })) end
    Async(function() pay() Wait(29.9 * 86400) pay() Wait(0.2 * 86400) pay() end)`);
  await stage.advance(61 * 86_400);
  expect(printed).toEqual(["0\t101", "0\t101", "0\t102"]);
  const rows = stage.rooms.store.read((sql) =>
    sql.query("SELECT collection FROM tidewire_documents ORDER BY 1"),
  );
  expect(await stage.settle(rows)).toEqual([{ collection: "$catalog" }, { collection: "profiles" }]);
});

it("lets a closing room finish the saves that it has begun", async () => {
  const { stage, printed } = stageWith(`${PROFILES}
    function OnStop()
      Async(function() for key = 1, 3 do print(Profiles:Update(key, function() end)) end end)
    end`);
  await stage.close();
  expect(printed).toEqual(["0", "0", "0"]);
});

it("gives Lua nothing but plain data from outside the pure calls", async () => {
  const crossed: unknown[] = [];
  const observe: StageOptions["observe"] = () => ({
    onEvent: (event) => event.type === "result" && crossed.push(event.values),
    onCall: (name, _, result) => name === "store.read" && crossed.push(result),
  });
  await outputOf("Profiles:Update(1, function(own) own.gold = 7 end) Profiles:Get(1) Profiles:List()", {
    observe,
  });
  const document = { bytes: new Uint8Array([16, 7]), migration: 0 };
  expect(structuredClone(crossed).slice(-2)).toEqual([[document], [[{ key: 1, ...document }]]]);
});

describe("a reload", () => {
  const show = "function OnReload() print(Json.Encode(Profiles:Get(1)), Profiles:Get(2).gold) end";
  const main = `local ${PROFILES} ${show} Async(function() Profiles:Update(1, function(own) own.name = "Ann" end) end)`;

  it("takes a new default, a new field and a new migration", async () => {
    const { stage, edit, printed, logs } = stageWith(main);
    await stage.advance(1);
    const proto = PROTO.replace("bytes blob = 4;", "int32 level = 5;");
    expect(await edit({ "proto/game.proto": proto })).toBeUndefined();
    const migrated = main.replace("100 }", "5 }, Migrations = { function(own) own.level = #own.name end }");
    expect(await edit({ "proto/game.proto": proto, "server/main.lua": migrated })).toBeUndefined();
    expect([...printed, ...logs]).toEqual([
      '{"gold":100,"items":{},"level":0,"name":"Ann"}\t100',
      '{"gold":100,"items":{},"level":3,"name":"Ann"}\t5',
    ]);
  });

  it("is refused if it would misread a document", async () => {
    const { stage, edit, printed } = stageWith(main);
    await stage.advance(1);
    expect(await edit({ "proto/game.proto": PROTO.replace("string name", "string title") })).toMatch(
      /main.lua:1: the protocol would misread .* Profile.title has the number of name.*Migrations\[1\]/,
    );
    expect(await edit({ "server/main.lua": `${main} ` })).toBeUndefined();
    expect(printed).toEqual([expect.stringContaining('"name":"Ann"')]);
  });

  it("may be the first to use the store", async () => {
    const { edit, printed } = stageWith("");
    expect(await edit({ "server/main.lua": main })).toBeUndefined();
    expect(printed).toEqual([expect.stringMatching(/\t100$/)]);
  });

  it.each(["{}", "DS.Store or {}"])("keeps a game's own DS.Store = %s", async (table) => {
    const own = `DS.Store = ${table} DS.Store.sold = 0
      function DS.Store:Collection() self.sold = self.sold + 1 Total = (Total or 0) + self.sold return "old" end
      function OnStart() DS.Store:Collection() end
      function OnReload() print(DS.Store:Collection(), DS.Store.sold, Total) end`;
    const { edit, printed, logs } = stageWith(own);
    expect(await edit({ "server/main.lua": own.replace('"old"', '"new"') })).toBeUndefined();
    expect([...printed, ...logs]).toEqual(["new\t2\t3"]);
  });
});
