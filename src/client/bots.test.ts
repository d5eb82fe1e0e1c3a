import { expect, it } from "vitest";
import { PROTO, stageOf } from "../../test/support/stage.js";
import { toBytes } from "../../test/support/games.js";
import type { GamePack } from "../core/js/game-pack.js";
import { createGame, playerFiles } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import { nodeRuntime } from "../script/node-runtime.js";
import { Snapshot } from "../script/snapshot.js";
import { Bots, type BotsOptions } from "./bots.js";
import { shareUpdates } from "./shared-updates.js";

function crowd(client: string, options: Partial<BotsOptions>) {
  const { stage } = stageOf({ "server/main.lua": "" });
  const { scheduler } = stage.time;
  const game = createGame(toBytes({ "proto/game.proto": PROTO, "client/main.lua": client }));
  const began = scheduler.now();
  const events: string[] = [];
  const note = (text: string) => void events.push(`${scheduler.now() - began} ${text.trim()}`);
  const print = (bytes: Uint8Array) => note(Buffer.from(bytes).toString());
  const bots = new Bots({
    runtime: nodeRuntime("client"),
    snapshot: new Snapshot(playerFiles(game), game.protocol, "client"),
    settings: clientSettings(game.settings),
    entry: "main",
    count: 3,
    scheduler,
    dial: stage.dial,
    hello: { room: "", token: "" },
    own: (index) => ({ number: index + 1 }),
    output: { print, printError: print, log() {} },
    random: () => 1,
    endsAt: () => scheduler.now() + 2000,
    onDone: (status) => note(`status ${status}`),
    ...options,
  });
  return { stage, events, bots };
}

it("starts bots evenly over the ramp, and ends them after the last has had its time", async () => {
  const { stage, events } = crowd("print(Client.Bot) OnStop = print", { ramp: 4 });
  await stage.advance(10);
  expect(events).toEqual(["0 1", "2000 2", "4000 3", "6000 done", "6000 done", "6000 done", "6000 status 0"]);
});

it("waits for bots that have yet to start, and starts none after a stop", async () => {
  const { stage, events, bots } = crowd("print(Client.Bot) os.exit(0)", { ramp: 4 });
  await stage.advance(3);
  bots.stop("interrupted", 130);
  await stage.advance(10);
  expect(events).toEqual(["0 1", "2000 2", "3000 status 130"]);
});

it.each([
  ["has left by itself", "function OnJoin() Client:Leave() end Update = function() end", 0],
  ["has logged an error", "function OnJoin() assert(Client.Bot ~= 2) end", 1],
  ["is refused", 'function OnStart() Client:Join({ Room = "\\n" }) end Update = function() end', 1],
  ["exits in OnStop", "function OnStop() os.exit(Client.Bot == 2 and 5 or 0) end", 5],
])("judges at the end a bot that %s", async (_, client, status) => {
  const { stage, events } = crowd(client, {});
  await stage.advance(3);
  expect(events).toEqual([`2000 status ${status}`]);
});

it.each([
  ["at once, if its script cannot know", "", /^\d{1,3} status 1$/],
  ["at the end, if its script may try again", "function OnDisconnect() end", /^2000 status 1$/],
])("ends a busy bot that is shut out %s", async (_, listener, end) => {
  const { stage, events } = crowd(`function Update() end ${listener}`, { hello: { room: "\n", token: "" } });
  await stage.advance(3);
  expect(events).toEqual([expect.stringMatching(end)]);
});

it("fails a bot whose server has not answered by the end", async () => {
  const silent = { send() {}, unsent: () => 0, setPaused() {}, close() {}, abort() {} };
  const { stage, events } = crowd("", { dial: () => silent });
  await stage.advance(3);
  expect(events).toEqual(["2000 status 1"]);
});

it.each([
  ["error()", true, 0],
  ["Client:Join() error()", true, 0],
  ["Timer.After(0.1, function() Client:Join() end) error()", true, 0],
  ["error()", false, 1],
])("with an OnStart of `%s` and a rollback being %s, joins %i times", async (body, isRolledBack, joins) => {
  const updates = {
    release: 2,
    rolledBack: 0,
    onStartEnded: () => isRolledBack,
    updateTo: async () => undefined,
    check: async () => undefined,
  };
  const { stage, events } = crowd(`function OnStart() ${body} end function OnJoin() print("joined") end`, {
    count: 1,
    updates,
  });
  await stage.advance(3);
  expect(events.filter((event) => event.endsWith("joined"))).toHaveLength(joins);
});

it("offers a release to each bot of a device until that bot has taken it", async () => {
  const offer = { release: 2, pack: {} as GamePack, onTaken: () => void (device.release = 2) };
  const device = {
    release: 1,
    rolledBack: 0,
    onStartEnded: () => false,
    updateTo: async () => undefined,
    check: async (): Promise<typeof offer | undefined> => (device.release < 2 ? offer : undefined),
  };
  const newView = shareUpdates(device);
  for (const view of [newView(), undefined]) {
    const own = view ?? newView();
    expect(own.release).toBe(1);
    ((await own.check()) as typeof offer).onTaken();
    expect([own.release, device.release, await own.check()]).toEqual([2, 2, undefined]);
  }
});
