import { InputError } from "../core/js/input-error.js";
import { asLogText } from "../script/node-output.js";
import { Profile } from "../server/profiler/profile.js";
import { findProfiledTests, type LuaTestOptions } from "../tools/testing/lua-tests.js";
import { saveProfile } from "./profile.js";

const MARKS = { passed: "ok", failed: "FAIL", pending: "pending" };

export async function run(path: string, options: LuaTestOptions & { profile?: string }): Promise<void> {
  const profile = options.profile === undefined ? undefined : new Profile();
  const counts = { passed: 0, failed: 0, pending: 0 };
  const reports: string[] = [];
  const tests = await findProfiledTests(path, options, profile).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    console.error(`error: ${asLogText(error.message)}`);
    return [];
  });
  for (const [index, test] of tests.entries()) {
    if (test.file !== tests[index - 1]?.file) console.log(asLogText(test.file));
    const result = await test.run();
    counts[result.status]++;
    console.log(`  ${MARKS[result.status].padEnd(7)} ${asLogText(test.name)}`);
    if (result.status === "failed")
      reports.push(asLogText(`FAIL ${test.name} (${test.place})\n${result.report.replaceAll("\t", "  ")}`));
  }
  for (const report of reports) console.log(`\n${report}`);
  if (profile !== undefined) saveProfile(profile, options.profile!);
  if (counts.pending > 0) console.log(`\n${counts.pending} pending`);
  const summary = `${counts.pending > 0 ? "" : "\n"}${counts.passed} passed, ${counts.failed} failed\n`;
  // The game's host may keep connections of its own open, which must not keep the process.
  process.stdout.write(summary, () => process.exit(tests.length > 0 && counts.failed === 0 ? 0 : 1));
}
