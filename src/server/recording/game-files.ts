import { createHash } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import { changedPaths, type Game, isHostFile, isScript } from "../../game/game.js";
import { SETTINGS_FILE } from "../../game/settings.js";
import type { FileChange } from "./format.js";

/** Each room's recording has its own copy of the game, so it takes only this much of levels and other assets. */
const MOST_ASSET_BYTES = 2 * 1024 * 1024;
/** A room reads no pictures, sounds or fonts, as a rule. */
const MEDIA = /\.(png|jpe?g|gif|webp|avif|ktx2?|hdr|exr|ogg|mp3|m4a|wav|flac|mp4|webm|[ot]tf|woff2?)$/i;
/** A replay runs none of the host's code, which may have passwords in it. */
const HOST_SOURCE = /^server\/.*\.[cm]?[jt]s$/i;

type Files = Map<string, Uint8Array | string>;

const compressed = new WeakMap<Uint8Array, Uint8Array>();
const hashes = new WeakMap<Uint8Array, string>();
const byGame = new WeakMap<Game, Files>();

export function hashOf(bytes: Uint8Array): string {
  if (!hashes.has(bytes)) hashes.set(bytes, createHash("sha256").update(bytes).digest("hex"));
  return hashes.get(bytes)!;
}

function compress(bytes: Uint8Array): Uint8Array {
  if (!compressed.has(bytes)) compressed.set(bytes, deflateRawSync(bytes));
  return compressed.get(bytes)!;
}

function storedFiles(game: Game): Files {
  const known = byGame.get(game);
  if (known !== undefined) return known;
  const files = [...game.files].filter(
    ([path]) => path !== SETTINGS_FILE && !HOST_SOURCE.test(path) && !isHostFile(path),
  );
  const tables = Object.values(game.settings.tables).map(({ file }) => file);
  const isCode = (path: string): boolean =>
    isScript(path) || path.startsWith("proto/") || tables.includes(path);
  const assets = files.filter(([path]) => !isCode(path) && !MEDIA.test(path));
  const included = new Set<string>();
  let total = 0;
  for (const [path, { length }] of assets.sort((first, second) => first[1].length - second[1].length))
    if ((total += length) <= MOST_ASSET_BYTES) included.add(path);
  const stored: Files = new Map(
    files.map(([path, bytes]) => [
      path,
      isCode(path) || included.has(path) ? compress(bytes) : hashOf(bytes),
    ]),
  );
  byGame.set(game, stored);
  return stored;
}

/** What a recording that has the game `before` needs, to have the game `after`. */
export function fileChanges(before: Game | undefined, after: Game): FileChange[] {
  const files = storedFiles(after);
  if (before === undefined) return [...files];
  // An edit may change some settings, and the file does not have what `--settings` has given.
  const settings: FileChange[] =
    before.settings === after.settings
      ? []
      : [[SETTINGS_FILE, deflateRawSync(JSON.stringify(after.settings))]];
  const changes = changedPaths(before.files, after.files)
    .filter((path) => files.has(path) || storedFiles(before).has(path))
    .map((path): FileChange => [path, files.get(path)]);
  return [...settings, ...changes];
}
