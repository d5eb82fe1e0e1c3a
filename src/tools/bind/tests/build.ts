import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { ROOT } from "../../../../test/support/games.js";
import { programs } from "../../../../test/support/programs.js";

export const canBind = Boolean(programs.libclang && programs.cxx && programs.luaDev);

export const BUILD_TIMEOUT_MS = 1_200_000;
export const SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];
export const STRICT = ["-std=c++17", "-Wall", "-Wextra", "-Werror", ...(programs.luaDev?.compile ?? [])];

/** Gives what it printed, and fails with all of that if it fails. */
export async function run(command: string, args: string[], cwd?: string): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, { cwd, maxBuffer: 1 << 26 }).catch(
    (error: Error & { stdout: string }) => {
      throw new Error(error.message + error.stdout);
    },
  );
  return stdout;
}

export function generate(config: string, out: string): Promise<string> {
  return run(process.execPath, [join(ROOT, "bin/tidewire.js"), "bind", config, "--out", out]);
}

export function sourcesIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith(".cpp"))
    .map((name) => join(folder, name));
}

/** Writes one source that includes all the others, so that the compiler reads their headers only once. */
export function joinSources(sources: string[], folder: string): string {
  const path = join(folder, "all.cc");
  writeFileSync(path, sources.map((source) => `#include "${source}"\n`).join(""));
  return path;
}

/** Compiles in `folder`, and returns the object file. */
export async function compile(
  compiler: string,
  sources: string[],
  flags: string[],
  folder: string,
): Promise<string> {
  await run("nice", [compiler, ...STRICT, ...flags, "-c", joinSources(sources, folder)], folder);
  return join(folder, "all.o");
}
