import { Counter, Gauge, Histogram, type Registry } from "prom-client";
import type { Store } from "../../services/store/store.js";
import type { Outcome } from "../../services/store/transaction.js";

const BUCKETS = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5];
const OUTCOMES: Outcome[] = ["committed", "refused", "repeated", "failed", "unknown"];

export function addStoreMetrics(store: Store, registry: Registry): void {
  const registers = [registry];
  const transactions = new Counter({
    name: "tidewire_store_transactions_total",
    help: "Transactions that have ended.",
    labelNames: ["outcome"],
    registers,
  });
  const conflicts = new Counter({
    name: "tidewire_store_conflicts_total",
    help: "Times that a transaction ran again because a document had changed.",
    registers,
  });
  const seconds = new Histogram({
    name: "tidewire_store_transaction_seconds",
    help: "Time from a transaction's start to its end.",
    buckets: BUCKETS,
    registers,
  });
  registry.registerMetric(
    new Gauge({
      name: "tidewire_store_running_transactions",
      help: "Transactions that have begun and not ended.",
      registers: [],
      collect(): void {
        this.set(store.runningTransactions);
      },
    }),
  );
  // Prometheus finds no increase in a series that appears with its first failure.
  for (const outcome of OUTCOMES) transactions.inc({ outcome }, 0);
  store.observers.push((report) => {
    transactions.inc({ outcome: report.outcome });
    conflicts.inc(report.conflicts);
    seconds.observe(report.milliseconds / 1000);
  });
}
