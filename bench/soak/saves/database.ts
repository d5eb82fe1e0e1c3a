import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import Sqlite from "libsql";
import { HOST, portOf } from "../../lib/ports.js";
import type { Verdict } from "../verdict.js";

interface Query {
  verb: "load" | "save";
  key: string;
  epoch: number;
  value: number;
  beganAt: number;
}

const LONGEST_DELAY_MS = 30;

/** SQLite behind HTTP, so that a stalled process holds no lock. It uses epochs as the manual does, and judges each save. */
export class Database {
  url = "";
  /** The share of loads that fail. */
  failureRate = 0;
  /** When Redis last lost what it knew of ended sessions, in Unix milliseconds. */
  redisLostAt = 0;
  readonly counts = { loads: 0, failedLoads: 0, saves: 0, savesRefusedByEpoch: 0 };
  private readonly sqlite = new Sqlite(":memory:");
  private readonly loads = new Map<string, { epoch: number; at: number }[]>();
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    void json(request).then(
      (query) =>
        setTimeout(() => {
          const answer = this.run(query as Query);
          response.writeHead(typeof answer === "number" ? 200 : 500).end(String(answer));
        }, Math.random() * LONGEST_DELAY_MS),
      () => response.destroy(),
    );
  });

  constructor(private readonly verdict: Pick<Verdict<"backwards" | "stale">, "expect">) {
    this.sqlite.exec(
      "CREATE TABLE saves (key TEXT PRIMARY KEY, epoch INTEGER DEFAULT 0, value INTEGER DEFAULT 0)",
    );
  }

  async listen(): Promise<this> {
    this.url = `http://${HOST}:${await portOf(this.server.listen(0, HOST))}/`;
    return this;
  }

  valueOf(key: string): number {
    const row = this.sqlite.prepare("SELECT value FROM saves WHERE key = ?").get(key);
    return (row as { value: number } | undefined)?.value ?? 0;
  }

  private run(query: Query): number | string {
    return query.verb === "load" ? this.load(query) : this.save(query);
  }

  private load({ key, epoch }: Query): number | string {
    if (Math.random() < this.failureRate) return (this.counts.failedLoads++, "a load fails on purpose");
    this.sqlite.prepare("INSERT OR IGNORE INTO saves (key) VALUES (?)").run(key);
    const claim = this.sqlite.prepare("UPDATE saves SET epoch = :epoch WHERE key = :key AND epoch < :epoch");
    if (claim.run({ key, epoch }).changes === 0) return "an overtaken load fails on purpose";
    this.counts.loads++;
    this.loads.set(key, [...(this.loads.get(key) ?? []).slice(-20), { epoch, at: Date.now() }]);
    return this.valueOf(key);
  }

  private save({ key, epoch, value, beganAt }: Query): number {
    const before = this.valueOf(key);
    const update = this.sqlite.prepare("UPDATE saves SET value = :value WHERE key = :key AND epoch = :epoch");
    if (update.run({ key, epoch, value }).changes === 1) {
      this.counts.saves++;
      this.verdict.expect("backwards", value >= before, `${key} went from ${before} to ${value}`);
      return 1;
    }
    // The epoch would hide the server's faults, so it may only refuse what the server could not have known.
    this.counts.savesRefusedByEpoch++;
    const later = this.loads.get(key)?.find((load) => load.epoch > epoch);
    const wasUnknowable = later !== undefined && (beganAt < later.at || later.at < this.redisLostAt);
    this.verdict.expect(
      "stale",
      wasUnknowable,
      `${key} was saved in the epoch ${epoch}, which it did not own`,
    );
    return 0;
  }
}
