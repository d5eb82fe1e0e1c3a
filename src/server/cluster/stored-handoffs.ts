import type { Timer } from "../../core/time/scheduler.js";
import type { SqlTransaction } from "../../services/store/database/database.js";
import type { Store } from "../../services/store/store.js";
import { parseHandoffRecord, serializeHandoffRecord } from "./handoff-files.js";
import type { HandoffRecord, SharedBackup } from "./pending-handoffs.js";

/** The key of each document is the epoch of the room that has left the handoff. */
const HANDOFFS = "$handoffs";
const RETRY_SECONDS = 1;

const READ = "SELECT key, value FROM tidewire_documents WHERE collection = $1";
const REMOVE = "DELETE FROM tidewire_documents WHERE collection = $1 AND key = $2";
const WRITE = `INSERT INTO tidewire_documents (collection, key, expires_at, value) VALUES ($1, $2, $3, $4)
  ON CONFLICT (collection, key) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value`;

/** Undefined for a removal. */
type Change = { record: HandoffRecord; onWritten: () => void } | undefined;

interface Row {
  key: string;
  value: string;
}

function readRows(store: Store): Promise<Row[]> {
  return store.read((sql) => sql.query<Row>(READ, [HANDOFFS]));
}

async function apply(sql: SqlTransaction, changes: [epoch: number, Change][]): Promise<void> {
  for (const [epoch, change] of changes) {
    const record = change?.record;
    if (record === undefined) await sql.query(REMOVE, [HANDOFFS, `${epoch}`]);
    else {
      const expiresAt = record.expiresAt === undefined ? null : Math.ceil(record.expiresAt);
      await sql.query(WRITE, [HANDOFFS, `${epoch}`, expiresAt, serializeHandoffRecord(record)]);
    }
  }
}

/** Keeps handoffs in the game's store, if it has one, where they outlast both their process and Redis's data. */
export class StoredHandoffs implements SharedBackup {
  /** The newest change of each handoff that the store has yet to confirm, by epoch. */
  private readonly changes = new Map<number, Change>();
  private isWriting = false;
  private retry: Timer | undefined;
  private isClosed = false;

  private constructor(
    private readonly store: Store,
    /** What the store held as the process started. Those handoffs must reach Redis before the first claim of a room. */
    private readonly firstRows: Row[],
  ) {}

  static async open(store: Store): Promise<StoredHandoffs> {
    return new StoredHandoffs(store, store.exists() ? await readRows(store) : []);
  }

  isBusy(): boolean {
    return this.changes.size > 0;
  }

  /** Calls `deliver` with each handoff, as soon as the store can be read. */
  readAll(deliver: (record: HandoffRecord) => void): void {
    const { store } = this;
    if (this.isClosed || !store.exists()) return;
    for (const row of this.firstRows.splice(0)) this.parse(row, deliver);
    readRows(store).then(
      (rows) => rows.forEach((row) => this.parse(row, deliver)),
      (error: Error) => {
        this.warn(`Cannot read the handoffs in the store yet: ${error.message}`);
        if (!this.isClosed) store.scheduler.after(RETRY_SECONDS, () => this.readAll(deliver));
      },
    );
  }

  write(record: HandoffRecord, onWritten: () => void): void {
    this.change(record.room.epoch, { record, onWritten });
  }

  remove(epoch: number): void {
    this.change(epoch, undefined);
  }

  close(): void {
    this.isClosed = true;
    this.store.scheduler.cancel(this.retry);
  }

  private parse({ key, value }: Row, deliver: (record: HandoffRecord) => void): void {
    // This process has a newer word on a handoff that it is changing.
    if (this.isClosed || this.changes.has(Number(key))) return;
    const record = parseHandoffRecord(value);
    if (typeof record !== "string") return deliver(record);
    this.warn(`The store's handoff ${key} is none that this version can read, and is left alone: ${record}`);
  }

  private change(epoch: number, change: Change): void {
    if (!this.store.exists()) return;
    this.changes.set(epoch, change);
    if (this.isWriting) return;
    this.isWriting = true;
    this.store.scheduler.atEndOfTurn(() => void this.flush());
  }

  /** A stopping process moves all its rooms at once, so their handoffs share a transaction. */
  private async flush(): Promise<void> {
    while (this.isBusy() && !this.isClosed) {
      // Processes that change the same rows cannot deadlock if they do so in the same order.
      const batch = [...this.changes].sort(([first], [second]) => first - second);
      try {
        await this.store.write((sql) => apply(sql, batch));
      } catch (error) {
        this.warn(`Cannot keep handoffs in the store yet: ${(error as Error).message}`);
        if (!this.isClosed) this.retry = this.store.scheduler.after(RETRY_SECONDS, () => void this.flush());
        return;
      }
      for (const [epoch, change] of batch) {
        if (this.changes.get(epoch) === change) this.changes.delete(epoch);
        change?.onWritten();
      }
    }
    this.isWriting = false;
  }

  private warn(text: string): void {
    if (!this.isClosed) this.store.options.log("warn", text);
  }
}
