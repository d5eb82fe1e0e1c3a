// The accounts' tables in the store's database, and every statement that uses them.

import { createHash } from "node:crypto";
import type { Sql } from "../store/database/database.js";
import type { TableSet } from "../store/database/table-set.js";

/** With accounts on, guests have the UIDs above this range, and `authenticate` may give those below it. */
export const ACCOUNT_UIDS = { least: 100_000_000, most: 999_999_999 };

/** One way into an account. */
export interface Credential {
  /** A `device` and a `session` are tokens, and `service` is an id that `authenticate` gave. */
  kind: "device" | "session" | "name" | "service";
  /** A token's digest, a folded name, or the id. */
  key: string;
}

export interface NewCredential extends Credential {
  name?: string;
  passwordHash?: string;
  expiresAt?: number;
}

export interface Found {
  uid: number;
  /** The account's, whatever the credential's kind. */
  name: string | null;
  password_hash: string | null;
  expires_at: number | null;
}

function version1(text: string): string {
  return `
CREATE TABLE tidewire_accounts (uid integer PRIMARY KEY, created_at bigint);

CREATE TABLE tidewire_credentials (
  kind ${text} NOT NULL,
  key ${text} NOT NULL,
  uid integer NOT NULL,
  name text,
  password_hash text,
  expires_at bigint,
  PRIMARY KEY (kind, key)
);
CREATE INDEX tidewire_credentials_by_uid ON tidewire_credentials (uid, kind);
CREATE INDEX tidewire_credential_expiries ON tidewire_credentials (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE tidewire_attempts (key ${text} PRIMARY KEY, attempts integer NOT NULL, expires_at bigint NOT NULL);
CREATE INDEX tidewire_attempt_expiries ON tidewire_attempts (expires_at);`;
}

export const accounts: TableSet = {
  name: "accounts",
  migrations: [{ sqlite: version1("text"), postgres: version1('text COLLATE "C"') }],
  // The attempts count for only an hour, so an export leaves them out.
  tables: [
    { name: "tidewire_accounts", key: ["uid"], columns: ["created_at"] },
    {
      name: "tidewire_credentials",
      key: ["kind", "key"],
      columns: ["uid", "name", "password_hash", "expires_at"],
    },
  ],

  async exportPlayer(sql, uid) {
    const [account] = await sql.query<{ created_at: number }>(
      "SELECT created_at FROM tidewire_accounts WHERE uid = $1 AND created_at IS NOT NULL",
      [uid],
    );
    if (account === undefined) return [];
    const credentials = await sql.query<Credential & Found>(
      "SELECT kind, key, name FROM tidewire_credentials WHERE uid = $1 ORDER BY kind, key",
      [uid],
    );
    return [
      { createdAt: new Date(account.created_at).toISOString() },
      ...credentials.map(({ kind, key, name }) =>
        kind === "name" ? { kind, name } : kind === "service" ? { kind, id: key } : { kind },
      ),
    ];
  },

  // The bare UID stays, so that no new account gets it while other players' documents still name it.
  erasePlayer: (database, uid) =>
    database.transaction("write", async (sql) => {
      await sql.query("UPDATE tidewire_accounts SET created_at = NULL WHERE uid = $1", [uid]);
      await sql.query("DELETE FROM tidewire_credentials WHERE uid = $1", [uid]);
    }),
};

export function digest(text: string): string {
  return createHash("sha256").update(text).digest("base64url");
}

/** Only the digest is stored, so that a copy of the database signs nobody in. */
export function tokenCredential(kind: "device" | "session", token: string): Credential {
  return { kind, key: digest(token) };
}

export async function findCredential(sql: Sql, { kind, key }: Credential): Promise<Found | undefined> {
  const rows = await sql.query<Found>(
    `SELECT given.uid, given.expires_at, named.name, named.password_hash FROM tidewire_credentials AS given
    LEFT JOIN tidewire_credentials AS named ON named.uid = given.uid AND named.kind = 'name'
    WHERE given.kind = $1 AND given.key = $2`,
    [kind, key],
  );
  return rows.at(0);
}

export async function findName(
  sql: Sql,
  uid: number,
): Promise<{ name: string; password_hash: string } | undefined> {
  const rows = await sql.query<{ name: string; password_hash: string }>(
    "SELECT name, password_hash FROM tidewire_credentials WHERE uid = $1 AND kind = 'name'",
    [uid],
  );
  return rows.at(0);
}

/** The UID is drawn at random, so that it does not tell how many players the game has. */
export async function addAccount(sql: Sql, random: () => number, now: number): Promise<number> {
  const { least, most } = ACCOUNT_UIDS;
  for (;;) {
    const uid = least + (random() % (most - least + 1));
    const added = await sql.query(
      "INSERT INTO tidewire_accounts VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING uid",
      [uid, now],
    );
    if (added.length > 0) return uid;
  }
}

/** Holds up other transactions on this account until this one ends. Returns false if the account has been erased. */
export async function lockAccount(sql: Sql, uid: number): Promise<boolean> {
  const rows = await sql.query(
    "UPDATE tidewire_accounts SET created_at = created_at WHERE uid = $1 AND created_at IS NOT NULL RETURNING uid",
    [uid],
  );
  return rows.length > 0;
}

/** Returns false if the credential is taken. */
export async function addCredential(sql: Sql, uid: number, credential: NewCredential): Promise<boolean> {
  const { kind, key, name = null, passwordHash = null, expiresAt = null } = credential;
  const added = await sql.query(
    "INSERT INTO tidewire_credentials VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING RETURNING uid",
    [kind, key, uid, name, passwordHash, expiresAt],
  );
  return added.length > 0;
}

export function setExpiry(sql: Sql, { kind, key }: Credential, expiresAt: number): Promise<unknown> {
  return sql.query("UPDATE tidewire_credentials SET expires_at = $3 WHERE kind = $1 AND key = $2", [
    kind,
    key,
    expiresAt,
  ]);
}

export function removeCredential(sql: Sql, { kind, key }: Credential): Promise<unknown> {
  return sql.query("DELETE FROM tidewire_credentials WHERE kind = $1 AND key = $2", [kind, key]);
}

export async function removeKinds(sql: Sql, uid: number, kinds: Credential["kind"][]): Promise<void> {
  for (const kind of kinds)
    await sql.query("DELETE FROM tidewire_credentials WHERE uid = $1 AND kind = $2", [uid, kind]);
}

/** Counts an attempt, and returns how many there have been. The count starts again at `expiresAt`. */
export async function countAttempt(sql: Sql, key: string, now: number, expiresAt: number): Promise<number> {
  await sql.query("DELETE FROM tidewire_attempts WHERE key = $1 AND expires_at <= $2", [key, now]);
  const [{ attempts }] = await sql.query<{ attempts: number }>(
    `INSERT INTO tidewire_attempts VALUES ($1, 1, $2)
    ON CONFLICT (key) DO UPDATE SET attempts = tidewire_attempts.attempts + 1 RETURNING attempts`,
    [key, expiresAt],
  );
  return attempts;
}

export function uncountAttempt(sql: Sql, key: string): Promise<unknown> {
  return sql.query("UPDATE tidewire_attempts SET attempts = attempts - 1 WHERE key = $1 AND attempts > 0", [
    key,
  ]);
}

export function clearAttempts(sql: Sql, key: string): Promise<unknown> {
  return sql.query("DELETE FROM tidewire_attempts WHERE key = $1", [key]);
}

/** The accounts whose folded names start with this one. */
export function searchNames(sql: Sql, key: string, most: number): Promise<{ uid: number; name: string }[]> {
  return sql.query(
    "SELECT uid, name FROM tidewire_credentials WHERE kind = 'name' AND key >= $1 AND key < $2 ORDER BY key LIMIT $3",
    [key, `${key}\u{10ffff}`, most],
  );
}

export async function deleteExpired(sql: Sql, now: number): Promise<void> {
  for (const table of ["tidewire_attempts", "tidewire_credentials"])
    await sql.query(`DELETE FROM ${table} WHERE expires_at <= $1`, [now]);
}
