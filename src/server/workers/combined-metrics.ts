import type { RequestListener } from "node:http";
import { setTimeout } from "node:timers/promises";
import { AggregatorRegistry, Counter, Gauge, type PrometheusContentType, type Registry } from "prom-client";
import { answerMetrics } from "../http/metrics.js";
import type { MetricReadings } from "./calls.js";
import type { WorkerProcess } from "./worker-process.js";

/** A worker that is slower than this counts with its last readings. */
const ANSWER_MS = 2000;

interface MeasuredServer {
  running(): WorkerProcess[];
  isReady(): boolean;
  readonly restarts: number;
}

/** Answers `/metrics` with the sums over all workers. */
export function serveCombinedMetrics(server: MeasuredServer): RequestListener {
  const latest = new Map<WorkerProcess, MetricReadings>();
  /** The last counts of the workers that have ended. Prometheus would take a sum that fell for a restart from 0. */
  let ended: MetricReadings = [];

  async function read(worker: WorkerProcess): Promise<void> {
    const readings = await Promise.race([
      worker.ipc.ask("metrics", undefined),
      setTimeout(ANSWER_MS, undefined, { ref: false }),
    ]);
    if (readings !== undefined) latest.set(worker, readings);
  }

  async function combine(): Promise<Registry> {
    const running = server.running();
    await Promise.all(running.map(read));
    for (const [worker, readings] of latest) {
      if (server.running().includes(worker)) continue;
      latest.delete(worker);
      const counts = readings.filter(({ type }) => /^(counter|histogram)$/.test(String(type)));
      ended = AggregatorRegistry.aggregate([ended, counts]).getMetricsAsArray() as unknown as MetricReadings;
    }
    const registry = AggregatorRegistry.aggregate<PrometheusContentType>([ended, ...latest.values()]);
    const named = (name: string, help: string) => ({ name: `tidewire_${name}`, help, registers: [registry] });
    registry.removeSingleMetric("tidewire_ready");
    new Gauge(named("ready", "1 while this server takes newcomers.")).set(Number(server.isReady()));
    new Gauge(named("workers", "Workers that are running.")).set(running.length);
    new Counter(named("worker_restarts_total", "Workers that have ended unasked.")).inc(server.restarts);
    return registry;
  }

  return answerMetrics(combine);
}
