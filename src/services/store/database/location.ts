import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { InputError } from "../../../core/js/input-error.js";
import type { Log } from "../../../core/log.js";
import type { Scheduler } from "../../../core/time/scheduler.js";
import { GAME_FOLDERS } from "../../../game/folder.js";
import type { Database } from "./database.js";
import { Sqlite } from "./sqlite.js";

/** It is in a dot folder, since nothing serves, builds or watches one of those. */
const DEFAULT_FILE = join(".store", "game.db");

/** Where a store's data is. Nothing is loaded, started or made before `open`. */
export interface Location {
  /** For messages, so it has no password. */
  readonly name: string;
  /** Whether there may be data already. */
  exists(): boolean;
  open(timeoutMs: number): Promise<Database> | Database;
}

export function inMemory(scheduler: Scheduler): Location {
  return { name: "memory", exists: () => false, open: () => Sqlite.inMemory(scheduler) };
}

function inPostgres(url: string): Location {
  const { host, pathname } = new URL(url);
  return {
    name: `postgres://${host}${pathname}`,
    exists: () => true,
    open: async (timeoutMs) => new (await import("./postgres.js")).Postgres(url, timeoutMs),
  };
}

function inFile(path: string, isDefault: boolean, log: Log): Location {
  return {
    name: path,
    exists: () => existsSync(path),
    open() {
      if (existsSync(path)) return Sqlite.inFile(path);
      mkdirSync(dirname(path), { recursive: true });
      if (isDefault) writeFileSync(join(dirname(path), ".gitignore"), "*\n");
      // SQLite takes an empty file for a new database, and gives its other files the same mode.
      writeFileSync(path, "", { flag: "a", mode: 0o600 });
      log("info", `Created the store ${path}`);
      return Sqlite.inFile(path);
    },
  };
}

/** `given` is the value of `--store`. */
export function locate(gameFolder: string, given: string | undefined, log: Log): Location {
  if (given === undefined) return inFile(resolve(gameFolder, DEFAULT_FILE), true, log);
  if (/^postgres(ql)?:\/\//.test(given) && URL.canParse(given)) return inPostgres(given);
  // One letter before a colon is a drive.
  if (/^(\w[\w+.-]+:|:memory:$|$)/.test(given))
    throw new InputError(
      "--store takes the path of an SQLite file, or an address such as postgres://user:password@host/database. " +
        "In a password, write each special character as in a URL, such as %23 for #.",
    );
  expectPrivate(gameFolder, given, "--store");
  return inFile(resolve(given), false, log);
}

/** Throws for a path in a folder that is served or built. */
export function expectPrivate(gameFolder: string, path: string, flag: string): void {
  const [folder] = relative(resolve(gameFolder), resolve(path)).toLowerCase().split(sep);
  if (folder !== "server" && GAME_FOLDERS.includes(folder))
    throw new InputError(`${flag}: players can get what is in the game's ${folder}/. Name a file elsewhere.`);
}
