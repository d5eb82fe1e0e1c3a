// `npm run fuzz -- [seconds]` runs the fuzz tests for that long, from a new seed.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root } from "./tree.js";

const env = { ...process.env, FUZZ_SECONDS: process.argv[2] ?? "300" };
const vitest = join(root, "node_modules/vitest/vitest.mjs");
process.exit(
  spawnSync(process.execPath, [vitest, "run", "test/conformance/fuzz"], { cwd: root, env, stdio: "inherit" })
    .status ?? 1,
);
