// What an operator does to a store, by a command or from the admin console. None of it needs the game's scripts or protocol.

import type { MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { didYouMean } from "../../core/nearest.js";
import { type DocumentRow, storedOf } from "./cache.js";
import type { CollectionEntry } from "./collection.js";
import type { Database, Sql } from "./database/database.js";
import type { TableSet } from "./database/table-set.js";
import { addressOf, checkName, type Key, SCORES, type Stored, textOfKey } from "./document.js";
import { readCatalog } from "./own-tables.js";
import type { Store } from "./store.js";
import { TABLE_SETS } from "./table-sets.js";
import { Format } from "./values/format.js";

/** Undefined if there is no such document. */
export async function readDocument(sql: Sql, collection: string, key: Key): Promise<Stored | undefined> {
  const rows = await sql.query<DocumentRow>(
    "SELECT * FROM tidewire_documents WHERE collection = $1 AND key = $2",
    [collection, textOfKey(key)],
  );
  if (rows.length > 0) return storedOf(rows[0]);
  const names = [...(await readCatalog(sql)).keys()].filter((name) => !name.startsWith(SCORES));
  if (names.includes(collection) || collection.startsWith("$")) return undefined;
  throw new InputError(
    `Nothing has been written to a collection named ${collection}${didYouMean(collection, names)}`,
  );
}

/** The path of the first key that is no field. A running game keeps such keys, but in an edit one is a slip. */
function findUnknownKey(type: MessageType, value: unknown, path: string): string | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, member] of Object.entries(value)) {
    const field = type.fields.find(({ name }) => name === key);
    if (field === undefined)
      return `${path} has no field ${key}${didYouMean(
        key,
        type.fields.map(({ name }) => name),
      )}`;
    const { message } = field.item ?? field;
    const members = field.item === undefined ? [member] : Object.values((member ?? {}) as object);
    for (const each of message === undefined ? [] : members) {
      const problem = findUnknownKey(message!, each, `${path}.${key}`);
      if (problem !== undefined) return problem;
    }
  }
  return undefined;
}

/**
 * Replaces a document that still has this version, and returns both. The value must fit the shape that the
 * document was written in.
 */
export async function editDocument(
  store: Store,
  { collection, key, version, value }: { collection: string; key: string; version: number; value: object },
): Promise<{ before: Stored; after: Stored }> {
  checkName(collection, "collection");
  const changed = new InputError(
    "The document has changed since it was read. Read it again, and repeat the edit.",
  );
  const stored = await store.read((sql) => readDocument(sql, collection, key));
  if (stored?.version !== version) throw changed;
  const { shapes } = JSON.parse((await store.read(readCatalog)).get(collection)!) as CollectionEntry;
  const format = new Format(shapes[stored.migration]!);
  const unknown = findUnknownKey(format.strictType, value, format.strictType.name);
  if (unknown !== undefined) throw new InputError(unknown);
  const { json } = format.toJson(format.fromJson(JSON.stringify(value)));
  const edited = { ...stored, version: store.nextVersion(), json };
  const changes = [{ address: addressOf(collection, key), expected: version, next: edited }];
  const database = await store.open();
  if ((await database.commit([{ changes, startedAt: 0, claimMs: 0 }])).length > 0) throw changed;
  return { before: stored, after: edited };
}

/** All that the store holds about a player, by the name of each set of tables. */
export function exportPlayer(
  database: Database,
  uid: number,
  sets: readonly TableSet[] = TABLE_SETS,
): Promise<Record<string, object[]>> {
  return database.transaction("snapshot", async (sql) => {
    const data: Record<string, object[]> = {};
    for (const set of sets) data[set.name] = await set.exportPlayer(sql, uid);
    return data;
  });
}

/** Later sets go first, so that the player cannot join again while the documents are being deleted. */
export async function erasePlayer(
  database: Database,
  uid: number,
  sets: readonly TableSet[] = TABLE_SETS,
): Promise<void> {
  for (const set of sets.toReversed()) await set.erasePlayer(database, uid);
}
