import { describe, expect, it } from "vitest";
import { type Files, toBytes } from "../../../../test/support/games.js";
import { stageOf } from "../../../../test/support/stage.js";
import { createGame } from "../../../game/game.js";
import type { GameRoom } from "../../../server/index.js";
import type { StageOptions } from "../../../tools/testing/stage.js";
import { itemsCsv, TABLES_GAME } from "./game.js";

async function play(files: Files, room?: StageOptions["room"]) {
  const all = { ...TABLES_GAME, "client/main.lua": "", ...files };
  const played = stageOf(all, room);
  const { stage } = played;
  const bot = played.addBot();
  await stage.advance(1);
  async function reload(edit: Files): Promise<string | undefined> {
    let problem: string | undefined;
    stage.rooms.reload(
      createGame(toBytes({ ...all, ...edit }), stage.rooms.game),
      (text) => (problem = text),
    );
    await stage.advance(1);
    return problem;
  }
  return { ...played, bot, reload };
}

describe("a Lua room", () => {
  it("reads rows by key or position, goes through them in order, and can change nothing", async () => {
    const { server, bot } = await play({
      "server/main.lua": `local items = Tables.items
        print(items[1001].price, items[1001] == items[1001.0], items[8], items["7"], items[1.5], items[{}], #items)
        print(Tables.drops[1].chance, Tables.drops[2], Tables.drops[0], #Tables.drops)
        for id, item in pairs(items) do print(id, item == items[id], table.concat(item.tags, "+"), next(item.tags)) end
        for index, drop in ipairs(Tables.drops) do print(index, Json.Encode(drop)) end
        print(pcall(function() items[7].price = 1 end))
        print(pcall(function() items[8] = {} end))
        print(pcall(function() table.insert(items[7].tags, "a") end))
        function OnPlayerJoin(uid) DS.Network:SendMessage(uid, MessageEnum.E_ITEM, items[1001]) end`,
      "client/main.lua": `Client.Network:RegisterMessage(MessageEnum.E_ITEM, {}, function(_, item) print(Json.Encode(item)) end)`,
    });
    const refusal = (line: number) =>
      `false\tserver/main.lua:${line}: a design table is read-only; copy the values that must change`;
    expect([server.printed, server.logs]).toEqual([
      [
        "100\ttrue\tnil\tnil\tnil\tnil\t2",
        "0.25\tnil\tnil\t1",
        "1001\ttrue\tsharp+metal\t1\tsharp",
        "7\ttrue\t\tnil",
        '1\t{"chance":0.25,"name":"the-secret-drop"}',
        ...[6, 7, 8].map(refusal),
      ],
      [],
    ]);
    expect(bot.printed).toEqual(['{"id":1001,"name":"Sword","price":100,"tags":["sharp","metal"]}']);
  });

  it("holds few of a large table's rows, and keeps the identity of those that the game holds", async () => {
    const rows = Array.from({ length: 12_000 }, (_, index) => `${index + 1},Item ${index},1`);
    const { server } = await play({
      "design/items.csv": `id,name,price\n${rows.join("\n")}`,
      "server/main.lua": `local held, sum = Tables.items[1], 0
        for _, item in pairs(Tables.items) do sum = sum + item.price end
        for id = 1, 12000 do sum = sum + Tables.items[id].price end
        collectgarbage()
        print(sum, held == Tables.items[1], collectgarbage("count") < 3000)`,
    });
    expect(server.printed).toEqual(["24000\ttrue\ttrue"]);
  });

  it("gets plain tables from a deep copy that copies metatables too", async () => {
    const { server } = await play({
      "server/main.lua": `local function copy(value)
          if type(value) ~= "table" then return value end
          local result = {}
          for key, item in pairs(value) do result[key] = copy(item) end
          return setmetatable(result, getmetatable(value))
        end
        local sword = copy(Tables.items)[1001]
        sword.price, sword.name = 1, nil
        table.insert(sword.tags, "mine")
        print(Json.Encode(sword), #Tables.items[1001].tags)`,
    });
    expect(server.printed).toEqual(['{"id":1001,"price":1,"tags":["sharp","metal","mine"]}\t2']);
  });

  it("has no Tables in a game without the setting", async () => {
    const { server } = await play({ "tidewire.json": "{}", "server/main.lua": "print(Tables)" });
    expect(server.printed).toEqual(["nil"]);
  });
});

describe("a reload", () => {
  const main = `local PRICE, byName, held = Tables.items[1001].price, {}, {}
    for _, item in pairs(Tables.items) do byName[item.name] = item end
    assert(PRICE < 1000, "too dear")
    function OnStart() held.sword, held.tags, held.shield = Tables.items[1001], Tables.items[1001].tags, Tables.items[7] end
    Timer.Every(1, function()
      print(PRICE, held.sword.price, #held.tags, held.shield.price, Tables.items[7] == held.shield, byName.Axe and byName.Axe.id)
    end)`;
  const edited = (price: number) => ({
    "design/items.csv": `id,name,price,tags\n1001,Sword,${price},a|b|c\n9,Axe,1,`,
  });

  it("changes rows where they are held, and constants that were made from them", async () => {
    const { server, reload } = await play({ "server/main.lua": main });
    expect(await reload(edited(120))).toBeUndefined();
    expect(server.printed.at(-1)).toBe("120\t120\t3\t50\tfalse\t9");
    expect(await reload({})).toBeUndefined();
    expect([server.printed.at(-1), server.logs]).toEqual(["100\t100\t2\t50\ttrue\tnil", []]);
  });

  it("changes a list that is held without its row, in a large table", async () => {
    const rows = Array.from({ length: 600 }, (_, index) => `${index + 1},a`).join("\n");
    const { server, reload } = await play({
      "design/items.csv": `id,tags\n${rows}`,
      "server/main.lua": `function OnStart() Tags = select(2, next(Tables.items)).tags collectgarbage() end
        function OnReload() print(Tags[1]) end`,
    });
    await reload({ "design/items.csv": `id,tags\n${rows.replace("a", "b")}` });
    expect(server.printed).toEqual(["b"]);
  });

  it("changes nothing if it is refused", async () => {
    const { server, reload } = await play({ "server/main.lua": main });
    expect(await reload(edited(5000))).toContain("too dear");
    expect(server.printed.at(-1)).toBe("100\t100\t2\t50\ttrue\tnil");
  });

  it("gives a game its first table", async () => {
    const { server, reload } = await play({
      "tidewire.json": "{}",
      "server/main.lua": "function OnReload() print(Tables.items[7].price) end",
    });
    expect(await reload({ "tidewire.json": TABLES_GAME["tidewire.json"] })).toBeUndefined();
    expect(server.printed).toEqual(["50"]);
  });
});

it("gives TypeScript rooms the same frozen rows, and new ones after a reload", async () => {
  const rooms: GameRoom[] = [];
  const { stage, addBot, reload } = await play({}, (room) => void rooms.push(room));
  addBot("main:2");
  await stage.advance(1);
  const { items, drops } = rooms[0].tables;
  expect([
    [...items.keys()],
    items.size,
    items.get("7") ?? items.get([7] as never),
    items.has(8),
    drops.get(1).chance,
  ]).toEqual([[1001, 7], 2, undefined, false, 0.25]);
  expect(rooms[1].tables.items.get(7)).toBe(items.get(7));
  expect(() => items.get(7).tags.push("a")).toThrow(TypeError);
  await reload({ "design/items.csv": itemsCsv(120) });
  expect(rooms[0].tables.items.get(1001).price).toBe(120);
});
