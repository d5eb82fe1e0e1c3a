import { appendFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Child } from "../lib/child.js";
import { median } from "../lib/statistics.js";
import { progress, type Row } from "../lib/suite.js";
import type { LoadApi } from "./load-process.js";
import type { ServerApi } from "./server-process.js";
import type { SiegeApi } from "./siege-process.js";
import { GAME } from "./systems/tidewire-game.js";
import type { Effort, PacedRequests } from "./workloads.js";

const PLAY: PacedRequests = { players: 50, perSecond: 20 };

/** The 99th percentile of ordinary players' latency on a quiet server, and beside the hostile clients of siege-process.ts. */
async function measureSiege(game: string, { warmUpSeconds, windowSeconds }: Effort): Promise<number[]> {
  const server = new Child<ServerApi>(new URL("server-process.js", import.meta.url), { name: "server" });
  const load = new Child<LoadApi>(new URL("load-process.js", import.meta.url), { name: "load" });
  const siege = new Child<SiegeApi>(new URL("siege-process.js", import.meta.url), { name: "siege" });
  try {
    const [port] = await Promise.all([server.call("listen", "lua", game), load.call("prepare", "lua")]);
    await load.call("growTo", PLAY.players, port);
    const p99 = async (): Promise<number> => {
      await load.call("play", PLAY, warmUpSeconds);
      return (await load.call("play", PLAY, windowSeconds * 3)).p99;
    };
    const quiet = await p99();
    await siege.call("begin", port);
    const besieged = await p99();
    if ((await siege.call("floods")) < 2) throw new Error("The flooding client did not get to reconnect");
    return [quiet, besieged];
  } finally {
    await Promise.all([siege.stop(), load.stop()]);
    await server.stop();
  }
}

/** Gives the game a message that can be slow to decode, and a handler that waits. */
function addTargets(game: string): void {
  const proto = join(game, "proto/game.proto");
  const packet = readFileSync(proto, "utf8").replace("Tick tick = 3;", "$& Route route = 4; Tick rest = 5;");
  writeFileSync(proto, `${packet}message Route { repeated Move moves = 1; }`);
  appendFileSync(
    join(game, "server/main.lua"),
    `DS.Network:RegisterMessage(MessageEnum.E_ROUTE, Game, function(_, _, _, reply) reply(0) end)
    DS.Network:RegisterMessage(MessageEnum.E_REST, Game, function(_, _, _, reply) Wait(0.5) reply(0) end)`,
  );
}

/** With the default limits, unlike the other workloads. */
export async function siegeRow(effort: Effort, rounds: number): Promise<Row> {
  const game = mkdtempSync(join(tmpdir(), "tidewire-bench-"));
  cpSync(GAME, game, { recursive: true, filter: (path) => !path.endsWith("tidewire.json") });
  addTargets(game);
  const results: number[][] = [];
  try {
    for (let round = 1; round <= rounds; round++) {
      progress(`Round ${round} of ${rounds}: siege`);
      results.push(await measureSiege(game, effort));
    }
  } finally {
    rmSync(game, { recursive: true });
  }
  const [quiet, ours] = [0, 1].map((column) => median(results.map((figures) => figures[column])));
  return { name: "siege-p99", unit: "ms", better: "lower", ours, peers: { quiet } };
}
