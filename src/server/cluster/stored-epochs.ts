import type { Store } from "../../services/store/store.js";

const COLLECTIONS = { room: "$roomEpochs", player: "$playerEpochs" };
/** A process that has stalled for longer has long been replaced. */
const KEPT_MS = 24 * 60 * 60 * 1000;
/** A later owner cannot have loaded, played and saved in less time. */
const GATHER_SECONDS = 0.05;
const RETRY_SECONDS = 1;
const ROWS_PER_STATEMENT = 500;

/** A room by its name, or a player by its UID. */
export interface Owned {
  type: keyof typeof COLLECTIONS;
  key: string;
  epoch: number;
}

function chunksOf<Item>(items: Item[]): Item[][] {
  const count = Math.ceil(items.length / ROWS_PER_STATEMENT);
  return Array.from({ length: count }, (_, index) =>
    items.slice(index * ROWS_PER_STATEMENT, (index + 1) * ROWS_PER_STATEMENT),
  );
}

/** `($1, $2), ($3, $4)`. */
function placeholders(rows: unknown[][]): string {
  let last = 0;
  return rows.map((row) => `(${row.map(() => `$${++last}`).join(", ")})`).join(", ");
}

const epochIn = (table: string): string => `CAST(CAST(${table}.value AS text) AS bigint)`;

/**
 * Keeps the latest epoch of each room and player in the game's store, if it has one. Redis keeps them too, but if it
 * loses its data while a process is stalled, only the store can tell that process that its saves are out of date.
 */
export class StoredEpochs {
  private readonly unwritten = new Map<string, Owned>();
  private isWriting = false;
  private isClosed = false;

  constructor(private readonly store: Store) {}

  note(owned: Owned): void {
    if (!this.store.exists()) return;
    this.unwritten.set(`${owned.type} ${owned.key}`, owned);
    if (!this.isWriting) this.writeAfter(GATHER_SECONDS);
  }

  /** Calls `onFound` with those that have had a later owner. While the store cannot be read, nothing may be saved, so it waits. */
  findSuperseded(owned: Owned[], onFound: (superseded: Owned[]) => void): void {
    if (owned.length === 0 || !this.store.exists()) return onFound([]);
    this.store
      .read(async (sql) => {
        const latest = new Map<string, number>();
        for (const rows of chunksOf(owned.map(({ type, key }) => [COLLECTIONS[type], key]))) {
          const select = `SELECT collection, key, value FROM tidewire_documents WHERE (collection, key) IN (VALUES ${placeholders(rows)})`;
          for (const row of await sql.query<Record<string, string>>(select, rows.flat()))
            latest.set(`${row.collection} ${row.key}`, Number(row.value));
        }
        return owned.filter(
          ({ type, key, epoch }) => (latest.get(`${COLLECTIONS[type]} ${key}`) ?? 0) > epoch,
        );
      })
      .then(onFound, (error: Error) =>
        this.warn(`Cannot ask the store about later owners yet: ${error.message}`),
      );
  }

  close(): void {
    this.isClosed = true;
  }

  private writeAfter(seconds: number): void {
    this.isWriting = true;
    this.store.scheduler.after(seconds, () => void this.write());
  }

  private async write(): Promise<void> {
    if (this.isClosed) return;
    // Processes that change the same rows cannot deadlock if they do so in the same order.
    const batch = [...this.unwritten].sort(([first], [second]) => (first < second ? -1 : 1));
    const expiresAt = Math.ceil(this.store.now() + KEPT_MS);
    try {
      await this.store.write(async (sql) => {
        for (const rows of chunksOf(
          batch.map(([, { type, key, epoch }]) => [COLLECTIONS[type], key, expiresAt, `${epoch}`]),
        ))
          await sql.query(
            `INSERT INTO tidewire_documents (collection, key, expires_at, value) VALUES ${placeholders(rows)}
              ON CONFLICT (collection, key) DO UPDATE SET expires_at = excluded.expires_at, value = excluded.value
              WHERE ${epochIn("tidewire_documents")} < ${epochIn("excluded")}`,
            rows.flat(),
          );
      });
    } catch (error) {
      this.warn(`Cannot keep epochs in the store yet: ${(error as Error).message}`);
      return this.writeAfter(RETRY_SECONDS);
    }
    for (const [name, owned] of batch) if (this.unwritten.get(name) === owned) this.unwritten.delete(name);
    this.isWriting = false;
    if (this.unwritten.size > 0) this.writeAfter(GATHER_SECONDS);
  }

  private warn(text: string): void {
    if (!this.isClosed) this.store.options.log("warn", text);
  }
}
