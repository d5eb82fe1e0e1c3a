import { existsSync, readdirSync, readFileSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { InputError } from "../core/js/input-error.js";
import type { Log } from "../core/log.js";
import { checkEncoding, misspelling, OPTIONAL_FILES, spellingIn } from "./saved-files.js";
import { SETTINGS_FILE, tableFiles } from "./settings.js";

export const GAME_FOLDERS = ["proto", "shared", "server", "client", "assets"];

const BACKUP = /~$|^~\$|^#.*#$|\.(bak|orig|rej|tmp|sw[op]|blend\d+)$/i;
const SYSTEM_FILE = /^((eh)?thumbs\.db|desktop\.ini|__MACOSX|Icon\r)$|:Zone\.Identifier$/i;

/** Dotfiles, editors' backups and the files that Windows and macOS leave in a folder are no part of a game. */
export function isIgnored(name: string): boolean {
  return name.startsWith(".") || name === "node_modules" || BACKUP.test(name) || SYSTEM_FILE.test(name);
}

/** Follows links and gives the disk's own spelling, for a path that exists. */
function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}

/**
 * Whether a path is under the game's `server/`, wherever that folder itself really is. Letter case is ignored, since
 * on Windows and macOS `Server/` is the same folder.
 */
export function isServerFile(root: string, path: string): boolean {
  const [server, file] = [join(root, "server"), path].map((each) => realPathOf(each).toLowerCase() + sep);
  return file.startsWith(server);
}

/** Whether a real path is a dotfile, or lies in a dot folder, as seen from the game. */
export function isHiddenFile(root: string, realPath: string): boolean {
  return relative(root, realPath)
    .split(sep)
    .some((name) => name.startsWith(".") && name !== "..");
}

const LARGEST_KEY_BYTES = 64 * 1024;

function isKeyFile(path: string, bytes: Uint8Array): boolean {
  if (/\.(key|p8|p12|pfx|jks|keystore|ppk)$/i.test(path)) return true;
  return (
    bytes.length <= LARGEST_KEY_BYTES &&
    // Without its zero bytes, a key in UTF-16 reads as any other.
    /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----/.test(
      new TextDecoder("latin1").decode(bytes).replaceAll("\0", ""),
    )
  );
}

/**
 * Scripts, the host's sources and levels. The rest of `server/` is the host's own, and is never opened: it may be
 * large or always changing, and closing an SQLite file drops every lock that the process holds on it.
 */
const SERVER_SOURCE = /\.(lua|[cm]?[jt]s|obj|glb|gltf|bin|glbin|glbuf)$/i;

const fingerprints = new WeakMap<Uint8Array, string>();

/**
 * FAT's timestamps are the coarsest. A file that changed more recently than this could change again and keep its
 * fingerprint.
 */
const TIMESTAMP_RESOLUTION_MS = 2000;

/**
 * Returns `earlier` itself for a file that has not changed, so that results that are cached by those bytes stay
 * valid.
 */
function readFile(
  path: string,
  { ino, size, mtimeMs, ctimeMs }: Stats,
  earlier: Uint8Array | undefined,
): Uint8Array {
  const fingerprint = `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  if (earlier !== undefined && fingerprints.get(earlier) === fingerprint) return earlier;
  const isOldEnough = Date.now() - ctimeMs > TIMESTAMP_RESOLUTION_MS;
  const fresh = readFileSync(path);
  const bytes = earlier !== undefined && fresh.equals(earlier) ? earlier : fresh;
  if (isOldEnough) fingerprints.set(bytes, fingerprint);
  return bytes;
}

export function expectGameFolder(folder: string): void {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() !== true) {
    throw new InputError(
      `${folder}: there is no such folder. Name the game's folder, or run the command inside it.`,
    );
  }
}

/** The files that a game's design tables are read from, which may be in any of its folders. */
export function tableFilesOf(folder: string): string[] {
  const path = join(folder, spellingIn(folder, SETTINGS_FILE));
  return statSync(path, { throwIfNoEntry: false })?.isFile() === true ? tableFiles(readFileSync(path)) : [];
}

/**
 * Calls `onFile` for each of a game's files, with a path that uses `/`. An unchanged file has the same bytes
 * object as in `earlier`.
 */
export function walkGameFolder(
  folder: string,
  log: Log,
  onFile: (path: string, bytes: Uint8Array, onDisk: string) => void,
  earlier?: ReadonlyMap<string, Uint8Array>,
): void {
  expectGameFolder(folder);
  const root = realpathSync.native(folder);
  const usualNames = new Map(OPTIONAL_FILES.map((path) => [spellingIn(root, path), path]));
  const unread = new Set(tableFilesOf(root));

  function read(path: string, ancestors: string[], isLinked: boolean): void {
    const full = join(root, path);
    const stats = statSync(full, { throwIfNoEntry: false });
    if (stats === undefined) return;
    const real = isLinked || stats.isDirectory() ? realpathSync.native(full) : full;
    const isPrivate = /^server(\/|$)/.test(path);
    if (isLinked && !isPrivate && (isHiddenFile(root, real) || isServerFile(root, real))) {
      log(
        "warn",
        `${path} is left out: it is a link to a dotfile or into server/, which players must not get`,
      );
    } else if (stats.isFile()) {
      if (!unread.delete(path) && isPrivate && !SERVER_SOURCE.test(path)) return;
      const bytes = readFile(full, stats, earlier?.get(path));
      checkEncoding(path, bytes);
      if (isPrivate || !isKeyFile(real, bytes)) onFile(usualNames.get(path) ?? path, bytes, full);
      else log("warn", `${path} is left out: it is a private key, which players must not get`);
    } else if (stats.isDirectory() && !ancestors.includes(real)) {
      const entries = readdirSync(full, { withFileTypes: true }).filter(({ name }) => !isIgnored(name));
      for (const entry of entries.sort((first, second) => (first.name < second.name ? -1 : 1))) {
        read(`${path}/${entry.name}`, [...ancestors, real], isLinked || entry.isSymbolicLink());
      }
    }
  }

  for (const name of GAME_FOLDERS) {
    const found = misspelling(root, name);
    if (found !== undefined) log("warn", `${found}/ is left out: letter case counts, so name it ${name}/`);
  }
  for (const entry of readdirSync(root, { withFileTypes: true })) {
    if (usualNames.has(entry.name) || GAME_FOLDERS.includes(entry.name))
      read(entry.name, [root], entry.isSymbolicLink());
  }
  // What is left out of a folder that players get, such as a link into server/, stays left out.
  for (const path of unread) if (!GAME_FOLDERS.includes(path.split("/")[0])) read(path, [root], false);
}

export function readGameFolder(
  folder: string,
  log: Log,
  earlier?: ReadonlyMap<string, Uint8Array>,
): Map<string, Uint8Array> {
  const files = new Map<string, Uint8Array>();
  walkGameFolder(folder, log, (path, bytes) => files.set(path, bytes), earlier);
  // macOS may store an accented name decomposed, while a script has it composed, as it is typed.
  for (const [path, bytes] of files) {
    if (path.startsWith("assets/") && !files.has(path.normalize())) files.set(path.normalize(), bytes);
  }
  return files;
}
