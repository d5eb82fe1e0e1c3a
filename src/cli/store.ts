import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { InputError } from "../core/js/input-error.js";
import { expectGameFolder } from "../game/folder.js";
import { asLogText, standardLog } from "../script/node-output.js";
import { POLL_SECONDS } from "../services/admin/access.js";
import { exportStore, importStore } from "../services/store/backup.js";
import type { Database } from "../services/store/database/database.js";
import { expectPrivate, locate } from "../services/store/database/location.js";
import { migrate } from "../services/store/database/table-set.js";
import { erasePlayer, exportPlayer, readDocument } from "../services/store/operator.js";
import { StoreError } from "../services/store/store-error.js";
import { TABLE_SETS } from "../services/store/table-sets.js";

const TIMEOUT_MS = 10_000;
const MS_BETWEEN_TRIES = 20;
const MOST_LISTED_CHARACTERS = 150;

interface Flags {
  store?: string;
}

async function withDatabase<Result>(
  game: string,
  flags: Flags,
  mayCreate: boolean,
  body: (database: Database) => Promise<Result>,
): Promise<Result> {
  expectGameFolder(game);
  const location = locate(game, flags.store, standardLog);
  if (!mayCreate && !location.exists())
    throw new InputError(`There is no store at ${location.name}. Name the game's folder, or give --store.`);
  const database = await location.open(TIMEOUT_MS);
  try {
    if (!mayCreate) await retrying(() => migrate(database, TABLE_SETS));
    return await body(database);
  } catch (error) {
    throw error instanceof StoreError ? new InputError(`${location.name}: ${error.message}`) : error;
  } finally {
    await database.close();
  }
}

/** A running server holds SQLite's lock for much of the time. */
async function retrying<Result>(body: () => Promise<Result>): Promise<Result> {
  for (const deadline = performance.now() + TIMEOUT_MS; ; await sleep(MS_BETWEEN_TRIES)) {
    try {
      return await body();
    } catch (error) {
      if (!(error instanceof StoreError && error.kind === "transient") || performance.now() > deadline)
        throw error;
    }
  }
}

/** The file appears only once it is whole and on disk, so a failed backup never replaces a good one. */
async function writeWhole<Result>(
  path: string,
  body: (write: (text: string) => Promise<void>) => Promise<Result>,
): Promise<Result> {
  const temporary = `${path}.${process.pid}.tmp`;
  const file = await open(temporary, "w", 0o600);
  try {
    const result = await body((text) => file.appendFile(text));
    await file.sync();
    await file.close();
    await rename(temporary, path);
    return result;
  } finally {
    await file.close();
    await rm(temporary, { force: true });
  }
}

export async function get(game: string, flags: Flags, collection: string, key: string): Promise<void> {
  const stored = await withDatabase(game, flags, false, (database) =>
    readDocument(database, collection, key),
  );
  if (stored === undefined) throw new InputError(`${collection} has no document ${JSON.stringify(key)}.`);
  console.log(stored.json);
}

export async function exportTo(game: string, flags: Flags & { out: string; player?: number }): Promise<void> {
  const { out, player: uid } = flags;
  expectPrivate(game, out, "--out");
  if (resolve(out) === locate(game, flags.store, standardLog).name)
    throw new InputError("--out names the store itself. Name another file.");
  const count = await withDatabase(game, flags, false, (database) =>
    writeWhole(out, async (write) => {
      if (uid === undefined) return exportStore(database, TABLE_SETS, write);
      const data = await exportPlayer(database, uid);
      await write(`${JSON.stringify({ uid, ...data }, undefined, 2)}\n`);
      return Object.values(data).flat().length;
    }),
  );
  console.log(`Exported ${count} rows to ${out}`);
}

/** Latin-1 keeps each byte as it is. Read as UTF-8, the letters of another encoding would silently become U+FFFD. */
async function* readLines(file: FileHandle): AsyncGenerator<Buffer> {
  for await (const line of file.readLines({ encoding: "latin1" })) yield Buffer.from(line, "latin1");
}

export async function importFrom(game: string, flags: Flags, path: string): Promise<void> {
  const file = await open(path);
  const count = await withDatabase(game, flags, true, (database) =>
    importStore(database, TABLE_SETS, path, readLines(file)),
  );
  console.log(`Imported ${count} rows`);
}

export function erase(game: string, flags: Flags & { player: number; yes?: boolean }): Promise<void> {
  const { player: uid } = flags;
  return withDatabase(game, flags, false, async (database) => {
    const rows = Object.values(await exportPlayer(database, uid)).flat();
    if (flags.yes === true) {
      await retrying(() => erasePlayer(database, uid));
      // A server ends the player's session at its next poll, and the session may write until then.
      await sleep(2 * POLL_SECONDS * 1000);
      await retrying(() => erasePlayer(database, uid));
      return console.log(`Erased ${rows.length} rows of the player ${uid}`);
    }
    for (const row of rows) console.log(asLogText(JSON.stringify(row).slice(0, MOST_LISTED_CHARACTERS)));
    throw new InputError(
      `Nothing was erased. Add --yes to erase these ${rows.length} rows of the player ${uid}.`,
    );
  });
}
