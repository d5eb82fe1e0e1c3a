// Detects files that were saved with the wrong letter case or encoding, and would otherwise be ignored or misread
// in silence.

import { readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { InputError } from "../core/js/input-error.js";
import { SETTINGS_FILE } from "./settings.js";

/**
 * A game runs without these, so one in another letter case must not be ignored: a game without its `server/host.ts`
 * lets everyone in.
 */
export const OPTIONAL_FILES = [SETTINGS_FILE, "server/host.ts", "client/host.ts", "client/index.html"];

const SOURCE = /^(proto\/.*\.proto|(shared|server|client)\/.*\.lua)$/i;

/** The path as it is spelled on disk, if it exists only in another letter case. */
export function misspelling(game: string, path: string): string | undefined {
  const { dir, base } = posix.parse(path);
  const isFolder = statSync(join(game, dir), { throwIfNoEntry: false })?.isDirectory() === true;
  const names = isFolder ? readdirSync(join(game, dir)) : [];
  const found = names.includes(base) ? undefined : names.find((name) => name.toLowerCase() === base);
  return found && posix.join(dir, found);
}

/** The path of an optional file as it is spelled on disk, or the usual path if the file is missing. */
export function spellingIn(game: string, path: string): string {
  return misspelling(game, path) ?? path;
}

/** Lua, protobuf and JSON have no UTF-16, which is what Notepad calls Unicode and what Windows PowerShell's `>` writes. */
export function checkEncoding(path: string, bytes: Uint8Array): void {
  if (!SOURCE.test(path) && !OPTIONAL_FILES.includes(path.toLowerCase())) return;
  const start = Buffer.from(bytes.subarray(0, 2));
  if (start.includes(0) || /^(fffe|feff)$/.test(start.toString("hex")))
    throw new InputError(`${path} seems to be in UTF-16. Save it as UTF-8.`);
}
