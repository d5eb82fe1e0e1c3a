import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Matchmaker } from "../../services/matchmaker/matchmaker.js";

const BUCKETS = [0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300];
const RESULTS = ["matched", "cancelled", "left", "timeout"];

/** Each process counts the tickets of its own rooms, so the sums over a cluster count each ticket once. */
export function addMatchmakerMetrics({ tickets, observers }: Matchmaker, registry: Registry): void {
  const registers = [registry];
  const ended = new Counter({
    name: "tidewire_tickets_total",
    help: "Tickets of the matchmaker that have waited and ended.",
    labelNames: ["kind", "result"],
    registers,
  });
  const waits = new Histogram({
    name: "tidewire_ticket_wait_seconds",
    help: "Time from a ticket's start to its match.",
    labelNames: ["kind"],
    buckets: BUCKETS,
    registers,
  });
  registry.registerMetric(
    new Gauge({
      name: "tidewire_waiting_tickets",
      help: "Tickets of the matchmaker that have no result yet.",
      labelNames: ["kind"],
      registers: [],
      collect(): void {
        for (const [kind, { size }] of tickets) this.set({ kind }, size);
      },
    }),
  );
  for (const kind of tickets.keys()) for (const result of RESULTS) ended.inc({ kind, result }, 0);
  observers.push((kind, result, seconds) => {
    ended.inc({ kind, result });
    if (result === "matched") waits.observe({ kind }, seconds);
  });
}
