import { expect, it, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { ErrorReporter } from "../core/link/error-reporter.js";
import { tempFolder } from "../../test/support/games.js";
import { PROTO, stageOf } from "../../test/support/stage.js";
import { type Frame, HELLO, messageReader, writeBatch } from "../../test/support/wire.js";
import { ClientErrors } from "./client-errors.js";
import { serve } from "./serve.js";

function collector() {
  const rig = { now: 0, lines: [] as string[] };
  const errors = new ClientErrors(
    true,
    () => rig.now,
    (_, text) => void rig.lines.push(text),
  );
  return Object.assign(rig, { errors });
}

it("logs one mistake of many clients once, and then says how many it has left out", () => {
  const rig = collector();
  for (let uid = 1; uid <= 50; uid++) rig.errors.receive({ uid, roomName: "a" }, "no good", 0);
  rig.now = 3000;
  rig.errors.receive({ uid: 7, roomName: "b" }, "no good", 2);
  expect(rig.lines).toEqual([
    "[a] The client of player 1 reports: no good",
    "[b] The client of player 7 reports, after 51 more that are not logged: no good",
  ]);
});

it("limits the size of a report, and the rate of one session and of all clients", () => {
  const rig = collector();
  const source = { uid: 1, roomName: "a" };
  for (let n = 0; n < 100; n++) rig.errors.receive(source, `${n} ${"x".repeat(9000)}`, 0);
  expect(rig.lines.length).toBe(60);
  expect(rig.lines[0].length).toBeLessThan(2100);
  for (let n = 0; n < 1000; n++) rig.errors.receive(undefined, String(n), 0);
  expect([rig.lines.length, rig.lines.at(-1)]).toEqual([
    301,
    expect.stringContaining("the rest are not logged"),
  ]);
  rig.now = 60_000;
  rig.errors.receive(source, "again", 0);
  expect(rig.lines.at(-1)).toContain("again");
});

it("has a client keep its first errors for its next session, and keep to that session's rate", () => {
  let now = 0;
  const sent: unknown[] = [];
  const link = { isOpen: true, reportError: (...args: unknown[]) => void sent.push(args.join()) };
  const reporter = new ErrorReporter(() => now);
  for (let n = 1; n <= 7; n++) reporter.add(`early ${n}`);
  reporter.connect(link, 3);
  now = 60_000;
  reporter.add("late");
  expect(sent).toEqual(["early 1,2", "early 2,0", "early 3,0", "late,2"]);
  reporter.connect(link, 0);
  now = 120_000;
  reporter.add("unasked");
  expect(sent.length).toBe(4);
});

it.each([
  { dev: true, asks: true, gets: true },
  { dev: true, asks: false, gets: false },
  { dev: false, asks: true, gets: false },
])("with %j, sends a room's errors only under dev and to a client that asks", async ({ dev, asks, gets }) => {
  const logs: string[] = [];
  const game = tempFolder({
    "proto/game.proto": PROTO,
    "server/main.lua": 'DS.Network:RegisterMessage(1, {}, function() error("secret") end)',
  });
  const server = await serve({ game, port: 0, dev, log: (_, text) => void logs.push(text) });
  onTestFinished(() => server.close());
  const [socket, read, frames] = [new WebSocket(server.url), messageReader(), [] as Frame[]];
  const hello: Frame = asks ? [...HELLO, Uint8Array.of(0, 0, 0, 1, 49)] : HELLO;
  socket.on("open", () => socket.send(writeBatch(hello)));
  socket.on("message", (data: Buffer) => frames.push(...read(data)));
  await expect.poll(() => frames.length).toBe(1);
  socket.send(writeBatch(["errorReport", "mine", 0], ["request", 1, 1, new Uint8Array()]));
  await expect.poll(() => frames.at(-1)![0]).toBe("reply");
  expect(frames.some((frame) => String(frame).includes("secret"))).toBe(gets);
  expect(logs.some((line) => line.endsWith("reports: mine"))).toBe(true);
});

it("groups errors by place and release, and logs each group once a minute in production", () => {
  const lines: string[] = [];
  const errors = new ClientErrors(
    false,
    () => 5,
    (level, text) => void lines.push(`${level} ${text}`),
  );
  for (let uid = 1; uid <= 30; uid++) {
    const source = { uid, roomName: "a", hello: { release: uid % 2, rolledBack: 9 } };
    errors.receive(
      source,
      `client/hud.lua:7: no item ${uid}\nstack traceback:\n\tclient/main.lua:${uid}:`,
      0,
    );
    errors.receive(source, "release 9 was rolled back: client/main.lua:1: broken", 0);
  }
  expect(errors.groups.all()).toMatchObject([
    { source: "client", release: 1, place: "client/hud.lua:7", count: 15 },
    { source: "client", release: 0, place: "client/hud.lua:7", count: 15 },
    { source: "rollback", release: 9, text: "client/main.lua:1: broken", count: 30 },
  ]);
  expect(lines).toEqual(Array(3).fill(expect.stringMatching(/^warn /)));

  for (let n = 0; n < 500; n++) errors.receive(undefined, `made${n}.lua:1: up`, 0);
  expect(errors.groups.all().filter(({ uids }) => uids.length > 0)).toHaveLength(3);
  expect(errors.groups.all()).toHaveLength(200);
});

it("calls OnClientError once the player's join has ended", async () => {
  const { stage, server, addBot } = stageOf({
    "server/main.lua": `function OnPlayerJoin() Wait(1) print("joined") end
      function OnClientError(uid, report) print(uid == DS:GetPlayers()[1], report.Place, report.Release, report.Rollback) end`,
    "client/main.lua": 'function OnStart() error("early") end\nTimer.After(2, function() error("late") end)',
  });
  addBot();
  await stage.advance(3);
  expect(server.printed).toEqual([
    "joined",
    "true\tclient/main.lua:1\tnil\tfalse",
    "true\tclient/main.lua:2\tnil\tfalse",
  ]);
});

it("hears of the first errors of a client that has not joined, and of none of them twice", async () => {
  const { stage, addBot } = stageOf({
    "tidewire.json": '{ "autoJoin": false }',
    "server/main.lua": "",
    "client/main.lua": `function OnStart() error("early") end
      Timer.After(2, function() Client:Join({}) end)`,
  });
  addBot();
  await stage.advance(1);
  const once = [{ place: "client/main.lua:1", count: 1, uids: [] }];
  expect(stage.rooms.clientErrors.groups.all()).toMatchObject(once);
  await stage.advance(3);
  expect(stage.rooms.players()).toHaveLength(1);
  expect(stage.rooms.clientErrors.groups.all()).toMatchObject(once);
});
