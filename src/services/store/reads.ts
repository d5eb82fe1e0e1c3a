// What scripts read outside a transaction. Each call asks the database, so it sees every acknowledged write.

import { InputError } from "../../core/js/input-error.js";
import { type DocumentRow, entryOf, storedOf } from "./cache.js";
import type { Collection } from "./collection.js";
import type { Sql } from "./database/database.js";
import { addressOf, checkCount, type Key, keyOfText, LIMITS, textOfKey } from "./document.js";
import type { Leaderboard, Period, PeriodOptions, Standing } from "./leaderboard.js";
import type { Store } from "./store.js";
import type { Encoded, Entry } from "./values/format.js";

export interface ListOptions {
  /** Only keys whose text starts with this. */
  prefix?: Key;
  /** Only keys after this one, in the order of their text's bytes. */
  after?: Key;
  /** By default 100. */
  most?: number;
}

/** Every key that starts with a prefix comes before the prefix followed by this. */
const AFTER_ALL_KEYS = "\u{10FFFF}".repeat(LIMITS.keyBytes / 4 + 1);

const PAGE =
  "FROM tidewire_documents WHERE collection = $1 AND key >= $2 AND key <> $3 AND key < $4 ORDER BY key LIMIT $5";

const LIST = `SELECT key, version, migration, integer_key, expires_at, sort_key,
  CASE WHEN (SELECT sum(size) FROM (SELECT octet_length(CAST(value AS text)) AS size ${PAGE}) sizes) <= ${LIMITS.jsonLength}
    THEN value END AS value ${PAGE}`;

/** The catalog is fetched after the documents, so it covers whatever code has written them. */
async function catalogEntryFor(
  store: Store,
  collection: Collection,
  entries: Entry[],
): Promise<string | undefined> {
  const { catalog, cache } = store;
  const isRegistered = catalog.isRegistered(collection);
  const isNeeded = (entry: Entry): boolean =>
    isRegistered ? collection.isOutdated(entry) : entry.stored.version !== 0;
  if (!entries.some(isNeeded)) return undefined;
  const { json } = (await cache.fetch([collection.catalogAddress])).get(collection.catalogAddress.id)!.stored;
  if (!isRegistered && collection.amend(json) === json) catalog.register(collection, json);
  return json;
}

// Each of these checks its arguments at once, and returns the function that does the reading.

export function getDocument(store: Store, collection: Collection, key: Key): () => Promise<Encoded> {
  const address = addressOf(collection.name, textOfKey(key));
  return () =>
    store.read(async () => {
      const entry = (await store.cache.fetch([address])).get(address.id)!;
      return collection.read(address.key, entry, await catalogEntryFor(store, collection, [entry]));
    });
}

export function listDocuments(
  store: Store,
  collection: Collection,
  { prefix = "", after, most = 100 }: ListOptions = {},
): () => Promise<(Encoded & { key: Key })[]> {
  checkCount(most, "Most", 1);
  const start = prefix === "" ? "" : textOfKey(prefix, "Prefix");
  const excluded = after === undefined ? "" : textOfKey(after, "After");
  // With one lower bound, each database starts its scan there.
  const least = Buffer.compare(Buffer.from(start), Buffer.from(excluded)) > 0 ? start : excluded;
  const parameters = [collection.name, least, excluded, start + AFTER_ALL_KEYS, most];
  return () =>
    store.read(async (sql) => {
      const rows = await sql.query<DocumentRow & { key: string }>(LIST, parameters);
      if (rows.at(0)?.value === null)
        throw new InputError(
          `these documents take more than ${LIMITS.jsonLength} bytes of JSON, so lower Most`,
        );
      const entries = rows.map((row) => entryOf(storedOf(row)));
      const catalogEntry = await catalogEntryFor(store, collection, entries);
      return rows.map(({ key, integer_key }, index) => ({
        key: keyOfText(key, integer_key === 1),
        ...collection.read(key, entries[index], catalogEntry),
      }));
    });
}

/** An expired period is deleted bit by bit, and what is left of it would give wrong ranks. */
function readPeriod(
  store: Store,
  { expiresAt = Infinity }: Period,
  read: (sql: Sql) => Promise<Standing[]>,
): Promise<Standing[]> {
  return store.read(async (sql) => (expiresAt <= store.now() ? [] : read(sql)));
}

export function readTop(
  store: Store,
  board: Leaderboard,
  count: number,
  options?: PeriodOptions,
): () => Promise<Standing[]> {
  checkCount(count, "the count", 1);
  const period = board.choosePeriod(store.now(), options);
  return () => readPeriod(store, period, (sql) => board.top(sql, period, count));
}

export function readAround(
  store: Store,
  board: Leaderboard,
  key: Key,
  count: number,
  options?: PeriodOptions,
): () => Promise<Standing[]> {
  checkCount(count, "the count", 0, LIMITS.items / 2);
  const [text, period] = [textOfKey(key), board.choosePeriod(store.now(), options)];
  return () => readPeriod(store, period, (sql) => board.around(sql, period, text, count));
}
