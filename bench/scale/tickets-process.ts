// A server with a long queue of tickets. They stand for players who have no sessions.

import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { createGame } from "../../src/game/game.js";
import { standardOutput } from "../../src/script/node-output.js";
import { randomInt31 } from "../../src/script/random.js";
import { Rooms } from "../../src/server/rooms.js";
import { luaRuntime } from "../../src/server/runtimes/lua.js";
import { typescriptRuntime } from "../../src/server/runtimes/typescript.js";
import { Matchmaker } from "../../src/services/matchmaker/matchmaker.js";
import { Lobby } from "../../src/services/rooms/lobby.js";
import { nodePlatform } from "../../src/transport/node.js";
import { answerParent } from "../lib/child.js";

/** With "none" a match gets only a name, so the figures are the matchmaker's own. */
type MatchRooms = "none" | "ts" | "lua";

const REGIONS = ["eu", "us", "asia", "other"].map((region) => JSON.stringify({ region }));
const TICKETS_IN_A_TURN = 100;
const MATCHED_SHARE = 0.9;

const FILES = {
  "proto/game.proto":
    'syntax = "proto3"; message Note {} message Packet { oneof payload { Note note = 1; } }',
  "tidewire.json": JSON.stringify({
    rooms: { match: { entry: "match", matchmaker: { teamSize: 2, ratingRange: 0, rangePerSecond: 10 } } },
  }),
  "server/main.lua": "",
  "server/match.lua": "function OnStart() DS:CloseRoom() end",
};

/** Queues the tickets, and runs until most have a match. The figures are in milliseconds. */
async function match(count: number, language: MatchRooms): Promise<{ cpu: number; pause: number }> {
  const rooms = new Rooms({
    game: createGame(new Map(Object.entries(FILES).map(([path, text]) => [path, Buffer.from(text)]))),
    scheduler: nodePlatform.createScheduler(),
    log: standardOutput.log,
    random: randomInt31,
    isDev: false,
    createRuntime:
      language === "lua"
        ? luaRuntime({ output: standardOutput })
        : typescriptRuntime((room) => (room.kind === "match" ? room.close() : undefined)),
  });
  if (language === "none")
    rooms.shared(Lobby).createRoom = () => (done) => rooms.scheduler.soon(() => done("match"));
  const tickets = rooms.shared(Matchmaker).tickets.get("match")!;
  let [seed, matched, pause] = [1, 0, 0];
  const random = (): number => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647;
  const onEnded = (room: string | undefined): void => void (room === undefined || matched++);

  gc!();
  await sleep(100);
  const usage = process.cpuUsage();
  let lastTick = performance.now();
  const ticker = setInterval(() => {
    pause = Math.max(pause, performance.now() - lastTick - 1);
    lastTick = performance.now();
  }, 1);
  for (let index = 0; index < count; index++) {
    const players = random() < 0.25 ? [2 * index, 2 * index + 1] : [2 * index];
    // The ratings spread with the count, so that each ticket has as many neighbours in either run.
    const rating = (random() + random()) * count;
    tickets.add({ players, rating, tags: REGIONS[index % REGIONS.length], isAway: () => false, onEnded });
    if (index % TICKETS_IN_A_TURN === 0) await setImmediate();
  }
  const isOver = (): boolean => matched >= count * MATCHED_SHARE;
  while (!isOver()) await sleep(10);
  const { user, system } = process.cpuUsage(usage);
  clearInterval(ticker);
  for (const id of tickets.ids()) tickets.fail(id, "cancelled");
  // The queue must hear of the cancels, or it would warn that no room can open.
  await sleep(200);
  await new Promise<void>((resolve) => rooms.close("the run is over", resolve));
  return { cpu: (user + system) / 1000, pause };
}

const api = { match };
export type TicketsApi = typeof api;
answerParent(api);
