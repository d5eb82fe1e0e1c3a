import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { filesUnder, root } from "./tree.js";

const STAMP = "dist/.stamp";
const SOURCE_FOLDERS = ["src", "lua", "scripts"];
const SOURCE_FILES = ["LICENSE", "package.json", "package-lock.json", "tsconfig.json", "tsconfig.lua.json"];

/** Of names and contents, since times miss a deleted file and one that was moved into place. */
export function hashSources() {
  const hash = createHash("sha256");
  for (const path of [...SOURCE_FILES, ...SOURCE_FOLDERS.flatMap(filesUnder)]) {
    if (/\.test\.ts$|\/(fixtures|tests)\//.test(path)) continue;
    hash.update(`\0${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest("hex");
}

/** @param {string} sourceHash */
function stampFor(sourceHash) {
  return [sourceHash, ...filesUnder("dist").filter((path) => path !== STAMP)].join("\n");
}

/** @param {string} sourceHash From before the build, so that an edit during it counts as new. */
export function writeStamp(sourceHash) {
  writeFileSync(join(root, STAMP), stampFor(sourceHash));
}

export function isBuilt() {
  const stamp = join(root, STAMP);
  return existsSync(stamp) && readFileSync(stamp, "utf8") === stampFor(hashSources());
}
