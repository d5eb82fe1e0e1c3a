// Tells the publisher of edits that no release carries.

import { SETTINGS_FILE } from "../../game/settings.js";
import { sha256 } from "./content.js";
import type { ScannedGame } from "./scan.js";
import { listPaths } from "./summary.js";

const PACKAGE_SETTINGS = ["releaseKeys", "serverUrl", "updatesUrl"] as const;

/** A hash of each file and setting that only a package can change, by its name. */
export function packageOnlyHashes({
  hostFiles,
  sharedHostFiles,
  settings,
}: ScannedGame): Record<string, string> {
  return Object.fromEntries([
    ...[...hostFiles, ...sharedHostFiles].map(({ path, hash }) => [path, hash]),
    ...PACKAGE_SETTINGS.map((name) => [
      `"${name}" in ${SETTINGS_FILE}`,
      sha256(Buffer.from(String(settings[name]))),
    ]),
  ]) as Record<string, string>;
}

/** Lines to add to a release's summary; empty if nothing has changed, or if there is nothing to compare with. */
export function describePackageChanges(
  before: Record<string, string> | undefined,
  after: Record<string, string>,
): string {
  if (before === undefined) return "";
  const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
  if (changed.length === 0) return "";
  return [
    "\nNo release carries these edits. They need a new package, from `tidewire build`:",
    ...listPaths("changed", changed),
    'If this release\'s scripts rely on them, raise "hostVersion", and run `release --amend --least-host` with it before you upload.',
  ].join("\n");
}
