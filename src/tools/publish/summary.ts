import type { Content, Delta, Manifest } from "../../core/update/format.js";
import { formatBytes } from "../../core/update/size.js";
import type { History, PastRelease } from "./history.js";

const MOST_LISTED = 20;

export interface OpenRelease {
  release: PastRelease;
  manifest: Manifest;
}

/** Says which devices get the newest release. */
export function describeAudience({ releases: [{ order, rollout, leastHost }], required }: History): string {
  const requirement = required === order ? " It is required." : "";
  return `release ${order}, for ${rollout}% of devices with host version ${leastHost} or later.${requirement}`;
}

/** Lines to add to a summary, if the newest release needs features that the one before it did not. */
export function describeNewFeatures({ releases }: History, places: ReadonlyMap<string, string>): string {
  const added = (releases[0].features ?? []).filter(
    (name) => releases.at(1)?.features?.includes(name) !== true,
  );
  if (added.length === 0) return "";
  return [
    "\nA package that you build now can run it. An older package is not offered it if its library lacks any of these:",
    ...listPaths(
      "uses",
      added.map((name) => `${name}, in ${places.get(name)}`),
    ),
    "If the scripts work without them, run `release --amend --any-library`.",
  ].join("\n");
}

export function listPaths(change: string, paths: string[]): string[] {
  const lines = paths.slice(0, MOST_LISTED).map((path) => `  ${change} ${path}`);
  return paths.length > MOST_LISTED ? [...lines, `  ${change} ${paths.length - MOST_LISTED} more`] : lines;
}

function describeChanges(old: Manifest | undefined, next: Manifest): string[] {
  const before = new Map(old?.files.map(({ path, hash }) => [path, hash]));
  const after = new Map(next.files.map(({ path, hash }) => [path, hash]));
  const paths = [...after.keys()];
  const lines = [
    ...listPaths(
      "added  ",
      paths.filter((path) => !before.has(path)),
    ),
    ...listPaths(
      "changed",
      paths.filter((path) => before.has(path) && before.get(path) !== after.get(path)),
    ),
    ...listPaths(
      "removed",
      [...before.keys()].filter((path) => !after.has(path)),
    ),
  ];
  return lines.length > 0 ? lines : ["  no file has changed"];
}

/** The fewest bytes that bring the wanted content to a device that has the `owned` content. */
function downloadBytes(wanted: Content[], deltas: Delta[], owned: Content[]): number {
  const hashes = new Set(owned.map(({ hash }) => hash));
  const costs = new Map(wanted.map(({ hash, packedSize }) => [hash, hashes.has(hash) ? 0 : packedSize]));
  for (const { from, to, packedSize } of deltas) {
    if (hashes.has(from)) costs.set(to, Math.min(costs.get(to)!, packedSize));
  }
  return [...costs.values()].reduce((sum, cost) => sum + cost, 0);
}

/** What has changed since the first of `bases`, and what a player downloads who has each of them. */
export function describeRelease(next: OpenRelease, bases: OpenRelease[], pointerBytes: number): string {
  const contentOf = ({ release, manifest }: OpenRelease): Content[] => [release.manifest, ...manifest.files];
  const deltas = [...next.release.deltas, ...next.manifest.deltas];
  const download = (owned: Content[]): string =>
    formatBytes(pointerBytes + downloadBytes(contentOf(next), deltas, owned));
  return [
    ...describeChanges(bases.at(0)?.manifest, next.manifest),
    "A player downloads",
    ...bases.map((base) => `  ${download(contentOf(base))} from release ${base.release.order}`),
    `  ${download([])} at most`,
  ].join("\n");
}
