import { createHash } from "node:crypto";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { InputError } from "../../core/js/input-error.js";

/** Lists what the last build wrote, as `sha256sum` would. */
const RECORD = ".tidewire-files";

/** A file may be given as a function that reads it, so that a large build does not stay in memory. */
export type OutputFile = Uint8Array | (() => Uint8Array);

function bytesOf(file: OutputFile): Uint8Array {
  return typeof file === "function" ? file() : file;
}

function digest(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const hash = createHash("sha256");
  let start = 0;
  // Line ends are ignored, since version control may change them without anybody editing the file.
  for (let end = buffer.indexOf("\r\n"); end >= 0; end = buffer.indexOf("\r\n", start)) {
    hash.update(buffer.subarray(start, end));
    start = end + 1;
  }
  return hash.update(buffer.subarray(start)).digest("hex");
}

function readRecord(folder: string): Map<string, string> {
  const record = join(folder, RECORD);
  const lines = existsSync(record) ? [...readFileSync(record, "utf8").matchAll(/^(\w{64}) {2}(.+)$/gm)] : [];
  const isInside = (path: string): boolean => resolve(folder, path).startsWith(resolve(folder) + sep);
  return new Map(lines.filter((line) => isInside(line[2])).map((line) => [line[2], line[1]]));
}

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** What is in the way of these paths: a file where a folder is needed, and a folder, or its files, where a file is needed. */
function filesInTheWay(folder: string, paths: string[]): string[] {
  const parents = new Set<string>();
  const inside = paths.flatMap((path) => {
    for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) parents.add(parent);
    const full = join(folder, path);
    if (!existsSync(full) || isFile(full)) return [];
    const files = readdirSync(full, { recursive: true, encoding: "utf8" })
      .map((name) => `${path}/${name.replaceAll(sep, "/")}`)
      .filter((name) => isFile(join(folder, name)));
    return files.length > 0 ? files : path;
  });
  return [...[...parents].filter((path) => isFile(join(folder, path))), ...inside];
}

function removeWithEmptyFolders(folder: string, path: string): void {
  rmSync(join(folder, path), { force: true });
  for (let parent = dirname(path); parent !== "."; parent = dirname(parent)) {
    if (readdirSync(join(folder, parent)).length > 0) return;
    rmdirSync(join(folder, parent));
  }
}

/**
 * Writes a build into a folder that may hold the user's own files. What an earlier build left is
 * replaced or removed, so that no server script lingers in a client's folder; nothing else is touched.
 */
export function writeOutputFolder(folder: string, files: ReadonlyMap<string, OutputFile>): void {
  const earlier = readRecord(folder);
  const wanted = new Map([...files].map(([path, file]) => [path, digest(bytesOf(file))]));
  const present = new Map<string, string>();
  for (const path of new Set([...earlier.keys(), ...files.keys()])) {
    if (isFile(join(folder, path))) present.set(path, digest(readFileSync(join(folder, path))));
  }
  const foreign = [
    ...[...present].flatMap(([path, hash]) =>
      hash === earlier.get(path) || hash === wanted.get(path) ? [] : path,
    ),
    ...filesInTheWay(folder, [...files.keys()]).filter((path) => !earlier.has(path)),
  ];
  if (foreign.length > 0) {
    const list = foreign.map((path) => `\n${join(folder, path)}`).join("");
    throw new InputError(
      `Nothing was written: these files were made or edited by hand. Move them, or choose another --out.${list}`,
    );
  }
  for (const path of present.keys()) if (!files.has(path)) removeWithEmptyFolders(folder, path);
  for (const [path, file] of files) {
    const bytes = bytesOf(file);
    if (isFile(join(folder, path)) && readFileSync(join(folder, path)).equals(bytes)) continue;
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes);
  }
  writeFileSync(join(folder, RECORD), [...wanted].map(([path, hash]) => `${hash}  ${path}\n`).join(""));
}
