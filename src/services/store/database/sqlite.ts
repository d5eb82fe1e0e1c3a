import { randomUUID } from "node:crypto";
import { Worker } from "node:worker_threads";
import type { Scheduler } from "../../../core/time/scheduler.js";
import { StoreError } from "../store-error.js";
import {
  type Database,
  type Group,
  Mutex,
  type SqlTransaction,
  type SqlValue,
  type TransactionMode,
} from "./database.js";
import { type Answer, type Request, SqliteConnection } from "./sqlite-connection.js";

/** A worker cannot run TypeScript, so this path leads to the built file from both `src/` and `dist/`. */
const WORKER = new URL("../../../../dist/services/store/database/sqlite-worker.js", import.meta.url);

/** How long a database in memory takes to answer, so that a script which polls it lets virtual time pass. */
const VIRTUAL_SECONDS = 0.001;

/** Takes one request at a time. */
type Send = (request: Request) => Promise<Answer>;

/** The thread starts at the first request, and again after a crash. */
function sendToThread(path: string): Send {
  let worker: Worker | undefined;
  let pending: { request: Request; resolve: (answer: Answer) => void } | undefined;

  function start(): Worker {
    let message = "its thread has ended";
    return new Worker(WORKER, { workerData: path, execArgv: [] })
      .on("message", (answer: Answer) => pending!.request.method !== "close" && pending!.resolve(answer))
      .on("error", (error) => (message = error.message))
      .on("exit", () => {
        const { request, resolve } = pending!;
        worker = undefined;
        const mayHaveCommitted = request.method === "commit" || request.method === "end";
        if (request.method === "close") resolve({ result: undefined });
        else resolve({ failure: mayHaveCommitted ? "unknown" : "permanent", message: `SQLite: ${message}` });
      });
  }

  return (request) =>
    new Promise((resolve) => {
      pending = { request, resolve };
      // oxlint-disable-next-line unicorn/require-post-message-target-origin
      (worker ??= start()).postMessage(request);
    });
}

export class Sqlite implements Database {
  readonly dialect = "sqlite";
  private readonly writer = randomUUID();
  /** A transaction has the connection to itself. */
  private readonly connection = new Mutex();
  private isClosed = false;

  private constructor(private readonly send: Send) {}

  static inFile(path: string): Sqlite {
    return new Sqlite(sendToThread(path));
  }

  /** For tests. It has no thread, and answers on the scheduler, so that each run goes the same way. */
  static inMemory(scheduler: Scheduler): Sqlite {
    const connection = new SqliteConnection(":memory:");
    return new Sqlite(async (request) => {
      const isInstant = request.method !== "commit" && request.method !== "query";
      if (!isInstant) await new Promise<void>((resolve) => scheduler.after(VIRTUAL_SECONDS, resolve));
      return connection.answer(request);
    });
  }

  query<Result>(sql: string, parameters: readonly SqlValue[] = []): Promise<Result[]> {
    return this.connection.run(() => this.ask({ method: "query", sql, parameters }));
  }

  transaction<Result>(
    mode: TransactionMode,
    body: (sql: SqlTransaction) => Promise<Result>,
  ): Promise<Result> {
    return this.connection.run(async () => {
      const statements = new Mutex();
      let failure: unknown;
      // SQLite rolls back by itself after some failures, and a later statement would then be committed alone.
      const ask = <Answered>(request: Request): Promise<Answered> =>
        statements.run(() =>
          failure === undefined
            ? this.ask<Answered>(request).catch((error: unknown) => Promise.reject((failure = error)))
            : Promise.reject(failure as Error),
        );
      try {
        await ask({ method: "script", sql: mode === "snapshot" ? "BEGIN" : "BEGIN IMMEDIATE" });
        const result = await body({
          dialect: "sqlite",
          query: (sql, parameters = []) => ask({ method: "query", sql, parameters }),
          script: (sql) => ask({ method: "script", sql }),
        });
        await ask({ method: "end", commits: true });
        return result;
      } catch (error) {
        failure = error;
        await statements.run(() => this.ask({ method: "end", commits: false })).catch(() => undefined);
        throw error;
      }
    });
  }

  connect(): Promise<void> {
    return this.connection.run(() => Promise.resolve());
  }

  commit(groups: Group[]): Promise<number[]> {
    return this.connection.run(() => this.ask({ method: "commit", writer: this.writer, groups }));
  }

  close(): Promise<void> {
    return this.connection.run(() =>
      this.ask<void>({ method: "close" }).finally(() => (this.isClosed = true)),
    );
  }

  private async ask<Result>(request: Request): Promise<Result> {
    if (this.isClosed) throw new StoreError("permanent", "the server has stopped");
    const answer = await this.send(request);
    if (answer.failure !== undefined) throw new StoreError(answer.failure, answer.message);
    return answer.result as Result;
  }
}
