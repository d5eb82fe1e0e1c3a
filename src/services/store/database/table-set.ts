import { StoreError } from "../store-error.js";
import type { Database, Dialect, Sql, SqlTransaction } from "./database.js";

export interface Table {
  readonly name: string;
  /** The columns of its primary key. */
  readonly key: readonly string[];
  /** Its other columns. */
  readonly columns: readonly string[];
  /** The one of those that holds JSON, which may be large. */
  readonly json?: string;
}

/** The tables that one service owns in the store's database. `table-sets.ts` lists every set. */
export interface TableSet {
  readonly name: string;
  /**
   * The first makes version 1, and so on. One that has been released never changes. Older processes go on running
   * on the new tables during a rolling restart, so a migration only adds.
   */
  readonly migrations: readonly Record<Dialect, string>[];
  /** What an export holds. An import fills the tables in this order. */
  readonly tables: readonly Table[];
  readonly beforeImport?: (sql: SqlTransaction) => Promise<void>;
  readonly afterImport?: (sql: SqlTransaction) => Promise<void>;
  /** What the set holds about a player, as that player may see it: so without any secret. */
  readonly exportPlayer: (sql: Sql, uid: number) => Promise<object[]>;
  /** It may run again after a failure. */
  readonly erasePlayer: (database: Database, uid: number) => Promise<void>;
}

const HAS_VERSIONS: Record<Dialect, string> = {
  sqlite: "SELECT 1 FROM sqlite_schema WHERE name = 'tidewire_versions'",
  postgres: "SELECT 1 WHERE to_regclass('tidewire_versions') IS NOT NULL",
};

/** By the name of each set that the database has. */
export async function readVersions(sql: Sql): Promise<Map<string, number>> {
  const hasVersions = (await sql.query(HAS_VERSIONS[sql.dialect])).length > 0;
  const rows = hasVersions ? await sql.query("SELECT name, version FROM tidewire_versions") : [];
  return new Map(rows.map(({ name, version }) => [name as string, version as number]));
}

async function findOutdated(sql: Sql, sets: readonly TableSet[]): Promise<[TableSet, number][]> {
  const versions = await readVersions(sql);
  return sets.flatMap((set): [TableSet, number][] => {
    const version = versions.get(set.name) ?? 0;
    if (version <= set.migrations.length) return version === set.migrations.length ? [] : [[set, version]];
    throw new StoreError(
      "permanent",
      `a later tidewire has brought the tables of "${set.name}" to version ${version}, and this one knows only ` +
        `${set.migrations.length}. Upgrade tidewire`,
    );
  });
}

/** For a transaction of the mode `maintenance`. */
export async function applyMigrations(sql: SqlTransaction, sets: readonly TableSet[]): Promise<void> {
  await sql.script(
    "CREATE TABLE IF NOT EXISTS tidewire_versions (name text PRIMARY KEY, version integer NOT NULL)",
  );
  for (const [{ name, migrations }, version] of await findOutdated(sql, sets)) {
    for (const migration of migrations.slice(version)) await sql.script(migration[sql.dialect]);
    await sql.query(
      "INSERT INTO tidewire_versions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET version = excluded.version",
      [name, migrations.length],
    );
  }
}

/** Brings each set's tables up to date, all or none. Many processes may do so at once. */
export async function migrate(database: Database, sets: readonly TableSet[]): Promise<void> {
  if ((await findOutdated(database, sets)).length > 0)
    await database.transaction("maintenance", (sql) => applyMigrations(sql, sets));
}
