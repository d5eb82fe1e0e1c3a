import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { ROOT } from "../../../test/support/games.js";

/** A folder for all the tests of a suite. It is made on first use, since a skipped suite cleans nothing up. */
export function suiteFolder(): () => string {
  let folder: string | undefined;
  afterAll(() => {
    if (folder !== undefined) rmSync(folder, { recursive: true, force: true });
  });
  return () => (folder ??= mkdtempSync(join(tmpdir(), "tidewire engine ")));
}

export function buildLibrary(game: string, out: string, ...flags: string[]): void {
  const args = [join(ROOT, "bin/tidewire.js"), "build", game, "--target", "lua", "--out", out, ...flags];
  execFileSync(process.execPath, args, { stdio: "pipe" });
}
