import { join } from "node:path";

/** A file or folder under `bench/`. Benchmarks run this module from `bench/dist/lib/`, and tests from `bench/lib/`. */
export function benchPath(path: string): string {
  return join(import.meta.dirname.replace(/(dist.)?lib$/, ""), path);
}
