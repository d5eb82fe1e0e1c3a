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

/** The CPU of the whole server and of its first process for each request, after a warm-up. */
async function cpuOfRequests(): Promise<[all: number, first: number]> {
  await play(Number(seconds));
  const [before, primaryBefore] = [cpuOfServer(), cpuOf(primary)];
  const requests = await play(Number(seconds));
  return [(cpuOfServer() - before) / requests, (cpuOf(primary) - primaryBefore) / requests];
}

const schema = await fetchSchema(url);
const clients: Client[] = [];

// With everyone in one room, all that differs from one process is how the connections reach that room.
const beforeJoins = cpuOf(primary);
const join = await timeEach((index) => (clients[index] = connect(url, { schema })).joined);
const joinCpu = (cpuOf(primary) - beforeJoins) / CLIENTS;
const [inOneRoom] = await cpuOfRequests();
const loneRequest = await timeEach((index) => clients[index].request("E_ASK", NOTE));

// The server deals out connections in turn, and the rooms must not follow the same order.
const change = await timeEach((index) =>
  clients[index].join({ room: `room ${Math.floor((index * ROOMS) / CLIENTS)}` }),
);
const [inManyRooms, inPrimary] = await cpuOfRequests();
const figures = {
  "request-cpu": inOneRoom,
  "request-cpu-spread": inManyRooms,
  "request-cpu-primary": inPrimary,
  "lone-request": loneRequest,
  join,
  "join-cpu-primary": joinCpu,
  change,
};
console.log(JSON.stringify(figures));
await Promise.all(clients.map((client) => client.close()));
