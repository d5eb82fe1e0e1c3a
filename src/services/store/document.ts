// A document is one row of `tidewire_documents`. Scores, `Once` keys and the catalog are documents too, in
// collections whose names start with `$`. So one kind of transaction covers them all.

import { InputError } from "../../core/js/input-error.js";

export const LIMITS = {
  keyBytes: 512,
  /** As protobuf. */
  documentBytes: 8 * 2 ** 20,
  /** The JSON that one transaction writes, or that one `List` reads. */
  jsonLength: 64 * 2 ** 20,
  documentsInTransaction: 100,
  /** Of one `List`, `Top` or `Around`. */
  items: 1000,
  onceResultBytes: 64 * 1024,
};

export const CATALOG = "$catalog";
export const ONCE = "$once";
/** A leaderboard's name and its period follow. */
export const SCORES = "$scores/";

export type Key = number | bigint | string;

export interface Address {
  readonly collection: string;
  readonly key: string;
  /** Both of those, as the key of a map. */
  readonly id: string;
}

/** One version of a document. */
export interface Stored {
  /** No two writes have the same one, even after a deletion or a restored backup. It is 0 for a missing document. */
  readonly version: number;
  readonly json: string | undefined;
  /** How many of its collection's migrations it has been through. */
  readonly migration: number;
  /** Whether the script gave its key as an integer. */
  readonly isIntegerKey: boolean;
  /** In Unix milliseconds. */
  readonly expiresAt: number | undefined;
  /** Orders a leaderboard's scores. */
  readonly sortKey: string | undefined;
}

export const MISSING: Stored = {
  version: 0,
  json: undefined,
  migration: 0,
  isIntegerKey: false,
  expiresAt: undefined,
  sortKey: undefined,
};

/** A collection or a leaderboard. */
export interface Declared {
  readonly catalogAddress: Address;
  /** Returns the entry with this declaration added. Throws an `InputError` if that would misread what is stored. */
  amend(catalogEntry: string | undefined): string;
}

export function addressOf(collection: string, key: string): Address {
  return { collection, key, id: `${collection} ${key}` };
}

export function checkName(name: string, what: string): void {
  if (!/^[A-Za-z][\w.-]{0,63}$/.test(name))
    throw new InputError(
      `a ${what}'s name is a letter and at most 63 more letters, digits, _, . or -, not ${JSON.stringify(name)}`,
    );
}

/** The text under which a key is stored. `7` and `"7"` are the same key. */
export function textOfKey(key: Key, label = "a key"): string {
  if (typeof key === "bigint" || Number.isSafeInteger(key)) return `${key}`;
  if (typeof key !== "string") throw new InputError(`${label} must be an integer or a string, not ${key}`);
  const size = Buffer.byteLength(key);
  if (size === 0 || size > LIMITS.keyBytes)
    throw new InputError(`${label} takes from 1 to ${LIMITS.keyBytes} bytes, not ${size}`);
  if (key.includes("\0") || !key.isWellFormed())
    throw new InputError(`${label} must be valid Unicode text without a zero byte`);
  return key;
}

export function keyOfText(text: string, isInteger: boolean): Key {
  if (!isInteger) return text;
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

export function checkCount(count: number, label: string, least: number, most = LIMITS.items): void {
  if (!Number.isInteger(count) || count < least || count > most)
    throw new InputError(`${label} must be a whole number from ${least} to ${most}, not ${count}`);
}
