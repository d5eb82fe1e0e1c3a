// The tables of bans, maintenance and the audit log, and every statement that uses them.

import type { Sql, SqlValue } from "../store/database/database.js";
import type { TableSet } from "../store/database/table-set.js";

/** A process that has missed more changes than this reads all bans again. */
const CHANGES_KEPT = 1000;

/** Times are Unix milliseconds. */
export interface Ban {
  uid: number;
  reason: string;
  bannedAt: number;
  /** Null for a ban without an end. */
  expiresAt: number | null;
}

export interface Maintenance {
  message: string;
  startedAt: number;
  /** The players who may join all the same. */
  allowed: number[];
}

/** Something that every process must hear of, since it may end a session or keep a player out. */
export type AccessChange =
  | { type: "all" }
  | { type: "maintenance" }
  | { type: "ban" | "erased" | "revoked"; uid: number }
  /** The device that has changed the password had the token with the digest `from`, and has `to` now. */
  | { type: "password"; uid: number; from: string; to: string };

export interface AuditEntry {
  number: number;
  time: number;
  operator: string;
  address: string;
  action: string;
  uid: number | null;
  /** JSON: what was asked for. */
  details: string;
  /** Null if the act has succeeded. */
  problem: string | null;
}

const BAN = 'uid, reason, banned_at AS "bannedAt", expires_at AS "expiresAt"';

const VERSION_1 = `
CREATE TABLE tidewire_bans (uid integer PRIMARY KEY, reason text NOT NULL, banned_at bigint NOT NULL, expires_at bigint);
CREATE INDEX tidewire_bans_by_time ON tidewire_bans (banned_at);
CREATE INDEX tidewire_ban_expiries ON tidewire_bans (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE tidewire_maintenance (id integer PRIMARY KEY, value text NOT NULL);

CREATE TABLE tidewire_access_changes (number bigint PRIMARY KEY, value text NOT NULL);

CREATE TABLE tidewire_audit (
  number bigint PRIMARY KEY,
  time bigint NOT NULL,
  operator text NOT NULL,
  address text NOT NULL,
  action text NOT NULL,
  uid integer,
  details text NOT NULL,
  problem text
);
CREATE INDEX tidewire_audit_by_uid ON tidewire_audit (uid, number) WHERE uid IS NOT NULL;`;

export const admin: TableSet = {
  name: "admin",
  migrations: [{ sqlite: VERSION_1, postgres: VERSION_1 }],
  // Maintenance and the changes concern the processes that are running, so an export leaves them out.
  tables: [
    { name: "tidewire_bans", key: ["uid"], columns: ["reason", "banned_at", "expires_at"] },
    {
      name: "tidewire_audit",
      key: ["number"],
      columns: ["time", "operator", "address", "action", "uid", "details", "problem"],
    },
  ],

  afterImport: (sql) => addChange(sql, { type: "all" }),

  async exportPlayer(sql, uid) {
    const bans = await sql.query(`SELECT ${BAN} FROM tidewire_bans WHERE uid = $1`, [uid]);
    const acts = await sql.query<AuditEntry>(
      "SELECT time, action, details FROM tidewire_audit WHERE uid = $1 ORDER BY number",
      [uid],
    );
    return [...bans, ...acts];
  },

  // The audit log still says who did what, but no longer to whom.
  erasePlayer: (database, uid) =>
    database.transaction("write", async (sql) => {
      await sql.query("DELETE FROM tidewire_bans WHERE uid = $1", [uid]);
      await sql.query(
        `UPDATE tidewire_audit SET uid = NULL, details = '{}',
        problem = CASE WHEN problem IS NOT NULL THEN 'erased' END WHERE uid = $1`,
        [uid],
      );
      await addChange(sql, { type: "erased", uid });
    }),
};

/**
 * Adds a row with the next number, and returns that. A sequence would let a later number be committed first, and a
 * reader would then never see the earlier one. Here the second writer waits for the first, and tries again.
 */
async function append(sql: Sql, table: string, values: SqlValue[]): Promise<number> {
  const rest = values.map((_, index) => `$${index + 1}`).join(", ");
  for (;;) {
    const added = await sql.query<{ number: number }>(
      `INSERT INTO ${table} VALUES ((SELECT coalesce(max(number), 0) + 1 FROM ${table}), ${rest})
      ON CONFLICT DO NOTHING RETURNING number`,
      values,
    );
    if (added.length > 0) return added[0].number;
  }
}

export async function addChange(sql: Sql, change: AccessChange): Promise<void> {
  const number = await append(sql, "tidewire_access_changes", [JSON.stringify(change)]);
  await sql.query("DELETE FROM tidewire_access_changes WHERE number <= $1", [number - CHANGES_KEPT]);
}

export function readChanges(sql: Sql, from: number): Promise<{ number: number; value: string }[]> {
  return sql.query("SELECT * FROM tidewire_access_changes WHERE number >= $1 ORDER BY number", [from]);
}

export async function readLastChange(sql: Sql): Promise<number> {
  const [{ last }] = await sql.query<{ last: number }>(
    "SELECT coalesce(max(number), 0) AS last FROM tidewire_access_changes",
  );
  return last;
}

export async function readBan(sql: Sql, uid: number): Promise<Ban | undefined> {
  return (await sql.query<Ban>(`SELECT ${BAN} FROM tidewire_bans WHERE uid = $1`, [uid])).at(0);
}

/** The bans that are in force, the latest first. */
export function readBans(sql: Sql, now: number, most = 2 ** 31 - 1): Promise<Ban[]> {
  return sql.query(
    `SELECT ${BAN} FROM tidewire_bans WHERE expires_at IS NULL OR expires_at > $1 ORDER BY banned_at DESC LIMIT $2`,
    [now, most],
  );
}

export async function writeBan(sql: Sql, { uid, reason, bannedAt, expiresAt }: Ban): Promise<void> {
  await sql.query(
    `INSERT INTO tidewire_bans VALUES ($1, $2, $3, $4) ON CONFLICT (uid)
    DO UPDATE SET reason = excluded.reason, banned_at = excluded.banned_at, expires_at = excluded.expires_at`,
    [uid, reason, bannedAt, expiresAt],
  );
  await addChange(sql, { type: "ban", uid });
}

export async function deleteExpiredBans(sql: Sql, now: number): Promise<void> {
  await sql.query("DELETE FROM tidewire_bans WHERE expires_at <= $1", [now]);
}

/** Returns the ban that there was. */
export async function deleteBan(sql: Sql, uid: number): Promise<Ban | undefined> {
  const deleted = await sql.query<Ban>(`DELETE FROM tidewire_bans WHERE uid = $1 RETURNING ${BAN}`, [uid]);
  if (deleted.length > 0) await addChange(sql, { type: "ban", uid });
  return deleted.at(0);
}

export async function readMaintenance(sql: Sql): Promise<Maintenance | undefined> {
  const rows = await sql.query<{ value: string }>("SELECT value FROM tidewire_maintenance");
  return rows.length === 0 ? undefined : (JSON.parse(rows[0].value) as Maintenance);
}

export async function writeMaintenance(sql: Sql, maintenance: Maintenance | undefined): Promise<void> {
  if (maintenance === undefined) await sql.query("DELETE FROM tidewire_maintenance");
  else
    await sql.query(
      "INSERT INTO tidewire_maintenance VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET value = excluded.value",
      [JSON.stringify(maintenance)],
    );
  await addChange(sql, { type: "maintenance" });
}

export function addAuditEntry(sql: Sql, entry: Omit<AuditEntry, "number">): Promise<number> {
  const { time, operator, address, action, uid, details, problem } = entry;
  return append(sql, "tidewire_audit", [time, operator, address, action, uid, details, problem]);
}

/** The latest first. */
export function readAudit(
  sql: Sql,
  { uid, before = Number.MAX_SAFE_INTEGER, most }: { uid?: number; before?: number; most: number },
): Promise<AuditEntry[]> {
  return sql.query(
    `SELECT * FROM tidewire_audit WHERE number < $1 ${uid === undefined ? "" : "AND uid = $3"}
    ORDER BY number DESC LIMIT $2`,
    uid === undefined ? [before, most] : [before, most, uid],
  );
}
