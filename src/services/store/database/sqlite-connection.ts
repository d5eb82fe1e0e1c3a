import { statSync } from "node:fs";
import { createRequire } from "node:module";
import type Libsql from "libsql";
import { SCORES } from "../document.js";
import type { FailureKind } from "../store-error.js";
import type { Change, Group, SqlValue } from "./database.js";
import { findUnbalanced, rebalance } from "./ranges.js";
import { onClaimConflict } from "./version-1.js";

/** A longer wait for another process's lock would hold up this process's reads. The caller tries again instead. */
const BUSY_TIMEOUT_MS = 8;
const CHECKPOINT_BYTES = 4 * 2 ** 20;
const MOST_STATEMENTS = 200;

/** SQLite's primary result codes. */
const BUSY_CODES = new Set([5, 6, 15]);
const IOERR = 10;

/** Each item of the list is a change's group, collection, key, expected version, and the group's start. */
const FIND_FAILED = `
  SELECT DISTINCT c.value ->> 0 AS grp FROM json_each($1) c
  WHERE c.value ->> 3 <> coalesce(
      (SELECT version FROM tidewire_documents WHERE collection = c.value ->> 1 AND key = c.value ->> 2), 0)
    OR EXISTS (SELECT 1 FROM tidewire_claims WHERE collection = c.value ->> 1 AND key = c.value ->> 2
      AND writer <> $2 AND (started_at, writer) < (c.value ->> 4, $2) AND expires_at > $3)`;

const WRITE = `
  INSERT INTO tidewire_documents (collection, key, version, migration, integer_key, expires_at, sort_key, value)
  VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (collection, key) DO UPDATE
  SET version = $3, migration = $4, integer_key = $5, expires_at = $6, sort_key = $7, value = $8`;

const DELETE = "DELETE FROM tidewire_documents WHERE collection = $1 AND key = $2";
const CLAIM = `INSERT INTO tidewire_claims VALUES ($1, $2, $3, $4, $5) ${onClaimConflict("$6")}`;
const RELEASE = `DELETE FROM tidewire_claims
  WHERE writer = $3 AND (started_at = $4 OR (collection = $1 AND key = $2 AND started_at > $4))`;

export type Request =
  | { method: "query"; sql: string; parameters: readonly SqlValue[] }
  | { method: "script"; sql: string }
  | { method: "end"; commits: boolean }
  | { method: "commit"; writer: string; groups: Group[] }
  | { method: "close" };

export type Answer = { result: unknown; failure?: undefined } | { failure: FailureKind; message: string };

function openFile(path: string): Libsql.Database {
  const Driver = createRequire(import.meta.url)("libsql") as typeof Libsql;
  const database = new Driver(path);
  try {
    // On macOS only `fullfsync` reaches the disk.
    database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
      PRAGMA fullfsync = ON; PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = ${CHECKPOINT_BYTES};
      PRAGMA secure_delete = ON`);
  } catch (error) {
    database.close();
    throw error;
  }
  return database;
}

/** One connection to an SQLite file, or to `:memory:`. Its calls block, so a file's connection has its own thread. */
export class SqliteConnection {
  private opened: Libsql.Database | undefined;
  private checkpointer: Libsql.Database | undefined;
  private readonly statements = new Map<string, Libsql.Statement>();
  private isCommitting = false;

  constructor(private readonly path: string) {}

  answer(request: Request): Answer {
    try {
      return { result: this.perform(request) };
    } catch (error) {
      const { message, rawCode = 0 } = error as Error & { rawCode?: number };
      const code = rawCode & 0xff;
      // If the disk fails during a commit, the commit may still be found in the log after a restart.
      const isUnknown = this.isCommitting && code === IOERR;
      const failure = isUnknown ? "unknown" : BUSY_CODES.has(code) ? "transient" : "permanent";
      // A statement that has failed keeps its error until it is prepared again.
      this.statements.clear();
      return { failure, message: `SQLite: ${message}` };
    } finally {
      this.isCommitting = false;
    }
  }

  /** Copies the write-ahead log into the database, if it has grown. Call this between transactions. */
  checkpointIfDue(): void {
    const size = statSync(`${this.path}-wal`, { throwIfNoEntry: false })?.size ?? 0;
    if (size > CHECKPOINT_BYTES) this.checkpoint();
  }

  private get database(): Libsql.Database {
    return (this.opened ??= openFile(this.path));
  }

  private perform(request: Request): unknown {
    // prettier-ignore
    switch (request.method) {
      case "query": return this.prepare(request.sql).all(request.parameters);
      case "script": return void this.database.exec(request.sql);
      case "end": return this.end(request.commits);
      case "commit": return this.commit(request.writer, request.groups);
      case "close": return this.close();
    }
  }

  private prepare(sql: string): Libsql.Statement {
    let statement = this.statements.get(sql);
    if (statement === undefined) {
      if (this.statements.size >= MOST_STATEMENTS) this.statements.clear();
      statement = this.database.prepare(sql.replaceAll(/\$(?=\d)/g, "?"));
      this.statements.set(sql, statement);
    }
    return statement;
  }

  private end(commits: boolean): void {
    const { database } = this;
    try {
      this.isCommitting = commits;
      if (commits) database.exec("COMMIT");
    } finally {
      if (database.inTransaction) database.exec("ROLLBACK");
    }
  }

  private commit(writer: string, groups: Group[]): number[] {
    this.database.exec("BEGIN IMMEDIATE");
    let failed: number[] | undefined;
    try {
      failed = this.apply(writer, groups);
    } finally {
      this.end(failed !== undefined);
    }
    return failed;
  }

  private apply(writer: string, groups: Group[]): number[] {
    const now = Date.now();
    const checks = groups.flatMap(({ changes, startedAt }, index) =>
      changes.map(({ address, expected }) => [index, address.collection, address.key, expected, startedAt]),
    );
    const rows = this.prepare(FIND_FAILED).all([JSON.stringify(checks), writer, now]) as { grp: number }[];
    const failed = new Set(rows.map(({ grp }) => grp));
    const boards = new Set<string>();
    for (const [index, { changes, startedAt, claimMs }] of groups.entries()) {
      for (const change of changes) {
        const { collection, key } = change.address;
        if (claimMs > 0) {
          const claim = [collection, key, writer, startedAt];
          if (failed.has(index)) this.prepare(CLAIM).run([...claim, now + claimMs, now]);
          else this.prepare(RELEASE).run(claim);
        }
        if (failed.has(index) || change.next === undefined) continue;
        this.write(change);
        if (collection.startsWith(SCORES)) boards.add(collection);
      }
    }
    for (const board of boards) {
      if (this.prepare(findUnbalanced("$1")).all([board]).length === 0) continue;
      for (const sql of rebalance("$1")) this.prepare(sql).run([board]);
    }
    return [...failed];
  }

  private write({ address: { collection, key }, next }: Change): void {
    const { version, migration, isIntegerKey, expiresAt = null, sortKey = null, json } = next!;
    if (json === undefined) this.prepare(DELETE).run([collection, key]);
    else
      this.prepare(WRITE).run([
        collection,
        key,
        version,
        migration,
        Number(isIntegerKey),
        expiresAt,
        sortKey,
        json,
      ]);
  }

  /**
   * The driver's SQLite is older than 3.51.3, and can lose commits if a checkpoint runs while another process starts
   * the log afresh (sqlite.org/wal.html, "The WAL-Reset Bug"). So automatic checkpoints are off, and a second
   * connection makes each one while this connection holds the write lock.
   */
  private checkpoint(): void {
    try {
      this.database.exec("BEGIN IMMEDIATE");
      try {
        (this.checkpointer ??= openFile(this.path)).exec("PRAGMA wal_checkpoint(PASSIVE)");
      } finally {
        this.end(false);
      }
    } catch {
      // The log still has every commit, and the next commit tries again.
    }
  }

  private close(): void {
    if (this.opened === undefined) return;
    if (this.path !== ":memory:") this.checkpoint();
    this.statements.clear();
    this.checkpointer?.close();
    this.opened.close();
  }
}
