import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import { GAME_FOLDERS } from "../../game/folder.js";
import { findPrivateKey } from "./keys.js";

/** Follows the links of a path whose end need not exist yet. */
function realPath(path: string): string {
  const full = resolve(path);
  if (existsSync(full)) return realpathSync.native(full);
  return dirname(full) === full ? full : join(realPath(dirname(full)), basename(full));
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(realPath(folder), realPath(path));
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function isInGameFolders(game: string, path: string): boolean {
  return GAME_FOLDERS.some((name) => isWithin(join(game, name), path));
}

/** Whether the path is under the game, or under a folder that one of the game's folders links to. */
export function isInsideGame(game: string, path: string): boolean {
  return isWithin(game, path) || isInGameFolders(game, path);
}

export function checkOutFolder(game: string, out: string): void {
  if (realPath(game) === realPath(out) || isInGameFolders(game, out))
    throw new InputError(`--out ${out} is part of the game itself. Choose a folder of its own.`);
  const key = findPrivateKey(out);
  if (key !== undefined) {
    throw new InputError(
      `The private key ${key} is inside --out ${out}, and would be uploaded with it. Move the key, or choose another folder.`,
    );
  }
}
