// What an operator does to a store from outside the game. None of it needs the game's scripts or protocol.

import { InputError } from "../../core/js/input-error.js";
import { didYouMean } from "../../core/nearest.js";
import { type DocumentRow, storedOf } from "./cache.js";
import type { Database, Sql } from "./database/database.js";
import type { TableSet } from "./database/table-set.js";
import { type Key, SCORES, type Stored, textOfKey } from "./document.js";
import { readCatalog } from "./own-tables.js";
import { TABLE_SETS } from "./table-sets.js";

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
