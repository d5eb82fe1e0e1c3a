import { expect, it } from "vitest";
import { toBytes } from "../../../test/support/games.js";
import { blocks } from "../../../test/support/manual.js";
import { recorder, stageOf } from "../../../test/support/stage.js";
import { createGame } from "../../game/game.js";
import { recordedStage, replayOf } from "../../tools/replay/tests/rig.js";
import { Stage } from "../../tools/testing/stage.js";
import { PROTO } from "../store/tests/rig.js";
import { type CommandResult, Commands } from "./commands.js";
import { writeBan } from "./tables.js";

it("bans from a script, and ends the ban at its time", async () => {
  const { stage, server, addBot } = stageOf({
    "server/main.lua": `function OnPlayerJoin(uid)
        print(pcall(DS.Players.Ban, DS.Players, uid, { Seconds = 0 }))
        DS.Players:Ban(uid, { Seconds = 60, Reason = "bad \\0\\255" })
        print(uid)
      end`,
    "client/main.lua": "function OnDisconnect(reason) print(reason) end",
  });
  const bot = addBot();
  await stage.advance(1);
  const [mistake, uid] = server.printed;
  expect(mistake).toMatch(/^false.*a ban lasts more than 0 seconds/);
  expect(bot.printed).toEqual([expect.stringMatching(/^this player is banned until \S+Z: bad \ufffd$/)]);
  await stage.advance(58);
  expect(stage.rooms.access.banOf(Number(uid))).toBeDefined();
  await stage.advance(2);
  expect(stage.rooms.access.banOf(Number(uid))).toBeUndefined();
});

it("matches only the listed players during maintenance, and the others after it", async () => {
  const { stage, server, addBot } = stageOf({
    "tidewire.json": JSON.stringify({ rooms: { duel: { entry: "duel", matchmaker: {} } } }),
    "server/duel.lua": "",
    "server/main.lua": `function OnPlayerJoin(uid)
        print(uid)
        Wait(5)
        DS.Matchmaker:Add("duel", { Players = { uid } }, function(room) print(room and uid) end)
      end`,
    "client/main.lua": "",
  });
  const { access } = stage.rooms;
  for (let count = 0; count < 4; count++) addBot();
  await stage.advance(1);
  const uids = server.printed.map(Number);
  const matched = () => new Set(server.printed.slice(4).map(Number));
  await stage.settle(access.setMaintenance({ message: "", allowed: uids.slice(2), startedAt: 0 }));
  await stage.advance(10);
  expect(matched()).toEqual(new Set(uids.slice(2)));
  await stage.settle(access.setMaintenance(undefined));
  await stage.advance(3);
  expect(matched()).toEqual(new Set(uids));
  expect(uids).toHaveLength(4);
});

it("reads all bans again when it has missed more changes than the store keeps", async () => {
  const { stage } = stageOf({ "server/main.lua": "" });
  const { access, store } = stage.rooms;
  await stage.settle(access.ban(access.makeBan(1, {})));
  await stage.settle(
    store.write(async (sql) => {
      await sql.query("DELETE FROM tidewire_bans");
      for (let uid = 2; uid <= 1100; uid++) await writeBan(sql, access.makeBan(uid, {}));
    }),
  );
  await stage.settle(access.unban(3));
  expect([1, 2, 3, 1100].map((uid) => access.banOf(uid) !== undefined)).toEqual([false, true, false, true]);
});

it("runs the manual's command, and answers for one whose room closes first", async () => {
  const stage = new Stage(
    createGame(
      toBytes({
        "proto/game.proto": PROTO,
        "server/main.lua": `${blocks("docs/admin.md", "lua")[0]}
          DS.Admin:RegisterCommand("slow", {}, nil, function() DS:CloseRoom() Wait(1000) end)`,
      }),
    ),
    { output: recorder() },
  );
  const commands = stage.rooms.shared(Commands).byRoom.get("main")!;
  const run = (name: string, args = {}) =>
    stage.settle(new Promise<CommandResult>((resolve) => commands.run(name, args, "", resolve)));
  expect(await run("grant", { uid: 7, gold: 5 })).toEqual({ text: "The player has 105 gold now." });
  expect(await run("grant", { uid: 7, gold: 0 })).toEqual({ problem: "give at least 1 gold" });
  expect(await run("slow")).toEqual({ problem: "the room has closed before the command had ended" });
});

it("replays a room that has had a client's error, an announcement, a command and a ban", async () => {
  const { stage, server, bytesOf } = recordedStage({
    "server/main.lua": `function OnClientError(_, report) print(report.Place) end
      OnAnnouncement = print
      DS.Admin:RegisterCommand("out", { Parameters = { { Name = "why", Type = "string" } } }, nil, function(_, arguments)
        DS.Players:Ban(DS:GetPlayers()[1], { Reason = arguments.why })
        print(arguments.why, #DS:GetPlayers())
      end)`,
    "client/main.lua": 'function OnJoin() error("broken") end',
  });
  stage.addBot(recorder());
  await stage.advance(1);
  stage.rooms.find("main")!.receive({ type: "announcement", text: "soon" });
  const commands = stage.rooms.shared(Commands).byRoom.get("main")!;
  await stage.settle(new Promise((resolve) => commands.run("out", { why: "rude" }, "", resolve)));
  expect(server.printed).toEqual(["client/main.lua:1", "soon", "rude\t0"]);
  await stage.close();
  const { printed, replay } = await replayOf(bytesOf());
  expect([printed, replay.ending]).toEqual([server.printed, { kind: "closed" }]);
});
