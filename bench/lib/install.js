import { execSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Installs the peers, unless what is installed came from this very lockfile. */
export function installPeers(/** @type {string} */ bench) {
  const lockfile = join(bench, "package-lock.json");
  const installed = join(bench, "node_modules/.installed-lock.json");
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(lockfile))) return;
  console.error("Installing the peers");
  // Colyseus asks for Node 22, and runs on 20. The native add-ons come prebuilt, and need no scripts.
  execSync("npm ci --ignore-scripts --no-engine-strict --no-audit --no-fund --loglevel=error", {
    cwd: bench,
    stdio: ["ignore", process.stderr, process.stderr],
  });
  copyFileSync(lockfile, installed);
}
