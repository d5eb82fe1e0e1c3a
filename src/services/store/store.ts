import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { Settings } from "../../game/settings.js";
import { Cache } from "./cache.js";
import { Catalog } from "./catalog.js";
import { CommitQueue } from "./commit-queue.js";
import type { Database, Sql, SqlTransaction } from "./database/database.js";
import { inMemory, type Location } from "./database/location.js";
import { migrate } from "./database/table-set.js";
import type { Declared } from "./document.js";
import { deleteExpired, readCatalog } from "./own-tables.js";
import { asStoreError, describeFailedWrite, StoreError } from "./store-error.js";
import { TABLE_SETS } from "./table-sets.js";
import type { Outcome, Transaction, TransactionHost } from "./transaction.js";

/** A commit that is under way at its deadline gets this much longer, since its outcome would otherwise be unknown. */
export const GRACE_MS = 2000;
const MS_BETWEEN_GRACE_CHECKS = 100;
const LONGEST_PAUSE_MS = 250;
const SWEEP_SECONDS = { first: 60, busy: 0.1, idle: 3600 };
const DAY_MS = 86_400_000;

export interface StoreOptions {
  location: Location;
  scheduler: Scheduler;
  settings: Pick<Settings, "storeTimeout" | "storeOnceDays">;
  log: Log;
  /** An unguessable integer from 0 to 2^31-1. */
  random: () => number;
  /** Set if this process must not use the store: the reason, which each declaration raises. */
  refusal?: string;
}

export interface TransactionReport {
  outcome: Outcome;
  conflicts: number;
  milliseconds: number;
}

/** A process's store. It opens its database at the first use, and every call ends within the timeout. */
export class Store implements TransactionHost {
  readonly scheduler: Scheduler;
  readonly cache: Cache;
  readonly commits: CommitQueue;
  readonly catalog = new Catalog();
  readonly timeoutMs: number;
  /** Each hears of every transaction's end. */
  readonly observers: ((report: TransactionReport) => void)[] = [];
  private database: Promise<Database> | undefined;
  /** In the order of their deadlines. */
  private readonly transactions = new Set<Transaction>();
  private deadlineTimer: Timer | undefined;
  private sweepTimer: Timer | undefined;
  private lastVersion: number | undefined;
  private lastMoment = 0;
  /** Why the last try of the database has failed, unless one has succeeded since. */
  private lastFailure: string | undefined;
  private isClosed = false;

  constructor(readonly options: StoreOptions) {
    this.scheduler = options.scheduler;
    this.timeoutMs = options.settings.storeTimeout * 1000;
    this.cache = new Cache(this.scheduler, (body) => this.use(body, "transient"));
    this.commits = new CommitQueue(this.scheduler, this.cache, () => this.open());
  }

  /** An empty store for a test. Nobody shares it, so its versions need not be random. */
  static inMemory(scheduler: Scheduler, settings: StoreOptions["settings"], log: Log): Store {
    return new Store({ location: inMemory(scheduler), scheduler, settings, log, random: () => 0 });
  }

  /** Unix milliseconds. Periods, ties and `Once` keys take the time from here alone. */
  now(): number {
    return Math.floor(this.scheduler.origin + this.scheduler.now());
  }

  get runningTransactions(): number {
    return this.transactions.size;
  }

  /** Whether the game has used its store, in this run or an earlier one. */
  exists(): boolean {
    return (
      this.options.refusal === undefined && (this.database !== undefined || this.options.location.exists())
    );
  }

  /** Throws an `InputError` unless this version of the game may use the collection or leaderboard. */
  check(declared: Declared, gameVersion: object): void {
    if (this.options.refusal !== undefined) throw new InputError(this.options.refusal);
    this.catalog.check(declared, gameVersion);
  }

  /** Learns how the stored data was written, for `check`. It opens no store that does not exist. */
  async loadCatalog(): Promise<void> {
    if (!this.exists()) return;
    for (const [name, entry] of await this.use(readCatalog, "transient"))
      this.catalog.entries.set(name, entry);
  }

  /** Runs statements that only read. `body` runs again after a transient failure. */
  read<Result>(body: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.use(body, "transient");
  }

  /** Runs a transaction on a service's own tables. `body` runs again if that has surely changed nothing. */
  write<Result>(body: (sql: SqlTransaction) => Promise<Result>): Promise<Result> {
    return this.use((database) => database.transaction("write", body), "unknown").catch((error: unknown) =>
      Promise.reject(error instanceof StoreError ? describeFailedWrite(error) : error),
    );
  }

  /** Rejects with a `StoreError`, and tries afresh at the next call. */
  open(): Promise<Database> {
    const refusal = this.isClosed ? "the server has stopped" : this.options.refusal;
    if (refusal !== undefined) return Promise.reject(new StoreError("permanent", refusal));
    return (this.database ??= this.connect().catch((error: unknown) => {
      this.database = undefined;
      // An unknown outcome of a migration is no doubt about the caller's own change.
      const { kind, message } = asStoreError(error);
      throw new StoreError(kind === "unknown" ? "transient" : kind, message);
    }));
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.scheduler.cancel(this.sweepTimer);
    const database = await this.database?.catch(() => undefined);
    await database?.close();
    this.scheduler.cancel(this.deadlineTimer);
    for (const transaction of this.transactions) transaction.onTimeout();
  }

  onceExpiry(): number {
    return this.now() + Math.round(this.options.settings.storeOnceDays * DAY_MS);
  }

  /** Each process counts from its own random place among 2^52 numbers. */
  nextVersion(): number {
    const { random } = this.options;
    this.lastVersion ??= (random() % 2 ** 21) * 2 ** 31 + random();
    return ++this.lastVersion;
  }

  /** Unix microseconds that rise with each call. */
  nextMoment(): number {
    return (this.lastMoment = Math.max(this.lastMoment + 1, this.now() * 1000));
  }

  /** Why a call has run out of time. A failure of the database comes first, since conflicts may have preceded it. */
  describeSlowness(isContended = false): string {
    if (this.lastFailure !== undefined) return this.lastFailure;
    if (isContended) return "its documents were locked, or in conflict with other processes";
    return `the database has not answered in ${this.timeoutMs / 1000} s`;
  }

  watch(transaction: Transaction): number {
    const deadline = this.scheduler.now() + this.timeoutMs;
    this.transactions.add(transaction);
    this.deadlineTimer ??= this.scheduler.at(deadline, () => this.endOverdue());
    return deadline;
  }

  forget(transaction: Transaction, outcome: Outcome): void {
    this.transactions.delete(transaction);
    for (const observe of this.observers) {
      const milliseconds = this.scheduler.now() - transaction.deadline + this.timeoutMs;
      observe({ outcome, conflicts: transaction.conflicts, milliseconds });
    }
  }

  private endOverdue(): void {
    const now = this.scheduler.now();
    let next = Infinity;
    for (const transaction of this.transactions) {
      const { deadline } = transaction;
      if (deadline > now) {
        next = Math.min(next, deadline);
        break;
      }
      if (transaction.isSent() && now < deadline + GRACE_MS) next = now + MS_BETWEEN_GRACE_CHECKS;
      else transaction.onTimeout();
    }
    this.deadlineTimer = next === Infinity ? undefined : this.scheduler.at(next, () => this.endOverdue());
  }

  private async connect(): Promise<Database> {
    const database = await this.options.location.open(this.timeoutMs);
    try {
      await migrate(database, TABLE_SETS);
    } catch (error) {
      await database.close();
      throw error;
    }
    this.planSweep(SWEEP_SECONDS.first);
    return database;
  }

  private planSweep(seconds: number): void {
    if (this.isClosed) return;
    this.sweepTimer = this.scheduler.after(seconds, () => {
      void this.use((database) => deleteExpired(database, this.now()), "transient")
        .catch((error: Error) => {
          if (!this.isClosed)
            this.options.log("warn", `The store could not delete what has expired: ${error.message}`);
        })
        .then((hasMore) => this.planSweep(hasMore === true ? SWEEP_SECONDS.busy : SWEEP_SECONDS.idle));
    });
  }

  /** Tries until the timeout. `ifUnanswered` is the kind of failure if `body` is still running by then. */
  private use<Result>(
    body: (database: Database) => Promise<Result>,
    ifUnanswered: "transient" | "unknown",
  ): Promise<Result> {
    const { scheduler } = this;
    const startedAt = scheduler.now();
    return new Promise<Result>((resolve, reject) => {
      let [isRunning, isOver] = [false, false];
      const timer = scheduler.after(this.timeoutMs / 1000, () => {
        isOver = true;
        reject(new StoreError(isRunning ? ifUnanswered : "transient", this.describeSlowness()));
      });
      const attempt = async (): Promise<void> => {
        try {
          const database = await this.open();
          if (isOver) return;
          isRunning = true;
          resolve(await body(database));
          this.lastFailure = undefined;
        } catch (error) {
          isRunning = false;
          if (error instanceof StoreError && error.kind === "transient" && !isOver) {
            this.lastFailure = error.message;
            const pauseMs = Math.min((scheduler.now() - startedAt) / 4, LONGEST_PAUSE_MS);
            return void scheduler.after(pauseMs / 1000, () => void attempt());
          }
          reject(error);
        }
        scheduler.cancel(timer);
      };
      void attempt();
    });
  }
}
