// Colyseus with the store's own drivers and durability. Each purchase is a read, and a write under the version read.

import { Room } from "@colyseus/core";
import Database from "libsql";
import pg from "pg";
import { serveColyseus } from "../../lib/colyseus.js";
import { applyPurchase, type Buy, newProfile, type Profile } from "../rules.js";
import type { Listen } from "../system.js";

interface Row {
  version: number;
  value: string;
}

interface Table {
  read(key: string): Promise<Row | undefined> | Row | undefined;
  create(key: string, value: string): unknown;
  /** Whether the row still had that version. */
  write(key: string, version: number, value: string): Promise<boolean> | boolean;
}

const TABLE = "CREATE TABLE profiles (key text PRIMARY KEY, version integer NOT NULL, value text NOT NULL)";
const READ = "SELECT version, value FROM profiles WHERE key = $1";
const CREATE = "INSERT INTO profiles VALUES ($1, 1, $2) ON CONFLICT DO NOTHING";
const WRITE = "UPDATE profiles SET version = version + 1, value = $3 WHERE key = $1 AND version = $2";

async function openPostgres(connectionString: string): Promise<Table> {
  const pool = new pg.Pool({ connectionString });
  await pool.query(TABLE);
  // A statement with a name is prepared once for each connection.
  return {
    read: async (key) => (await pool.query<Row>({ name: "read", text: READ, values: [key] })).rows.at(0),
    create: (key, value) => pool.query(CREATE, [key, value]),
    write: async (...values) => (await pool.query({ name: "write", text: WRITE, values })).rowCount === 1,
  };
}

function openSqlite(path: string): Table {
  const database = new Database(path);
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; ${TABLE}`);
  const [read, create, write] = [READ, CREATE, WRITE].map((sql) =>
    database.prepare(sql.replaceAll("$", "?")),
  );
  return {
    read: (key) => read.get([key]) as Row | undefined,
    create: (...values) => create.run(values),
    write: (...values) => write.run(values).changes === 1,
  };
}

async function purchase(table: Table, { key, slot }: Buy): Promise<number> {
  for (;;) {
    const row = await table.read(key);
    if (row === undefined) {
      await table.create(key, JSON.stringify(newProfile()));
      continue;
    }
    const profile = JSON.parse(row.value) as Profile;
    applyPurchase(profile, slot);
    if (await table.write(key, row.version, JSON.stringify(profile))) return profile.gold;
  }
}

export const listen: Listen = async (location) => {
  const table = location.startsWith("postgres:") ? await openPostgres(location) : openSqlite(location);
  class Shop extends Room {
    override onCreate(): void {
      this.onMessage("buy", (_client: unknown, buy: Buy) => purchase(table, buy));
      this.onMessage(
        "audit",
        async (_client: unknown, key: string) => JSON.parse((await table.read(key))!.value) as Profile,
      );
    }
  }
  return serveColyseus({ shop: Shop });
};
