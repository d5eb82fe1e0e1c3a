import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { SCORES } from "../document.js";
import { StoreError } from "../store-error.js";
import {
  type Database,
  type Group,
  Mutex,
  type SqlTransaction,
  type SqlValue,
  type TransactionMode,
} from "./database.js";

const MOST_CONNECTIONS = 4;
const LOCK_TIMEOUT_MS = 1000;
const MS_BETWEEN_QUESTIONS = 50;

/** The version of a row that stands for a missing document while a batch runs. */
const PLACEHOLDER = -1;

const NO_TIMEOUTS = `SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0;
  SET LOCAL idle_in_transaction_session_timeout = 0`;

const BEGIN: Record<TransactionMode, string> = {
  write: "BEGIN",
  snapshot: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${NO_TIMEOUTS}`,
  maintenance: `BEGIN; ${NO_TIMEOUTS}; SELECT pg_advisory_xact_lock(hashtextextended('tidewire maintenance', 0))`,
};

/** A lost connection, a rollback, a shutdown or a cancelled statement; too many connections; a lock; a standby. */
const TRANSIENT_CODES = /^(08|40|57|53300|55P03|25006|25P03)/;

const types = new pg.TypeOverrides();
types.setTypeParser(pg.types.builtins.INT8, Number);
types.setTypeParser(pg.types.builtins.NUMERIC, Number);
types.setTypeParser(pg.types.builtins.JSON, String);

/** For a failure that cannot have changed anything. */
function failureOf(error: unknown): StoreError {
  if (error instanceof StoreError) return error;
  const { message, code = "" } = error as Error & { code?: string };
  const isPermanent = error instanceof pg.DatabaseError && !TRANSIENT_CODES.test(code);
  return new StoreError(isPermanent ? "permanent" : "transient", `PostgreSQL: ${message || code}`);
}

/** Any other failure, such as a shutdown or a proxy's error, may have come after the commit. */
function isRollback(error: unknown): boolean {
  return error instanceof pg.DatabaseError && error.severity === "ERROR" && !error.code?.startsWith("08");
}

/** The arguments of `tidewire_commit` after the batch's number. The documents go apart, so that they need no escaping. */
function describeBatch(groups: Group[]): unknown[] {
  const lines: string[] = [];
  const boards = new Set<string>();
  const changes = groups.flatMap(({ changes: own, startedAt, claimMs }, grp) =>
    own.map(({ address: { collection, key }, expected, next }) => {
      if (next !== undefined && collection.startsWith(SCORES)) boards.add(collection);
      return {
        grp,
        started_at: startedAt,
        claim_ms: claimMs || undefined,
        collection,
        key,
        expected,
        inserted: expected === 0 ? next?.version || PLACEHOLDER : undefined,
        version: next?.version,
        migration: next?.migration,
        integer_key: next && Number(next.isIntegerKey),
        expires_at: next?.expiresAt,
        sort_key: next?.sortKey,
        line: next?.json && lines.push(next.json),
      };
    }),
  );
  return [JSON.stringify(changes), lines.join("\n"), [...boards].sort()];
}

export class Postgres implements Database {
  readonly dialect = "postgres";
  private readonly pool: pg.Pool;
  private readonly writer = randomUUID();
  private readonly commits = new Mutex();
  /** Kept out of the pool, so that commits never wait behind reads. */
  private committer: pg.PoolClient | undefined;
  private lastBatch = 0;
  private isClosed = false;

  constructor(
    url: string,
    private readonly timeoutMs: number,
  ) {
    // Whatever the server's defaults are, a commit must reach the disk, and a stalled process must lose its locks.
    const settings = `SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
      SET default_transaction_isolation = 'read committed'; SET lock_timeout = ${LOCK_TIMEOUT_MS};
      SET statement_timeout = ${timeoutMs}; SET idle_in_transaction_session_timeout = ${timeoutMs}`;
    this.pool = new pg.Pool({
      connectionString: url,
      fallback_application_name: "tidewire",
      max: MOST_CONNECTIONS,
      connectionTimeoutMillis: timeoutMs,
      keepAlive: true,
      types,
      // oxlint-disable-next-line typescript/no-misused-promises
      onConnect: (client) => this.send(client, settings),
    });
    // A broken connection also fails its next query. Without these listeners it would end the process.
    this.pool.on("error", () => undefined);
    this.pool.on("connect", (client) => client.on("error", () => this.dropCommitter(client)));
  }

  query<Result>(sql: string, parameters?: readonly SqlValue[]): Promise<Result[]> {
    return this.withClient((client) =>
      this.send<Result>(client, sql, parameters).catch((error: unknown) => Promise.reject(failureOf(error))),
    );
  }

  async transaction<Result>(
    mode: TransactionMode,
    body: (sql: SqlTransaction) => Promise<Result>,
  ): Promise<Result> {
    const outcome = await this.withClient(
      async (client): Promise<{ result: Result } | { error: unknown }> => {
        const timeoutMs = mode === "write" ? this.timeoutMs : 0;
        const query = <Row>(sql: string, parameters?: readonly SqlValue[]): Promise<Row[]> =>
          this.send<Row>(client, sql, parameters, timeoutMs).catch((error: unknown) =>
            Promise.reject(failureOf(error)),
          );
        await query(BEGIN[mode]);
        let result: Result;
        try {
          result = await body({ dialect: "postgres", query, script: async (sql) => void (await query(sql)) });
        } catch (error) {
          if (error instanceof StoreError) throw error;
          // The connection is sound. If it were closed, each refused sign-in would cost PostgreSQL a new process.
          await query("ROLLBACK");
          return { error };
        }
        // After a failed statement COMMIT rolls back without an error, but this SELECT fails.
        await this.send(client, "SELECT 1; COMMIT", undefined, timeoutMs).catch((error: unknown) => {
          const failure = failureOf(error);
          throw isRollback(error) || mode === "snapshot"
            ? failure
            : new StoreError("unknown", failure.message);
        });
        return { result };
      },
    );
    if ("error" in outcome) throw outcome.error;
    return outcome.result;
  }

  connect(): Promise<void> {
    return this.commits.run(async () => void (await this.takeCommitter()));
  }

  commit(groups: Group[]): Promise<number[]> {
    return this.commits.run(async () => {
      const batch = ++this.lastBatch;
      const client = await this.takeCommitter();
      try {
        return (await this.callCommit(client, batch, describeBatch(groups)))!;
      } catch (error) {
        if (isRollback(error)) throw failureOf(error);
        return this.learnOutcome(batch, failureOf(error));
      }
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    if (this.committer !== undefined) this.dropCommitter(this.committer);
    await this.pool.end();
  }

  /**
   * A call without changes returns the batch's outcome, if the batch was committed. Otherwise it takes the batch's
   * number, so the batch can never be committed, even if it is still on its way.
   */
  private async learnOutcome(batch: number, cause: StoreError): Promise<number[]> {
    const deadline = performance.now() + this.timeoutMs;
    while (!this.isClosed && performance.now() < deadline) {
      const failed = await this.takeCommitter()
        .then((client) => this.callCommit(client, batch, [null, null, null]))
        .catch(() => undefined);
      if (failed === null) throw new StoreError("transient", cause.message);
      if (failed !== undefined) return failed;
      await sleep(MS_BETWEEN_QUESTIONS);
    }
    throw new StoreError("unknown", cause.message);
  }

  private async callCommit(client: pg.PoolClient, batch: number, rest: unknown[]): Promise<number[] | null> {
    const sql = "SELECT tidewire_commit($1, $2, $3, $4, $5) AS failed";
    try {
      const values = [this.writer, batch, ...rest];
      // The other half of the time is for learning the outcome.
      const rows = await this.send<{ failed: number[] | null }>(client, sql, values, this.timeoutMs / 2);
      return rows[0].failed;
    } catch (error) {
      this.dropCommitter(client);
      throw error;
    }
  }

  private async takeCommitter(): Promise<pg.PoolClient> {
    const client = (this.committer ??= await this.checkOut());
    if (!this.isClosed) return client;
    this.dropCommitter(client);
    throw new StoreError("permanent", "the server has stopped");
  }

  private dropCommitter(client: pg.PoolClient): void {
    if (this.committer !== client) return;
    this.committer = undefined;
    client.release(true);
  }

  private checkOut(): Promise<pg.PoolClient> {
    return this.pool.connect().catch((error: unknown) => Promise.reject(failureOf(error)));
  }

  /** A connection is closed after any failure, which also rolls back its transaction. */
  private async withClient<Result>(body: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
    const client = await this.checkOut();
    let hasFailed = true;
    try {
      const result = await body(client);
      hasFailed = false;
      return result;
    } finally {
      client.release(hasFailed);
    }
  }

  private async send<Row>(
    client: pg.ClientBase,
    text: string,
    values?: readonly unknown[],
    timeoutMs = this.timeoutMs,
  ): Promise<Row[]> {
    const config = { text, values: values as unknown[], query_timeout: timeoutMs };
    return (await client.query(config)).rows as Row[];
  }
}
