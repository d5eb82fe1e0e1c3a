import type { RequestListener } from "node:http";
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from "prom-client";
import { Matchmaker } from "../../services/matchmaker/matchmaker.js";
import { TopicCounts } from "../../services/topics/subscriptions.js";
import type { Observe } from "../room/room.js";
import type { Rooms } from "../rooms.js";
import { countRelease } from "../counters.js";
import { addMatchmakerMetrics } from "./matchmaker-metrics.js";
import { addStoreMetrics } from "./store-metrics.js";

const TICK_BUCKETS = [0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25];

type Reading = number | Iterable<[label: string, value: number]>;

/** Prometheus's metrics. It observes each room for its ticks and messages, and reads all else when it is asked. */
export class Metrics {
  readonly registry = new Registry();
  private readonly ticks = new Histogram({
    name: "tidewire_tick_seconds",
    help: "Time of one room's tick.",
    labelNames: ["kind"],
    buckets: TICK_BUCKETS,
    registers: [this.registry],
  });
  private messages = 0;

  readonly observe: Observe = ({ lease: { kind } }) => ({
    onTick: (milliseconds) => this.ticks.observe({ kind }, milliseconds / 1000),
    onEvent: (event) => void (event.type === "message" && event.id >= 0 && this.messages++),
  });

  /** Answers `/metrics`. */
  serve(rooms: Rooms): RequestListener {
    return serveMetrics(rooms, this.registry, () => this.messages);
  }
}

function serveMetrics(rooms: Rooms, registry: Registry, messages: () => number): RequestListener {
  const { counters } = rooms;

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
    for (const { lease } of rooms.all()) counts.set(lease.kind, counts.get(lease.kind)! + 1);
    return counts;
  }

  function playersByRelease(): Reading {
    const counts = new Map([["none", 0]]);
    for (const { hello } of rooms.players()) countRelease(counts, hello.release);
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
  add(
    Counter,
    "client_errors_total",
    "Errors that clients have reported.",
    () => rooms.clientErrors.countsByRelease,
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
  add(Counter, "messages_total", "Messages from players.", messages);
  add(Counter, "room_errors_total", "Errors that rooms have logged.", () => counters.errors);
  add(
    Counter,
    "room_crashes_total",
    "Rooms that a guard has stopped, or that could not start.",
    () => counters.crashes,
  );
  const topics = rooms.shared(TopicCounts);
  add(Counter, "topic_published_total", "Values that rooms have published.", () => topics.published);
  add(Counter, "topic_delivered_total", "Values that rooms have got.", () => topics.delivered);
  add(Counter, "topic_missed_total", "Times that a room was told of missed values.", () => topics.missed);
  add(Gauge, "topic_subscriptions", "Pairs of a room and a topic.", () => topics.subscriptions);
  add(
    Counter,
    "bus_messages_total",
    "Messages between rooms and between processes.",
    () => Object.entries(rooms.bus.counts),
    "outcome",
  );
  addStoreMetrics(rooms.store, registry);
  addMatchmakerMetrics(rooms.shared(Matchmaker), registry);
  collectDefaultMetrics({ register: registry });

  return answerMetrics(() => Promise.resolve(registry));
}

export function answerMetrics(collect: () => Promise<Registry>): RequestListener {
  return (request, response) => {
    if (request.url!.split("?", 1)[0] !== "/metrics") return void response.writeHead(404).end();
    collect()
      .then((registry) => registry.metrics())
      .then(
        (text) => response.writeHead(200, { "Content-Type": Registry.PROMETHEUS_CONTENT_TYPE }).end(text),
        () => response.writeHead(500).end(),
      );
  };
}
