import { existsSync } from "node:fs";
import { missingPrograms, SET_UP_MARK } from "./programs.js";

/** @import { Reporter, TestCase, TestModule, TestSuite } from "vitest/node" */

/** Even without any system program, each of these takes about ten seconds or more. Together they are half of a first run. */
const LONG_SUITES = [
  "lua/reload/tests/commands.test.ts",
  "lua/reload/tests/rules.test.ts",
  "src/cli/output.test.ts",
  "src/script/host/tests/commands.test.ts",
  "src/server/admin/tests/api.test.ts",
  "src/server/workers/tests/workers.test.ts",
  "src/services/store/tests/commands.test.ts",
  "src/services/store/tests/crashes.test.ts",
  "src/services/updates/tests/bot.test.ts",
  "src/tools/debugger/tests/rooms.test.ts",
  "src/tools/publish/tests/platforms.test.ts",
  "src/tools/publish/tests/release.test.ts",
  "src/tools/testing/tests/lua-tests.test.ts",
  "src/tools/testing/tests/new.test.ts",
  "src/transport/tests/transports.test.ts",
  "src/vm/tests/memory.test.ts",
  "src/vm/tests/serve.test.ts",
  "src/vm/tests/time.test.ts",
  "test/e2e/bots.test.ts",
  "test/e2e/heist.test.ts",
  "test/e2e/package.test.ts",
  "test/e2e/released.test.ts",
  "test/e2e/replay.test.ts",
  "test/e2e/saved-files.test.ts",
];

const isPlainRun = process.argv.slice(2).join(" ") === "run";
const runsLongSuites = process.env.CI === "true" || existsSync(SET_UP_MARK) || !isPlainRun;

export const longSuitesLeftOut = runsLongSuites ? [] : LONG_SUITES;

function missingNames() {
  return missingPrograms()
    .map(({ name }) => name)
    .join("; ");
}

/** Vitest's global set-up. */
export function setup() {
  const missing = missingNames();
  if (process.env.CI === "true" && missing !== "") {
    throw new Error(`Under CI=true no suite may be left out. Missing: ${missing}. Run \`npm run setup\`.`);
  }
}

/**
 * @param {TestModule | TestSuite | TestCase} entry
 * @returns {string[]}
 */
function skippedIn(entry) {
  if (entry.type !== "module" && entry.options.mode === "skip") {
    return [`${entry.module.relativeModuleId} > ${entry.fullName}`];
  }
  return entry.type === "test" ? [] : [...entry.children].flatMap(skippedIn);
}

/** @type {Reporter} */
export const leftOutReporter = {
  onTestRunEnd(modules) {
    if (longSuitesLeftOut.length > 0)
      console.log(`Left out as long, until \`npm run setup\` has run:\n  ${longSuitesLeftOut.join("\n  ")}`);
    const missing = missingNames();
    const skipped = modules.flatMap(skippedIn);
    if (missing === "" || skipped.length === 0) return;
    console.log(`Left out:\n  ${skipped.join("\n  ")}\nMissing: ${missing}. Run \`npm run setup\`.`);
  },
};
