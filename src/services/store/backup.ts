// An export is JSON Lines: a header with the version of each set of tables, a line for each row, and the rows' count.

import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import type { Database, Row, Sql, SqlTransaction, SqlValue } from "./database/database.js";
import { applyMigrations, readVersions, type Table, type TableSet } from "./database/table-set.js";
import { StoreError } from "./store-error.js";

const FORMAT = "tidewire store";
const NO_EXPORT = "this is not what `tidewire store export` writes for a whole store";
const PAGE = { rows: 1000, bytes: 16 * 2 ** 20 };
const ROWS_IN_AN_INSERT = 200;

const headerSchema = z.object({
  format: z.literal(FORMAT),
  version: z.int(),
  sets: z.record(z.string(), z.int().min(0)),
});

const placeholders = (count: number, before = 0): string =>
  `(${Array.from({ length: count }, (_, index) => `$${before + index + 1}`).join(", ")})`;

/** Pages of a table in the order of its key. The sizes are read first, so that no page has too many large rows. */
async function* readPages(sql: Sql, { name, key, columns, json }: Table): AsyncGenerator<Row[]> {
  let last: SqlValue[] = [];
  function select<Result>(what: string, count: number): Promise<Result[]> {
    const after = last.length === 0 ? "" : `WHERE (${key.join(", ")}) > ${placeholders(key.length)}`;
    return sql.query(
      `SELECT ${what} FROM ${name} ${after} ORDER BY ${key.join(", ")} LIMIT $${last.length + 1}`,
      [...last, count],
    );
  }
  const size = `${json === undefined ? 0 : `octet_length(CAST(${json} AS text))`} AS size`;
  for (let sizes; (sizes = await select<{ size: number }>(size, PAGE.rows)).length > 0;) {
    for (let next = 0; next < sizes.length;) {
      const first = next;
      for (let bytes = 0; next < sizes.length && bytes < PAGE.bytes; next++) bytes += sizes[next].size;
      const rows = await select<Row>([...key, ...columns].join(", "), next - first);
      last = key.map((column) => rows.at(-1)![column]);
      yield rows;
    }
  }
}

function lineOf({ name, json }: Table, row: Row): string {
  if (json === undefined) return `${JSON.stringify({ table: name, row })}\n`;
  try {
    return `${JSON.stringify({ table: name, row: { ...row, [json]: JSON.parse(row[json] as string) as unknown } })}\n`;
  } catch {
    throw new InputError(`A row of ${name} is no JSON. Mend it first: ${JSON.stringify(row).slice(0, 200)}`);
  }
}

/** Writes the database as it is at one moment, while servers go on using it. Returns the number of rows. */
export function exportStore(
  database: Database,
  sets: readonly TableSet[],
  write: (text: string) => Promise<void>,
): Promise<number> {
  return database.transaction("snapshot", async (sql) => {
    const versions = await readVersions(sql);
    const unknown = [...versions.keys()].find((name) => !sets.some((set) => set.name === name));
    if (unknown !== undefined)
      throw new InputError(
        `A later tidewire has added the tables of "${unknown}". Export with that version.`,
      );
    await write(`${JSON.stringify({ format: FORMAT, version: 1, sets: Object.fromEntries(versions) })}\n`);
    let count = 0;
    for (const table of sets.flatMap(({ tables }) => tables)) {
      for await (const rows of readPages(sql, table)) {
        await write(rows.map((row) => lineOf(table, row)).join(""));
        count += rows.length;
      }
    }
    await write(`${JSON.stringify({ rows: count })}\n`);
    return count;
  });
}

/** Inserts rows several at a time. */
class Inserter {
  count = 0;
  private head = "";
  private rows: SqlValue[][] = [];
  private bytes = 0;

  constructor(
    private readonly sql: Sql,
    private readonly tables: Table[],
  ) {}

  async add(name: unknown, row: unknown): Promise<void> {
    const table = this.tables.find((each) => each.name === name);
    if (table === undefined || typeof row !== "object" || row === null)
      throw new InputError("this is no row of a known table");
    const values = Object.entries(row).map(([column, value]: [string, unknown]): SqlValue => {
      if (!table.key.includes(column) && !table.columns.includes(column))
        throw new InputError(`${table.name} has no column ${column}`);
      if (column === table.json) return JSON.stringify(value);
      if (value === null || typeof value === "string" || typeof value === "number") return value;
      throw new InputError(`${column} must be text, a number or null`);
    });
    const head = `INSERT INTO ${table.name} (${Object.keys(row).join(", ")}) VALUES `;
    if (head !== this.head || this.rows.length >= ROWS_IN_AN_INSERT || this.bytes >= PAGE.bytes)
      await this.flush();
    this.head = head;
    this.rows.push(values);
    for (const value of values) this.bytes += typeof value === "string" ? value.length : 0;
    this.count++;
  }

  async flush(): Promise<void> {
    const rows = this.rows.splice(0);
    const lists = rows.map(({ length }, index) => placeholders(length, index * length));
    this.bytes = 0;
    if (rows.length > 0) await this.sql.query(this.head + lists.join(", "), rows.flat());
  }
}

/** Makes the tables as they were when the export was written, so that later migrations apply to its rows. */
async function prepareTables(
  sql: SqlTransaction,
  sets: readonly TableSet[],
  firstLine: unknown,
): Promise<TableSet[]> {
  const { data: header } = headerSchema.safeParse(firstLine);
  if (header === undefined) throw new InputError(NO_EXPORT);
  const known = (name: string): number => sets.find((set) => set.name === name)?.migrations.length ?? -1;
  if (header.version !== 1 || Object.entries(header.sets).some(([name, version]) => version > known(name)))
    throw new InputError("a later tidewire has written this export. Upgrade tidewire");
  const present = await readVersions(sql);
  const exported = sets.filter(({ name }) => (header.sets[name] ?? 0) > 0);
  if (exported.some(({ name }) => (present.get(name) ?? 0) > header.sets[name]))
    throw new InputError("the export is older than the store's tables. Import it into a new database");
  await applyMigrations(
    sql,
    exported.map((set) => ({ ...set, migrations: set.migrations.slice(0, header.sets[set.name]) })),
  );
  for (const { name } of sets.filter((set) => present.has(set.name)).flatMap(({ tables }) => tables)) {
    if ((await sql.query(`SELECT 1 FROM ${name} LIMIT 1`)).length > 0)
      throw new InputError(
        "the store is not empty, and an import replaces nothing. Name a new one with --store",
      );
  }
  for (const set of exported) await set.beforeImport?.(sql);
  return exported;
}

/** Fills an empty store from an export, wholly or not at all. Returns the number of rows. */
export function importStore(
  database: Database,
  sets: readonly TableSet[],
  name: string,
  lines: AsyncIterable<Buffer | string>,
): Promise<number> {
  return database.transaction("maintenance", async (sql) => {
    const inserter = new Inserter(
      sql,
      sets.flatMap(({ tables }) => tables),
    );
    let exported: TableSet[] | undefined;
    let [number, total]: [number, unknown] = [0, undefined];
    try {
      for await (const line of lines) {
        number++;
        if (typeof line !== "string" && !isUtf8(line))
          throw new InputError("this line is not UTF-8. Save the file as UTF-8");
        // This also removes a byte order mark.
        const text = line.toString().trim();
        if (text === "") continue;
        const item = (JSON.parse(text) ?? {}) as { table?: unknown; row?: unknown; rows?: unknown };
        if (exported === undefined) exported = await prepareTables(sql, sets, item);
        else if (total !== undefined) throw new InputError("the export has ended before this line");
        else if (item.rows !== undefined) total = item.rows;
        else await inserter.add(item.table, item.row);
      }
      await inserter.flush();
    } catch (error) {
      if (error instanceof StoreError)
        throw new InputError(`${name}, at or before line ${number}: ${error.message}`);
      if (error instanceof SyntaxError) {
        const problem = exported === undefined ? NO_EXPORT : `this line is not JSON: ${error.message}`;
        throw new InputError(`${name}:${number}: ${problem}`);
      }
      throw error instanceof InputError ? new InputError(`${name}:${number}: ${error.message}`) : error;
    }
    if (total === undefined)
      throw new InputError(`${name} is cut short: its last line must give the number of rows`);
    if (total !== inserter.count)
      throw new InputError(
        `${name} has ${inserter.count} rows, and its last line says ${JSON.stringify(total)}`,
      );
    await applyMigrations(sql, sets);
    for (const set of exported!) await set.afterImport?.(sql);
    return inserter.count;
  });
}
