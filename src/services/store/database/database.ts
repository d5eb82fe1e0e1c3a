import type { Address, Stored } from "../document.js";

export type Dialect = "sqlite" | "postgres";

/** A column holds text or a number. Both databases give an integer as a number, so it must stay below 2^53. */
export type SqlValue = string | number | null;

export type Row = Record<string, SqlValue>;

/** Every method rejects with a `StoreError`. */
export interface Sql {
  readonly dialect: Dialect;
  /** Runs one statement, whose parameters are written `$1`, `$2` in both dialects. */
  query<Result = Row>(sql: string, parameters?: readonly SqlValue[]): Promise<Result[]>;
}

export interface SqlTransaction extends Sql {
  /** Runs several statements, without parameters. */
  script(sql: string): Promise<void>;
}

/**
 * write: in PostgreSQL it is READ COMMITTED, so rely on unique keys and on conditions in the statement that writes.
 * snapshot: it only reads, sees one moment, and may take any time.
 * maintenance: it writes, may take any time, and only one such transaction runs at a time.
 */
export type TransactionMode = "write" | "snapshot" | "maintenance";

export interface Change {
  readonly address: Address;
  /** The version that the document must have. */
  readonly expected: number;
  /** Undefined if the document is only checked. */
  next: Stored | undefined;
}

/**
 * Changes that are made together or not at all.
 *
 * A group that keeps failing claims its documents for `claimMs`, and other processes' younger groups then fail
 * instead. So the oldest always gets through. Of two that began in the same millisecond, their processes' ids decide.
 * A group that succeeds gives up all its claims, also those on documents that its last run has not needed.
 * A claim only decides who goes first: versions alone keep the data right.
 */
export interface Group {
  readonly changes: Change[];
  /** When its oldest transaction began, in Unix milliseconds. */
  readonly startedAt: number;
  readonly claimMs: number;
}

/** Its own `query` is for statements that only read, so every failure of one is safe to retry. */
export interface Database extends Sql {
  transaction<Result>(mode: TransactionMode, body: (sql: SqlTransaction) => Promise<Result>): Promise<Result>;
  /** Resolves when `commit` has a connection. A batch that waits for this has surely not been saved. */
  connect(): Promise<void>;
  /**
   * Makes each group's changes if all its documents have the expected versions, and resolves with the indices of
   * the other groups. The changes are on disk by then. No two groups have a document in common.
   */
  commit(groups: Group[]): Promise<number[]>;
  close(): Promise<void>;
}

/** Runs asynchronous tasks one after another. */
export class Mutex {
  private last: Promise<unknown> = Promise.resolve();

  run<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.last.then(task);
    this.last = result.catch(() => undefined);
    return result;
  }
}
