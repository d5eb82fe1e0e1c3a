import { mkdirSync, rmSync, type WriteFileOptions, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { renameWithRetriesSync } from "./rename.js";

/** Whenever the process dies, the file is wholly the old one or wholly the new. */
export function replaceFile(path: string, data: string | Uint8Array, options?: WriteFileOptions): void {
  const partial = `${path}.${process.pid}.partial`;
  mkdirSync(dirname(path), { recursive: true });
  try {
    writeFileSync(partial, data, options);
    renameWithRetriesSync(partial, path);
  } catch (error) {
    rmSync(partial, { force: true });
    throw error;
  }
}
