import { join } from "node:path";

/** A file or folder under `bench/`. This module runs from `bench/dist/lib/`. */
export function benchPath(path: string): string {
  return join(import.meta.dirname, "../..", path);
}
