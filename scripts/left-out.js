import { missingPrograms } from "./programs.js";

/** @import { Reporter, TestCase, TestModule, TestSuite } from "vitest/node" */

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
    const missing = missingNames();
    const skipped = modules.flatMap(skippedIn);
    if (missing === "" || skipped.length === 0) return;
    console.log(`Left out:\n  ${skipped.join("\n  ")}\nMissing: ${missing}. Run \`npm run setup\`.`);
  },
};
