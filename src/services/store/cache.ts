import type { Scheduler } from "../../core/time/scheduler.js";
import type { Database, Dialect } from "./database/database.js";
import { type Address, MISSING, type Stored } from "./document.js";
import type { Entry } from "./values/format.js";

/** The cache holds up to twice this. */
const GENERATION_BYTES = 32 * 2 ** 20;
const BYTES_OF_ENTRY = 400;

/** Each item of the list is a collection, a key, and the version whose value is not needed. */
const WANTED: Record<Dialect, string> = {
  sqlite: "SELECT key AS at, value AS item FROM json_each($1)",
  postgres: "SELECT at - 1 AS at, item FROM jsonb_array_elements($1) WITH ORDINALITY AS list (item, at)",
};

function readStatement(dialect: Dialect): string {
  return `SELECT at, version, migration, integer_key, expires_at, sort_key,
      CASE WHEN version <> CAST(item ->> 2 AS bigint) THEN value END AS value
    FROM (${WANTED[dialect]}) wanted CROSS JOIN tidewire_documents
    WHERE collection = item ->> 0 AND key = item ->> 1`;
}

export interface DocumentRow {
  version: number;
  migration: number;
  integer_key: number;
  expires_at: number | null;
  sort_key: string | null;
  value: string | null;
}

export function storedOf(row: DocumentRow): Stored {
  return {
    version: row.version,
    json: row.value ?? undefined,
    migration: row.migration,
    isIntegerKey: row.integer_key === 1,
    expiresAt: row.expires_at ?? undefined,
    sortKey: row.sort_key ?? undefined,
  };
}

export function entryOf(stored: Stored, isPending = false): Entry {
  return { stored, isPending, format: undefined, bytes: undefined };
}

interface Read {
  readonly addresses: Map<string, Address>;
  readonly result: Promise<Map<string, Entry>>;
}

/**
 * The newest version that this process knows of each recent document, its own unconfirmed writes included.
 * Nothing relies on it: every commit checks the versions that it has read, so a stale entry only costs a conflict.
 */
export class Cache {
  private young = new Map<string, Entry>();
  private old = new Map<string, Entry>();
  private youngBytes = 0;
  /** The read that has yet to be sent. One is under way at a time, so many rooms' reads share a statement. */
  private nextRead: Read | undefined;
  private lastRead: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly use: <Result>(body: (database: Database) => Promise<Result>) => Promise<Result>,
  ) {}

  get(id: string): Entry | undefined {
    let entry = this.young.get(id);
    if (entry === undefined && (entry = this.old.get(id)) !== undefined) this.set(id, entry);
    return entry;
  }

  set(id: string, entry: Entry): void {
    this.young.set(id, entry);
    this.youngBytes += BYTES_OF_ENTRY + 2 * (entry.stored.json?.length ?? 0);
    if (this.youngBytes < GENERATION_BYTES) return;
    [this.old, this.young, this.youngBytes] = [this.young, new Map<string, Entry>(), 0];
  }

  /** As `set`, for a new version of a document that has just been read. */
  replace(id: string, entry: Entry): void {
    const former = this.young.get(id);
    if (former !== undefined) this.youngBytes -= BYTES_OF_ENTRY + 2 * (former.stored.json?.length ?? 0);
    this.set(id, entry);
  }

  delete(id: string): void {
    this.young.delete(id);
    this.old.delete(id);
  }

  /** Resolves with what the database holds at some moment after this call, by id. It may have other documents too. */
  fetch(addresses: Iterable<Address>): Promise<Map<string, Entry>> {
    const read = (this.nextRead ??= this.planRead());
    for (const address of addresses) read.addresses.set(address.id, address);
    return read.result;
  }

  private planRead(): Read {
    const addresses = new Map<string, Address>();
    const endOfTurn = new Promise<void>((resolve) => this.scheduler.atEndOfTurn(resolve));
    const result = Promise.all([this.lastRead, endOfTurn]).then(() => {
      this.nextRead = undefined;
      return this.use((database) => this.read(database, [...addresses.values()]));
    });
    this.lastRead = result.catch(() => undefined);
    return { addresses, result };
  }

  private async read(database: Database, addresses: Address[]): Promise<Map<string, Entry>> {
    const before = addresses.map(({ id }) => this.get(id));
    const confirmed = before.map((entry) => (entry?.isPending === false ? entry : undefined));
    const wanted = addresses.map(({ collection, key }, at) => [
      collection,
      key,
      confirmed[at]?.stored.version ?? 0,
    ]);
    const rows = await database.query<DocumentRow & { at: number }>(readStatement(database.dialect), [
      JSON.stringify(wanted),
    ]);
    const rowAt = new Map(rows.map((row) => [row.at, row]));
    const entries = new Map<string, Entry>();
    for (const [at, { id }] of addresses.entries()) {
      const row = rowAt.get(at);
      const entry =
        row?.value === null ? confirmed[at]! : entryOf(row === undefined ? MISSING : storedOf(row));
      entries.set(id, entry);
      // A write of this process's own is newer than the answer.
      if (this.get(id) === confirmed[at]) this.replace(id, entry);
    }
    return entries;
  }
}
