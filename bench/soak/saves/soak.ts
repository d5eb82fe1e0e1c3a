import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fetchSchema } from "../../../src/client/node.js";
import { Child } from "../../lib/child.js";
import { progress } from "../../lib/suite.js";
import { Verdict } from "../verdict.js";
import { copyGame, end, type LogLine, Redis, ServerProcess, startProxy } from "../cluster.js";
import { Database } from "./database.js";
import { type Earning, Player } from "./player.js";
import type { RudeApi } from "./rude-process.js";

const CHECKS = {
  backwards: "No save goes backwards",
  stale: "No save begins without its load, or after a later session's or owner's",
  gold: "No gold is lost, but with a process that stalled or was killed",
  handoffs: "What OnStop returns reaches the room's next start",
  recovery: "Every player plays again after the last fault",
  errors: "Nothing fails or logs an error, but on purpose",
  coverage: "Every kind of trouble has happened",
};

const PLANNED_ERRORS = /on purpose|OnStart has failed|main\.lua:\d+: .*too long/;

const PROCESSES = 3;
const PLAYERS = 60;
const LOAD_FAILURE_RATE = 0.05;
const STALL_SECONDS = 8;
const OUTAGE_SECONDS = 7;
const ENDLESS_HANDLER_SECONDS = 5;
/** Between two faults, for rooms to find their owners. */
const PAUSE_SECONDS = 8;
/** After the last fault has begun, for it to end and for every player to be back. */
const CALM_SECONDS = 35;

/** What the game's script prints. */
interface RoomReport {
  event: "started" | "moved";
  room: string;
  epoch: number;
  takings?: number;
}

const pause = (seconds: number): Promise<void> => sleep(seconds * 1000);

/** Plays on a cluster with a database while its processes and its Redis fail. Resolves with whether every check held. */
export async function soak(seconds: number): Promise<boolean> {
  const startedAt = Date.now();
  const verdict = new Verdict(CHECKS);
  const counts = { earnings: 0, droppedPlayers: 0, skippedStops: 0, endlessHandlers: 0 };
  const reports: RoomReport[] = [];
  /** For each process that has stalled or been killed, when that ended. */
  const failedUntil = new Map<number, number>();

  function onLine({ level, msg }: LogLine): void {
    if (msg.startsWith("{")) reports.push(JSON.parse(msg) as RoomReport);
    if (msg.includes("OnPlayerLeave is skipped")) counts.droppedPlayers++;
    if (msg.includes("OnStop is skipped")) counts.skippedStops++;
    if (msg.includes("too long")) counts.endlessHandlers++;
    verdict.expect("errors", level !== "error" || PLANNED_ERRORS.test(msg), msg);
  }
  function onEarned({ uid, last }: Player, { gold }: Earning): void {
    counts.earnings++;
    if (last === undefined || gold > last.gold) return;
    const hasFailed = last.at < (failedUntil.get(last.pid) ?? 0);
    verdict.expect("gold", hasFailed, `player ${uid} had ${last.gold} gold, and then ${gold}`);
  }

  const game = copyGame("soak/saves/game");
  const [redis, database] = await Promise.all([new Redis().start(), new Database(verdict).listen()]);
  const servers: ServerProcess[] = [];
  while (servers.length < PROCESSES)
    servers.push(await new ServerProcess(game, { SOAK_DATABASE: database.url }, redis, onLine).start());
  const [url, schema] = await Promise.all([startProxy(servers), fetchSchema(servers[0].url)]);
  const players = Array.from({ length: PLAYERS }, (_, index) => new Player(index + 1, url, schema, onEarned));
  const played = Promise.all(players.map((player) => player.play()));
  const rude = new Child<RudeApi>(new URL("rude-process.js", import.meta.url), { name: "rude clients" });
  await rude.call(
    "start",
    servers.map(({ port }) => port),
  );
  const anyPlayer = (): Player => players.at(Math.random() * PLAYERS)!;
  const looping = setInterval(() => anyPlayer().client.send("E_LOOP", {}), ENDLESS_HANDLER_SECONDS * 1000);
  database.failureRate = LOAD_FAILURE_RATE;

  async function stall({ child }: ServerProcess, meanwhile?: () => Promise<void>): Promise<void> {
    failedUntil.set(child.pid!, Infinity);
    child.kill("SIGSTOP");
    await pause(STALL_SECONDS);
    await meanwhile?.();
    child.kill("SIGCONT");
    // The process answers its old sessions until it has heard from Redis.
    failedUntil.set(child.pid!, Date.now() + 2000);
  }
  async function restartRedis(awaySeconds: number): Promise<void> {
    await redis.kill();
    database.redisLostAt = Date.now();
    await pause(awaySeconds);
    await redis.start();
  }
  async function stop({ child }: ServerProcess): Promise<void> {
    const status = await end(child, "SIGTERM");
    verdict.expect("errors", status === 0, `a process ended with status ${status}`);
  }
  async function restart(server: ServerProcess, meanwhile?: Promise<void>): Promise<void> {
    await Promise.all([stop(server), meanwhile]);
    await server.start();
  }
  const faults: Record<string, (server: ServerProcess) => Promise<unknown>> = {
    stalls: (server) => stall(server),
    restartsWithRedisAway: (server) => restart(server, restartRedis(OUTAGE_SECONDS)),
    restartsJustBeforeRedis: (server) =>
      restart(
        server,
        pause(1 + Math.random() * 0.3).then(() => restartRedis(0)),
      ),
    kills: async (server) => {
      failedUntil.set(server.child.pid!, Infinity);
      await end(server.child, "SIGKILL");
      await server.start();
    },
    redisOutages: () => restartRedis(Math.random() * OUTAGE_SECONDS),
    stallsWithRedisRestart: (server) => stall(server, () => restartRedis(0)),
    restarts: (server) => restart(server),
  };

  const kinds = Object.keys(faults);
  const faultCounts = Object.fromEntries(kinds.map((kind) => [kind, 0]));
  const endsAt = startedAt + seconds * 1000;
  await pause(PAUSE_SECONDS);
  for (let turn = 0; Date.now() < endsAt - CALM_SECONDS * 1000; turn++) {
    const kind = kinds[turn % kinds.length];
    // The process of a player, since one that has just started has no rooms to lose.
    const { last } = anyPlayer();
    const server = servers.find(({ child }) => child.pid === last?.pid) ?? servers[0];
    progress(`${Math.round((Date.now() - startedAt) / 1000)} s: ${counts.earnings} earnings; next, ${kind}`);
    await faults[kind](server);
    faultCounts[kind]++;
    await pause(PAUSE_SECONDS);
  }
  const calmAt = Date.now();
  clearInterval(looping);
  database.failureRate = 0;
  await sleep(Math.max(endsAt - calmAt, PAUSE_SECONDS * 1000));
  const rudeSockets = await rude.call("stop");
  await rude.stop();
  for (const player of players) player.stop();
  await played;
  const moves = judgeHandoffs(reports, verdict);
  const files = readdirSync(game, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".unused"),
  );
  verdict.expect("handoffs", files.length === 0, `these were not delivered: ${files.join(", ")}`);
  await Promise.all(servers.map(stop));
  await redis.kill();

  for (const { uid, last } of players) {
    const saved = database.valueOf(`player ${uid}`);
    verdict.expect(
      "recovery",
      last !== undefined && last.at > calmAt,
      `player ${uid} has earned nothing since`,
    );
    verdict.expect(
      "gold",
      saved >= (last?.gold ?? 0),
      `player ${uid} had ${last?.gold} gold, and ${saved} are saved`,
    );
  }
  const { savesRefusedByEpoch, ...needed } = {
    ...faultCounts,
    ...counts,
    ...database.counts,
    moves,
    rudeSockets,
  };
  for (const [name, count] of Object.entries(needed)) verdict.expect("coverage", count > 0, `no ${name}`);
  return verdict.print({ ...needed, savesRefusedByEpoch });
}

/** Returns how many rooms have moved and started again. */
function judgeHandoffs(reports: RoomReport[], verdict: Verdict<keyof typeof CHECKS>): number {
  const starts = reports.filter(({ event }) => event === "started").toSorted((a, b) => a.epoch - b.epoch);
  let moves = 0;
  for (const { room, epoch, takings } of reports.filter(({ event }) => event === "moved")) {
    const next = starts.find((start) => start.room === room && start.epoch > epoch);
    if (next === undefined) continue;
    moves++;
    verdict.expect(
      "handoffs",
      next.takings === takings,
      `${room} left with ${takings}, and got ${next.takings}`,
    );
  }
  return moves;
}
