// The clients. The arguments are a server's address, its process id, and the seconds to measure for.

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { type Client, connect, fetchSchema } from "../../src/client/node.js";
import { median } from "../lib/statistics.js";

const [url, primary, seconds] = process.argv.slice(2);
const CLIENTS = 200;
const ROOMS = 8;
const REQUESTS_A_SECOND = 20;
const NOTE = { blob: new Uint8Array(64) };

/** The CPU time of all of a process's threads, in µs. */
function cpuOf(pid: string): number {
  const read = (thread: string): number =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + read(thread), 0) / 1000;
}

function cpuOfServer(): number {
  const workers = readFileSync(`/proc/${primary}/task/${primary}/children`, "utf8").match(/\d+/g) ?? [];
  return [primary, ...workers].reduce((sum, pid) => sum + cpuOf(pid), 0);
}

/** The median time in ms of a step that is taken for each client in turn. */
async function timeEach(step: (index: number) => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let index = 0; index < CLIENTS; index++) {
    const startedAt = performance.now();
    await step(index);
    times.push(performance.now() - startedAt);
  }
  return median(times);
}

/** Each client asks at a steady rate, at its own moment. Returns how many requests were answered. */
async function play(duration: number): Promise<number> {
  const count = duration * REQUESTS_A_SECOND;
  const startedAt = performance.now();
  await Promise.all(
    clients.map(async (client, index) => {
      for (let turn = 0; turn < count; turn++) {
        await setTimeout(
          Math.max(startedAt + ((turn + index / CLIENTS) * 1000) / REQUESTS_A_SECOND - performance.now(), 0),
        );
        await client.request("E_ASK", NOTE);
      }
    }),
  );
  return count * CLIENTS;
}

const schema = await fetchSchema(url);
const clients: Client[] = [];
// The server deals out connections in turn, and the rooms must not follow the same order.
const roomOf = (index: number): string => `room ${Math.floor((index * ROOMS) / CLIENTS) % ROOMS}`;

const beforeJoins = cpuOf(primary);
const join = await timeEach(
  (index) => (clients[index] = connect(url, { schema, room: roomOf(index) })).joined,
);
const joinCpu = (cpuOf(primary) - beforeJoins) / CLIENTS;

await play(2);
const [before, primaryBefore] = [cpuOfServer(), cpuOf(primary)];
const requests = await play(Number(seconds));
const figures = {
  "request-cpu": (cpuOfServer() - before) / requests,
  "request-cpu-primary": (cpuOf(primary) - primaryBefore) / requests,
  "lone-request": await timeEach((index) => clients[index].request("E_ASK", NOTE)),
  join,
  "join-cpu-primary": joinCpu,
  change: await timeEach((index) => clients[index].join({ room: roomOf(index + CLIENTS / ROOMS) })),
};
console.log(JSON.stringify(figures));
await Promise.all(clients.map((client) => client.close()));
