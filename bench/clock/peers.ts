import { createRequire } from "node:module";
import type { Probe } from "./probes.js";

/** Gives its estimate of the server's time less the client's, as it stands after each probe. */
export type Peer = (probes: Probe[]) => number[] | Promise<number[]>;

const WINDOW = 8;

const roundTripOf = (probe: Probe): number => probe.receivedAt - probe.sentAt;
const offsetOf = (probe: Probe): number => probe.serverTime + roundTripOf(probe) / 2 - probe.receivedAt;

function overWindows(estimate: (window: Probe[]) => number): Peer {
  return (probes) =>
    probes.map((_, index) => estimate(probes.slice(Math.max(index + 1 - WINDOW, 0), index + 1)));
}

export const ntpFilter = overWindows((window) =>
  offsetOf(window.reduce((best, probe) => (roundTripOf(probe) <= roundTripOf(best) ? probe : best))),
);

export const averaged = overWindows(
  (window) => window.reduce((sum, probe) => sum + offsetOf(probe), 0) / window.length,
);

interface Timesync {
  offset: number;
  options: { repeat: number };
  send(to: string, request: { id: number }): Promise<void>;
  receive(from: string, reply: { id: number; result: number }): void;
  sync(): Promise<void>;
}

const { create } = createRequire(import.meta.url)("timesync/dist/timesync.js") as {
  create: (options: object) => Timesync;
};

/** The package itself, with the probes played back to it. It synchronises without a pause, not once an hour. */
export const timesync: Peer = async (probes) => {
  const offsets: number[] = [];
  let next = 0;
  let hasAnswer = false;
  function now(): number {
    const time = hasAnswer ? probes[next++].receivedAt : probes[next].sentAt;
    hasAnswer = false;
    return time;
  }
  const client = create({ server: "server", interval: null, delay: 0, now });
  client.send = (to, { id }) => {
    if (next > 0) offsets.push(client.offset);
    hasAnswer = true;
    client.receive(to, { id, result: probes[next].serverTime });
    return Promise.resolve();
  };
  while (next + client.options.repeat <= probes.length) await client.sync();
  return probes.map((_, index) => offsets.at(index) ?? client.offset);
};
