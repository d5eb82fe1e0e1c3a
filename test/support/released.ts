// The released version, built from the repository's own history. Players have it installed and cannot change it.

import { execFile, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll } from "vitest";
import { ROOT, type Running, start } from "./games.js";

const COMMIT = "dd26bee";
const CACHE = join(ROOT, ".tools/released");
const BUILD_TIMEOUT_MS = 600_000;

type Packages = Record<string, { version?: string; optional?: boolean } | undefined>;

const run = promisify(execFile);
const git = (...args: string[]) => spawnSync("git", args, { cwd: ROOT, encoding: "utf8" });

/** False in a shallow clone and in an unpacked archive. A suite starts with `describe.skipIf(!hasReleased)`. */
export const hasReleased = git("cat-file", "-e", `${COMMIT}^{commit}`).status === 0;

/** Whether each package that the released version locks is installed here, in the same version. */
function canSharePackages(): boolean {
  const packagesIn = (lockfile: string): Packages => JSON.parse(lockfile).packages;
  const installed = packagesIn(readFileSync(join(ROOT, "node_modules/.package-lock.json"), "utf8"));
  return Object.entries(packagesIn(git("show", `${COMMIT}:package-lock.json`).stdout)).every(
    ([path, locked]) =>
      path === "" ||
      installed[path]?.version === locked?.version ||
      (installed[path] === undefined && locked?.optional === true),
  );
}

/** Builds in a temporary folder and renames it, so that another test process never sees half a build. */
async function build(): Promise<string> {
  const sharesPackages = canSharePackages();
  const folder = join(CACHE, sharesPackages ? COMMIT : `${COMMIT}-with-packages`);
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const cwd = mkdtempSync(join(CACHE, "building-"));
  try {
    await run("git", ["archive", "--output", join(cwd, "source.tar"), COMMIT], { cwd: ROOT });
    await run("tar", ["-xf", "source.tar"], { cwd });
    rmSync(join(cwd, "source.tar"));
    if (sharesPackages) symlinkSync("../../../node_modules", join(cwd, "node_modules"), "junction");
    // `prepare.js` runs `npm ci`, which through the link would empty our own packages.
    await run(process.execPath, [sharesPackages ? "scripts/build.js" : "scripts/prepare.js"], { cwd });
    renameSync(cwd, folder);
  } catch (error) {
    rmSync(cwd, { recursive: true, force: true });
    if (!existsSync(folder)) throw error;
  }
  return folder;
}

export interface Released {
  /** The folder of the built commit, with its `dist/`. It is set before the suite's first test. */
  root: string;
  /** Starts the released command line, as `tidewire` of `games.ts` starts today's. */
  tidewire: (...args: string[]) => Running;
}

/** Gives the suite that calls this the released version. The build is kept in `.tools/` between runs. */
export function useReleased(): Released {
  const released: Released = {
    root: "",
    tidewire: (...args) => start(process.execPath, [join(released.root, "bin/tidewire.js"), ...args]),
  };
  beforeAll(async () => void (released.root = await build()), BUILD_TIMEOUT_MS);
  return released;
}
