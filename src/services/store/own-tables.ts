import type { CollectionEntry } from "./collection.js";
import type { Database, Sql } from "./database/database.js";
import { rebalance } from "./database/ranges.js";
import type { TableSet } from "./database/table-set.js";
import { VERSION_1 } from "./database/version-1.js";
import { addressOf, CATALOG, MISSING, SCORES } from "./document.js";
import { StoreError } from "./store-error.js";

const MOST_DELETED = 500;
const MOST_TRIES = 50;

interface Found {
  collection: string;
  key: string;
  version: number;
}

/** Deletes each document that has not changed since it was found, and returns how many have. */
async function deleteFound(database: Database, found: Found[]): Promise<number> {
  const groups = found.map(({ collection, key, version }) => ({
    changes: [{ address: addressOf(collection, key), expected: version, next: MISSING }],
    // No transaction is older, so no claim holds these up.
    startedAt: 0,
    claimMs: 0,
  }));
  return groups.length === 0 ? 0 : (await database.commit(groups)).length;
}

/** Deletes some of what has expired, and returns whether there may be more. `now` is the calendar's time. */
export async function deleteExpired(database: Database, now: number): Promise<boolean> {
  const found = await database.query<Found>(
    `SELECT collection, key, version FROM tidewire_documents WHERE expires_at <= $1 LIMIT ${MOST_DELETED}`,
    [now],
  );
  if (found.length > 0) return (await deleteFound(database, found)) < found.length;
  const yesterday = Date.now() - 86_400_000;
  await database.transaction("write", async (sql) => {
    await sql.query("DELETE FROM tidewire_claims WHERE expires_at < $1", [yesterday]);
    if (sql.dialect === "postgres")
      await sql.query("DELETE FROM tidewire_writers WHERE written_at < $1", [yesterday]);
  });
  return false;
}

export async function readCatalog(sql: Sql): Promise<Map<string, string>> {
  const rows = await sql.query<{ key: string; value: string }>(
    "SELECT key, value FROM tidewire_documents WHERE collection = $1 ORDER BY key",
    [CATALOG],
  );
  return new Map(rows.map(({ key, value }) => [key, value]));
}

/** A player's documents and scores have the UID as their key, or the UID and a `/` at its start. */
export async function findPlayer(sql: Sql, uid: number): Promise<(Found & { value: string })[]> {
  const owners = [...(await readCatalog(sql))].filter(
    ([, json]) => !(JSON.parse(json) as CollectionEntry).isShared,
  );
  const periods = await sql.query<{ collection: string }>(
    "SELECT DISTINCT collection FROM tidewire_ranges ORDER BY collection",
  );
  const names = [
    ...owners.map(([name]) => name).filter((name) => !name.startsWith(SCORES)),
    ...periods.map((row) => row.collection),
  ];
  const found: (Found & { value: string })[] = [];
  for (const name of names) {
    // "0" is the character after "/".
    const rows = await sql.query<Found & { value: string }>(
      `SELECT collection, key, version, value FROM tidewire_documents
      WHERE collection = $1 AND key >= $2 AND key < $2 || '0' AND (key = $2 OR key >= $2 || '/') ORDER BY key`,
      [name, `${uid}`],
    );
    for (const row of rows) found.push(row);
  }
  return found;
}

export const store: TableSet = {
  name: "store",
  migrations: [VERSION_1],
  tables: [
    {
      name: "tidewire_documents",
      key: ["collection", "key"],
      columns: ["version", "migration", "integer_key", "expires_at", "sort_key", "value"],
      json: "value",
    },
  ],

  // PostgreSQL would keep a version of a range's row for each score that one transaction adds to it.
  async beforeImport(sql) {
    if (sql.dialect === "postgres") await sql.script("ALTER TABLE tidewire_documents DISABLE TRIGGER USER");
  },

  async afterImport(sql) {
    if (sql.dialect === "postgres")
      await sql.script("ALTER TABLE tidewire_documents ENABLE TRIGGER USER; ANALYZE tidewire_documents");
    await sql.script(`DELETE FROM tidewire_ranges; INSERT INTO tidewire_ranges
      SELECT collection, '', count(*) FROM tidewire_documents WHERE sort_key IS NOT NULL GROUP BY collection`);
    for (const { collection } of await sql.query("SELECT collection FROM tidewire_ranges"))
      for (const statement of rebalance("$1")) await sql.query(statement, [collection]);
  },

  async exportPlayer(sql, uid) {
    const found = await findPlayer(sql, uid);
    return found.map(({ collection, key, value }) => ({
      collection,
      key,
      value: JSON.parse(value) as unknown,
    }));
  },

  async erasePlayer(database, uid) {
    for (let failures = 0; failures < MOST_TRIES;) {
      const found = await findPlayer(database, uid);
      if (found.length === 0) return;
      if ((await deleteFound(database, found.slice(0, MOST_DELETED))) > 0) failures++;
    }
    throw new StoreError("permanent", "the player's documents are locked, or keep changing");
  },
};
