import cluster from "node:cluster";
import { standardOutput } from "../../src/script/node-output.js";
import { serve, type Server } from "../../src/server/index.js";
import { answerParent } from "../lib/child.js";
import { HOST } from "../lib/ports.js";
import { cpuSeconds, retainedBytes } from "../lib/usage.js";

interface Setup {
  game: string;
  workers: number;
  /** Between two reports of a process's usage. */
  reportSeconds: number;
}

/** What the primary and each worker print about themselves. */
export interface Usage {
  pid: number;
  isWorker: boolean;
  joins: number;
  whole: number;
  heap: number;
  cpuSeconds: number;
  /** Waiting for a core counts as busy. */
  busy: number;
}

let server: Server;
let joins = 0;

async function reportUsage(): Promise<void> {
  const whole = await retainedBytes();
  gc!();
  const usage: Usage = {
    pid: process.pid,
    isWorker: cluster.isWorker,
    joins,
    whole,
    heap: process.memoryUsage().heapUsed,
    cpuSeconds: cpuSeconds(),
    busy: performance.eventLoopUtilization().utilization,
  };
  console.log(JSON.stringify({ event: "usage", ...usage }));
}

async function start({ game, workers, reportSeconds }: Setup): Promise<void> {
  server = await serve({
    game,
    workers,
    host: HOST,
    port: 0,
    udpPort: "off",
    authenticate: ({ token }) => ({ uid: Number(token) }),
    logActivity: true,
    log(level, text, room, fields) {
      if (fields?.event === "join") joins++;
      if (level !== "info") standardOutput.log(level, text, room, fields);
    },
  });
  await reportUsage();
  setInterval(() => void reportUsage(), reportSeconds * 1000).unref();
}

const api = {
  async listen(setup: Setup): Promise<number> {
    // Each worker runs this module again, with the primary's environment.
    process.env.SOAK_SETUP = JSON.stringify(setup);
    await start(setup);
    return server.port;
  },
  reload: () => server.reload(),
  close: () => server.close(),
};

export type ServerApi = typeof api;

if (cluster.isWorker) await start(JSON.parse(process.env.SOAK_SETUP!) as Setup);
else answerParent(api);
