import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "./tree.js";

const dist = join(root, "dist");

/**
 * Leaves exactly these files in `dist/`. It never empties the folder, which a server or a test may
 * be reading.
 * @param {Map<string, string | Uint8Array>} files By path within `dist/`.
 * @param {string[]} writtenLater Files that a later call will write, and that stay as they are until then.
 */
export function writeDist(files, ...writtenLater) {
  const kept = new Set();
  for (const name of [...files.keys(), ...writtenLater]) {
    for (let path = join(dist, name); path !== dist; path = dirname(path)) kept.add(path);
  }
  mkdirSync(dist, { recursive: true });
  // Before writing: where names ignore case, a renamed file would otherwise be removed as its old self.
  for (const name of readdirSync(dist, { recursive: true, encoding: "utf8" })) {
    if (!kept.has(join(dist, name))) rmSync(join(dist, name), { recursive: true, force: true });
  }
  for (const [name, content] of files) {
    const path = join(dist, name);
    mkdirSync(dirname(path), { recursive: true });
    const bytes = Buffer.from(content);
    if (!existsSync(path) || !readFileSync(path).equals(bytes)) writeFileSync(path, bytes);
  }
}
