import { spawn } from "node:child_process";
import { pathToFileURL } from "node:url";
import { createClient } from "@redis/client";
import { benchPath } from "../lib/paths.js";
import { freePort, HOST } from "../lib/ports.js";
import type { Figures } from "../lib/rounds.js";
import { progress, type Row } from "../lib/suite.js";
import { WAYS } from "./measure.js";
import { type Rig, withRig } from "./rig.js";
import { CAPACITY } from "./system.js";
import type { Effort } from "./workloads.js";

const UNITS = { commands: "commands/join", time: "µs/join" };

type Command = (...words: string[]) => Promise<string>;

async function findRedis(): Promise<string> {
  const address = pathToFileURL(benchPath("../scripts/programs.js")).href;
  const { redis } = ((await import(address)) as typeof import("../../scripts/programs.js")).findPrograms();
  if (redis === undefined)
    throw new Error("This workload needs redis-server, which `npm run setup` installs");
  return redis;
}

export async function withRedis(use: (url: string, command: Command) => Promise<Figures>): Promise<Figures> {
  const port = await freePort();
  const url = `redis://${HOST}:${port}`;
  const redis = spawn(await findRedis(), ["--bind", HOST, "--port", String(port), "--save", ""], {
    stdio: "ignore",
  });
  const stop = (): boolean => redis.kill("SIGKILL");
  process.on("exit", stop);
  // It is refused until the server listens.
  const client = createClient({ url, socket: { reconnectStrategy: (tries) => tries < 100 && 100 } });
  client.on("error", () => undefined);
  try {
    await client.connect();
    return await use(url, (...words) => client.sendCommand<string>(words));
  } finally {
    if (client.isOpen) client.destroy();
    stop();
  }
}

/** The commands that a script runs are counted by themselves too, and their time is part of the script's. */
function readStatistics(text: string): Record<keyof typeof UNITS, number> {
  const lines = [...text.matchAll(/^cmdstat_(?!config)(\S+):calls=(\d+),usec=(\d+)/gm)];
  return {
    commands: lines.reduce((sum, [, , calls]) => sum + Number(calls), 0),
    time: Number(lines.find(([, name]) => name === "evalsha")![3]),
  };
}

/** The waves are the same at every size: as many players as the fewest rooms have seats for. */
async function measure(
  { load }: Rig,
  command: Command,
  { roomsInRedis, redisWaves }: Effort,
): Promise<Figures> {
  const [fewest] = roomsInRedis;
  const players = fewest * CAPACITY.match;
  const figures: Figures = {};
  for (const rooms of roomsInRedis) {
    progress(`redis: ${rooms} rooms`);
    await load.call("open", rooms);
    for (const way of WAYS) {
      for (let wave = -1; wave < redisWaves; wave++) {
        if (wave === 0) await command("CONFIG", "RESETSTAT");
        await load.call("visit", way, players, fewest);
        await load.call("thinOut", 0);
      }
      for (const [figure, total] of Object.entries(readStatistics(await command("INFO", "commandstats"))))
        figures[`${figure}-by-${way}-${rooms}`] = total / (redisWaves * players);
    }
  }
  return figures;
}

/** Redis's work for a join and its leave, against the same with the fewest rooms. */
export async function redisRows(effort: Effort): Promise<Row[]> {
  const figures = await withRedis((redis, command) =>
    withRig({ system: "ts", name: "redis", redis }, (rig) => measure(rig, command, effort)),
  );
  const [fewest, ...more] = effort.roomsInRedis;
  return Object.entries(UNITS).flatMap(([figure, unit]) =>
    WAYS.flatMap((way) =>
      more.map((rooms): Row => {
        const name = `${figure}-by-${way}`;
        const peers = { [`${fewest} rooms`]: figures[`${name}-${fewest}`] };
        return {
          name: `redis-${name}-${rooms}`,
          unit,
          better: "lower",
          ours: figures[`${name}-${rooms}`],
          peers,
        };
      }),
    ),
  );
}
