import { setTimeout as sleep } from "node:timers/promises";
import { connect, fetchSchema } from "../../../src/client/node.js";
import { Child } from "../../lib/child.js";
import { quantiles } from "../../lib/statistics.js";
import { Verdict } from "../verdict.js";
import { copyGame, end, ServerProcess } from "../cluster.js";
import { Database } from "./database.js";
import type { RudeApi } from "./rude-process.js";

const MOST_RISE_MS = 10;

const CHECKS = {
  latency: `Rude clients raise honest players' 99th percentile by at most ${MOST_RISE_MS} ms`,
  backwards: "No save goes backwards",
  stale: "No save begins without its load",
  errors: "No honest request fails, and nothing logs an error",
};

const PLAYERS = 40;
const ROOMS = 5;
const REQUEST_MS = 50;
/** Each round has this long without rude clients, and then as long with them. */
const ROUNDS = [15, 15];
const SETTLE_SECONDS = 3;

/** Times honest requests to one process, with and without rude clients. Resolves with whether every check held. */
export async function soak(): Promise<boolean> {
  const verdict = new Verdict(CHECKS);
  const database = await new Database(verdict).listen();
  const server = await new ServerProcess(
    copyGame("soak/saves/game"),
    { SOAK_DATABASE: database.url },
    undefined,
    ({ level, msg }) => verdict.expect("errors", level !== "error", msg),
  ).start();
  const schema = await fetchSchema(server.url);
  const rude = new Child<RudeApi>(new URL("rude-process.js", import.meta.url), { name: "rude clients" });
  const times = { calm: [] as number[], rude: [] as number[] };
  let recorded: number[] = [];

  // Requests go at a fixed rate, so a stall counts for every request that it delays.
  const players = Array.from({ length: PLAYERS }, async (_, index) => {
    const client = connect(server.url, { schema, token: String(index + 1), room: `room ${index % ROOMS}` });
    await Promise.all([client.joined, sleep(1000 + (index * REQUEST_MS) / PLAYERS)]);
    const timer = setInterval(() => {
      const [list, sentAt] = [recorded, performance.now()];
      client.request("E_EARN", {}).then(
        () => list.push(performance.now() - sentAt),
        (error: Error) => verdict.expect("errors", list === unrecorded, error.message),
      );
    }, REQUEST_MS);
    return () => (clearInterval(timer), client.close());
  });
  const unrecorded = recorded;
  const stops = await Promise.all(players);

  let rudeSockets = 0;
  for (const seconds of ROUNDS) {
    await sleep(SETTLE_SECONDS * 1000);
    recorded = times.calm;
    await sleep(seconds * 1000);
    recorded = times.rude;
    await rude.call("start", [server.port]);
    await sleep(seconds * 1000);
    recorded = unrecorded;
    rudeSockets = await rude.call("stop");
  }
  await sleep(SETTLE_SECONDS * 1000);
  await Promise.all([rude.stop(), ...stops.map((stop) => stop())]);
  await end(server.child, "SIGTERM");

  const [calm, loaded] = [times.calm, times.rude].map((values) => quantiles(values, [0.5, 0.99]));
  const describe = ([median, p99]: number[]): string =>
    `median ${median.toFixed(1)} ms, 99th percentile ${p99.toFixed(1)} ms`;
  verdict.expect(
    "latency",
    loaded[1] - calm[1] <= MOST_RISE_MS,
    `it rose by ${(loaded[1] - calm[1]).toFixed(1)} ms`,
  );
  return verdict.print({ requests: times.calm.length + times.rude.length, rudeSockets }, [
    `Without rude clients: ${describe(calm)}`,
    `With them: ${describe(loaded)}`,
  ]);
}
