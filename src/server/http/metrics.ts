import type { RequestListener } from "node:http";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Rooms } from "../rooms.js";
import { countRelease } from "../counters.js";

const TICK_BUCKETS = [0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25];

type Reading = number | Iterable<[label: string, value: number]>;

/** Answers `/metrics` in Prometheus's format. All but the ticks is read when it is asked for. */
export function serveMetrics(rooms: Rooms): RequestListener {
  const { counters } = rooms;
  const registry = new Registry();

  function add(
    Metric: typeof Counter | typeof Gauge,
    name: string,
    help: string,
    read: () => Reading,
    label = "",
  ): void {
    const metric = new Metric({
      name: `tidewire_${name}`,
      help,
      labelNames: label === "" ? [] : [label],
      registers: [registry],
      collect(): void {
        const reading = read();
        metric.reset();
        if (typeof reading === "number") metric.inc(reading);
        else for (const [key, value] of reading) metric.inc({ [label]: key }, value);
      },
    });
  }

  function roomsByKind(): Reading {
    const counts = new Map(Object.keys(rooms.game.settings.rooms).map((kind) => [kind, 0]));
    for (const { roomLease } of rooms.all()) counts.set(roomLease.kind, counts.get(roomLease.kind)! + 1);
    return counts;
  }

  function playersByRelease(): Reading {
    const counts = new Map([["none", 0]]);
    for (const { session } of rooms.players()) countRelease(counts, session.hello.release);
    return counts;
  }

  add(Gauge, "ready", "1 while this process takes newcomers.", () => Number(rooms.isReady()));
  add(Gauge, "rooms", "Open rooms.", roomsByKind, "kind");
  add(Gauge, "players", "Players in rooms, by the release that they run.", playersByRelease, "release");
  add(
    Counter,
    "rollbacks_total",
    "Joins that told of a release that did not start.",
    () => counters.rollbacks,
    "release",
  );
  add(Counter, "joins_total", "Players seated.", () => counters.joins);
  add(Counter, "redirects_total", "Clients sent to another process.", () => counters.redirects);
  add(
    Counter,
    "failed_handshakes_total",
    "Connections refused, or ended before a seat.",
    () => counters.failedHandshakes,
  );
  add(Counter, "messages_total", "Messages from players.", () => counters.messages);
  add(Counter, "room_errors_total", "Errors that rooms have logged.", () => counters.errors);
  add(
    Counter,
    "room_crashes_total",
    "Rooms that a guard has stopped, or that could not start.",
    () => counters.crashes,
  );
  const ticks = new Histogram({
    name: "tidewire_tick_seconds",
    help: "Time of one room's tick.",
    labelNames: ["kind"],
    buckets: TICK_BUCKETS,
    registers: [registry],
  });
  counters.onTick = (kind, seconds) => ticks.observe({ kind }, seconds);
  collectDefaultMetrics({ register: registry });

  return (request, response) => {
    if (request.url!.split("?", 1)[0] !== "/metrics") return void response.writeHead(404).end();
    registry.metrics().then(
      (text) => response.writeHead(200, { "Content-Type": registry.contentType }).end(text),
      () => response.writeHead(500).end(),
    );
  };
}
