// Installs and builds what is missing or out of date. It runs before any package is there, and it
// prints to standard error only, since standard output belongs to the command that follows.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isBuilt } from "./stamp.js";
import { root } from "./tree.js";

/** @typedef {Record<string, { version?: string, optional?: boolean } | undefined>} Packages */

/** The flags after the first undo what an outer npm command hands down in the environment. */
const INSTALL =
  "npm ci --ignore-scripts --include=dev --no-global --no-dry-run --loglevel=error --no-audit --no-fund";

/** @param {string} lockfile */
function packagesIn(lockfile) {
  const path = join(root, lockfile);
  if (!existsSync(path)) return {};
  return /** @type {{ packages: Packages }} */ (JSON.parse(readFileSync(path, "utf8"))).packages;
}

/** npm records what it has installed, whichever of its commands did so. */
function isInstalled() {
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(([path, wanted]) => {
    const isForAnotherSystem = wanted?.optional === true && installed[path] === undefined;
    if (path === "" || isForAnotherSystem) return true;
    return installed[path]?.version === wanted?.version && existsSync(join(root, path));
  });
}

/**
 * @param {string} title
 * @param {string} command
 */
function step(title, command) {
  console.error(title);
  const { status } = spawnSync(command, { cwd: root, shell: true, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

if (!isInstalled()) step("Installing packages...", INSTALL);
if (!isBuilt()) step("Building...", "node scripts/build.js");
