import { writeFileSync } from "node:fs";
import { InputError } from "../core/js/input-error.js";
import { asLogText } from "../script/node-output.js";
import type { Profile } from "../server/profiler/profile.js";
import { functionTimes, toCpuProfile } from "../server/profiler/tree.js";

const SHOWN_FUNCTIONS = 10;

/** Writes the file for `--profile`, and shows the hottest functions on standard error. */
export function saveProfile({ root }: Profile, file: string): void {
  const column = (ms: number): string => ms.toFixed(1).padStart(9);
  const rows = functionTimes(root)
    .slice(0, SHOWN_FUNCTIONS)
    .map(
      ({ name, place, selfMs, totalMs }) =>
        `${column(selfMs)}${column(totalMs)}  ${asLogText(`${name} (${place})`)}`,
    );
  console.error([`\n   own ms total ms  of ${root.totalMs.toFixed(1)} ms`, ...rows].join("\n"));
  try {
    writeFileSync(file, toCpuProfile(root));
  } catch (error) {
    throw new InputError(`Cannot write the profile: ${(error as Error).message}`);
  }
  console.error(`Open ${asLogText(file)} in speedscope, or in the Performance panel of Chrome's tools`);
}
