import { expect, it } from "vitest";
import { createGame } from "../../../game/game.js";
import { Stage } from "../../../tools/testing/stage.js";
import { serveGame, tempFolder, tidewire, toBytes } from "../../../../test/support/games.js";
import { ECHO, PROTO, recorder } from "../../../../test/support/stage.js";
import { profileNamed } from "../../sim/profiles.js";

const GAME = {
  "proto/game.proto": PROTO,
  "server/main.lua": ECHO,
  "client/main.lua": "function OnClockReady() print(Clock:RoundTrip() >= 0.06) os.exit(0) end",
};

it("delivers every reliable message in order over a lossy link, among droppable ones", async () => {
  const stage = new Stage(createGame(toBytes(GAME)), {
    output: recorder(),
    network: { delay: 0.03, jitter: 0.01, loss: 0.1, reordering: 0.1, bytesPerSecond: 50_000 },
    room: (room) => ({
      update() {
        if (room.players().length === 0 || sent === 200) return;
        room.broadcast("E_NEWS", { blob: new Uint8Array(10_000) }, { unreliable: true });
        room.broadcast("E_ANSWER", { n: sent++ });
      },
    }),
  });
  let sent = 0;
  let droppable = 0;
  const reliable: unknown[] = [];
  const client = stage.addClient();
  client.on("E_NEWS", () => droppable++);
  client.on("E_ANSWER", (message) => reliable.push(message));
  // All of the droppable ones would take 40 s.
  await stage.advance(16);
  expect(reliable).toMatchObject(Array.from({ length: 200 }, (_, n) => ({ n })));
  expect(droppable).toBeGreaterThan(10);
  expect(droppable).toBeLessThan(100);
});

it("slows a bot by --network", async () => {
  const game = tempFolder(GAME);
  const bot = tidewire("bot", game, "--url", (await serveGame(game)).url, "--network", "mobile");
  expect([await bot.exited, bot.stdout, bot.stderr]).toEqual([0, "true\n", ""]);
});

it.each(["mobile", "120ms"])("slows every player by dev's --network %s", async (network) => {
  const game = tempFolder(GAME);
  const [url] = await tidewire("dev", game, "--port", "0", "--network", network).waitFor(/ws:\S+/);
  const bot = tidewire("bot", game, "--url", url);
  expect([await bot.exited, bot.stdout, bot.stderr]).toEqual([0, "true\n", ""]);
});

it.each([
  ["120ms", { delay: 0.06 }],
  ["0ms", { delay: 0 }],
  ...["ms", "120", "-1ms", "5001ms", "1s"].map((name) => [name, undefined] as const),
])("reads the round trip %s", (name, profile) => {
  expect(profileNamed(name)).toEqual(profile);
});

it.each(["dev", "bot"])("lists the profiles when %s is given an unknown one", async (command) => {
  const run = tidewire(command, "--network", "dialup");
  expect(await run.exited).toBe(1);
  expect(run.stderr).toContain("lan, wifi, mobile, bufferbloat, reroute");
});
