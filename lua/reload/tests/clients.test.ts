import { describe, expect, it } from "vitest";
import { createGame } from "../../../src/game/game.js";
import { type Files, toBytes } from "../../../test/support/games.js";
import { PROTO, stageOf } from "../../../test/support/stage.js";

function play(initial: Files) {
  const files: Files = { "proto/game.proto": PROTO, ...initial };
  const set = stageOf(files);
  async function edit(changes: Files): Promise<string | undefined> {
    const game = createGame(toBytes({ ...files, ...changes }), set.stage.rooms.game);
    const problem = new Promise<string | undefined>((resolve) => set.stage.rooms.reload(game, resolve));
    await set.stage.advance(1);
    if ((await problem) === undefined) Object.assign(files, changes);
    return problem;
  }
  return { ...set, edit };
}

const answering = (code: string) =>
  `DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, _, reply) reply(${code}) end)`;

async function codesFrom(stage: ReturnType<typeof play>["stage"], rooms: string[]): Promise<number[]> {
  const codes = rooms.map((room) =>
    stage
      .addClient({ room })
      .request("E_ASK", {})
      .then(
        () => 0,
        (error) => error.code,
      ),
  );
  await stage.advance(1);
  return Promise.all(codes);
}

describe("an edit", () => {
  it("reaches every room, however many, and rooms that open later", async () => {
    const { stage, edit } = play({ "server/main.lua": answering("1") });
    const rooms = Array.from({ length: 20 }, (_, index) => `room ${index}`);
    await codesFrom(stage, rooms);
    expect(await edit({ "server/main.lua": answering("2") })).toBeUndefined();
    expect(new Set(await codesFrom(stage, ["main", ...rooms, "later"]))).toEqual(new Set([2]));
  });

  it("that fails in one room is taken by none, nor by new ones", async () => {
    const { stage, edit } = play({ "server/main.lua": answering("1") });
    await codesFrom(stage, ["a"]);
    expect(await edit({ "server/main.lua": `${answering("2")}\nassert(DS.Room == "main")` })).toMatch(
      /^\[a\] server\/main\.lua:2:/,
    );
    expect(await codesFrom(stage, ["main", "a", "later"])).toEqual([1, 1, 1]);
  });

  it("reaches a client, whose listeners are replaced and whose top-level request is not sent again", async () => {
    const listening = (n: number) =>
      `Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function(_, news) print(${n}, news.n) end)`;
    const { stage, addBot, edit } = play({
      "server/main.lua": `local n = 0
        DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() n = n + 1 end)
        Timer.Every(2, function() DS.Network:BroadcastMessage(MessageEnum.E_NEWS, { n = n }) end)`,
      "client/main.lua": 'require("hud") Client.Network:SendMessage(MessageEnum.E_ASK, {})',
      "client/hud.lua": listening(1),
    });
    const bot = addBot();
    await stage.advance(2.5);
    await edit({ "client/hud.lua": listening(2) });
    await stage.advance(1);
    expect([bot.printed, bot.logs]).toEqual([["1\t1", "2\t1"], []]);
  });

  it("that a client refuses leaves that client as it was, shows in the server's log, and does not hold up the next", async () => {
    const { stage, server, addBot, edit } = play({
      "server/main.lua": "",
      "client/main.lua": 'A = require("a") function OnReload() print(A, B) end',
      "shared/a.lua": "return 1",
    });
    const bot = addBot();
    await stage.advance(1);
    await edit({ "shared/a.lua": "return 2", "client/main.lua": "\nClient:Leave()" });
    expect([bot.printed, ...server.logs]).toEqual([
      [],
      expect.stringMatching(/did not take the edit: client\/main\.lua:2: Client:Leave.*OnStart/),
    ]);
    await edit({ "client/main.lua": 'A, B = require("a"), 3 function OnReload() print(A, B) end' });
    expect(bot.printed).toEqual(["2\t3"]);
  });

  it("can add a message and a field to both ends at once, and a refused one leaves the protocol as it was", async () => {
    const { stage, addBot, edit } = play({ "server/main.lua": answering("1"), "client/main.lua": "" });
    const bot = addBot();
    await stage.advance(1);
    const newer = {
      "proto/game.proto": PROTO.replace("uint64 big = 4;", "$& string added = 5;").replace(
        "Note news = 3;",
        "$& Note fresh = 4;",
      ),
      "server/main.lua": `DS.Network:RegisterMessage(MessageEnum.E_FRESH, {}, function(_, _, note, reply) reply(0, MessageEnum.E_FRESH, note) end)`,
      "client/main.lua": `function OnReload() print(MessageName[4], select(2, Client.Network:Request(MessageEnum.E_FRESH, { added = "x" })).added) end`,
    };
    expect(
      await edit({ "proto/game.proto": PROTO.replace("ask = 1", "ask = 9"), "server/main.lua": "error()" }),
    ).toBeDefined();
    expect(await codesFrom(stage, ["main"])).toEqual([1]);
    await edit(newer);
    expect([bot.printed, bot.logs]).toEqual([["Note\tx"], []]);
  });

  it("that swaps two ids takes along what the game registered as it ran", async () => {
    const listen = `function OnStart() Client.Network:RegisterMessage(MessageEnum.E_NEWS, {}, function() print("news") end) end
      function OnReload() print(Client.Network:Request(MessageEnum.E_ASK, {})) end`;
    const { stage, addBot, edit } = play({
      "server/main.lua": `function OnStart() ${answering("DS.Network:BroadcastMessage(MessageEnum.E_NEWS) and 5")} end`,
      "client/main.lua": listen,
    });
    const bot = addBot();
    await stage.advance(1);
    await edit({ "proto/game.proto": PROTO.replace("ask = 1", "ask = 3").replace("news = 3", "news = 1") });
    expect(bot.printed).toEqual(["news", "5\tnil"]);
  });

  it("that would run out of memory is refused, and the room goes on", async () => {
    const { stage, edit } = play({
      "server/main.lua": answering("1"),
      "tidewire.json": '{ "limits": { "memoryBytes": 33554432 } }',
    });
    expect(
      await edit({ "server/main.lua": "local t = {} while true do t[#t + 1] = { 1, 2, 3, 4 } end" }),
    ).toMatch(/main\.lua:1: .*limits\.memoryBytes/);
    expect(await codesFrom(stage, ["main"])).toEqual([1]);
  });

  it("of an asset reaches what a top level read from it, on both ends", async () => {
    const script =
      'local price = tonumber((Assets.Read("price.txt"))) function OnReload() print(price, Assets.Read("assets/none")) end';
    const { stage, server, addBot, edit } = play({
      "server/main.lua": script,
      "client/main.lua": script,
      "assets/price.txt": "1",
    });
    const bot = addBot();
    await stage.advance(1);
    await edit({ "assets/price.txt": "2" });
    expect([...server.printed, ...bot.printed]).toEqual(
      Array(2).fill("2\tnil\tthere is no asset assets/none"),
    );
  });

  it("moves a handler's place in the log with its line", async () => {
    const silent = "DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function() end)";
    const { stage, server, edit } = play({ "server/main.lua": silent });
    await edit({ "server/main.lua": `\n\n${silent}` });
    void stage
      .addClient()
      .request("E_ASK", {})
      .catch(() => undefined);
    await stage.advance(4);
    expect(server.logs).toEqual([expect.stringContaining("server/main.lua:3")]);
  });
});
