// Runs every check, even after one has failed. `npm run check -- oxlint luacheck` runs only those.

import { spawnSync } from "node:child_process";
import { root } from "./tree.js";

const CHECKS = new Map([
  [
    "tsc",
    "tsc --noEmit && tsc -p scripts && tsc -p examples/heist && tsc -p examples/tricks && tsc -p examples/arena",
  ],
  ["oxlint", "oxlint"],
  ["luacheck", "luacheck --quiet --no-color ."],
  ["oxfmt", "oxfmt --check"],
  ["stylua", "stylua --check --output-format summary ."],
  ["reference", "node scripts/reference/index.js --check"],
  ["imports", "depcruise src"],
  ["publint", "publint --strict"],
]);

const chosen = process.argv.length > 2 ? process.argv.slice(2) : [...CHECKS.keys()];
const failed = [];
for (const name of chosen) {
  const command = CHECKS.get(name);
  if (command === undefined)
    throw new Error(`No check is named ${name}; try ${[...CHECKS.keys()].join(", ")}`);
  console.log(`\n$ ${command}`);
  if (spawnSync(command, { cwd: root, shell: true, stdio: "inherit" }).status !== 0) failed.push(name);
}
console.log(failed.length === 0 ? "\nEvery check passed." : `\nFailed: ${failed.join(", ")}`);
if (failed.length > 0) process.exitCode = 1;
