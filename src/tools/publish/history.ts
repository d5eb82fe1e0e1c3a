import type { Content, Delta, Pointer, Release } from "../../core/update/format.js";

/**
 * Format 2 is format 1 with a release that has `features`. A publisher that knows only format 1 must refuse it, since
 * it would offer that release to every package.
 */
export const HISTORY_FORMATS = [1, 2];

/** How many older releases a device can fall back on, when the newest does not start. Each adds a line to the pointer. */
const FALLBACKS = 3;

export interface PastRelease extends Release {
  /** The protocol is never pruned, since players may still run the release. */
  protocol: Content;
  /** The deltas that make its manifest. */
  deltas: Delta[];
  isPruned: boolean;
  /** Equal for releases that have the same files. The first released publisher did not record it. */
  filesHash?: string;
  /** The messages that its scripts name as states, if any. The server's scripts are not among its files. */
  stateTypes?: string[];
}

/** All that the publisher remembers. The pointer is made from it. */
export interface History {
  format: number;
  game: string;
  sequence: number;
  required: number;
  /** The newest first. */
  releases: PastRelease[];
  /** What only a package can change, as it was at the last release: a hash for each name. */
  packageOnly?: Record<string, string>;
}

export function formatOf({ releases }: History): number {
  return releases.some(({ features }) => features !== undefined) ? 2 : 1;
}

export function haveSameFiles(first: PastRelease, second: PastRelease): boolean {
  return first.filesHash !== undefined && first.filesHash === second.filesHash;
}

/** Whether a later release went back to the files of an earlier one, as `--rollback` does, and so undid this one. */
export function wasUndone({ releases }: History, release: PastRelease): boolean {
  const index = releases.indexOf(release);
  const earlier = new Set(releases.slice(index + 1).map(({ filesHash }) => filesHash));
  earlier.delete(undefined);
  earlier.delete(release.filesHash);
  return releases.slice(0, index).some(({ filesHash }) => earlier.has(filesHash));
}

/** The releases that players may still play. */
export function allowedReleases({ releases, required }: History): PastRelease[] {
  return releases.filter(({ order }) => order >= required);
}

/** Whether every device that can take the older release can take the newer. */
function covers(newer: Release, older: Release): boolean {
  return (
    newer.rollout >= older.rollout &&
    newer.leastHost <= older.leastHost &&
    (newer.features ?? []).every((name) => older.features?.includes(name))
  );
}

/** The releases that reach some device which no newer release reaches. */
function offeredReleases(history: History): PastRelease[] {
  const offered: PastRelease[] = [];
  for (const release of allowedReleases(history)) {
    if (!release.isPruned && !offered.some((newer) => covers(newer, release))) offered.push(release);
  }
  return offered;
}

/** The offered releases, and the fallbacks for each: older ones that all devices got and that nobody has undone. */
function listedReleases(history: History, offered: PastRelease[]): PastRelease[] {
  const listed: PastRelease[] = [];
  for (const release of allowedReleases(history).filter(({ isPruned }) => !isPruned)) {
    const preferred = listed.filter((newer) => covers(newer, release));
    const isFallback =
      release.rollout === 100 &&
      preferred.length <= FALLBACKS &&
      !preferred.some((newer) => haveSameFiles(newer, release)) &&
      !wasUndone(history, release);
    if (isFallback || offered.includes(release)) listed.push(release);
  }
  return listed;
}

/** The newest `count` releases that are not pruned, and any other that some device is offered. */
export function recentReleases(history: History, count: number): PastRelease[] {
  const offered = offeredReleases(history);
  return history.releases
    .filter(({ isPruned }) => !isPruned)
    .filter((release, index) => index < count || offered.includes(release));
}

export function pointerOf(history: History, expires: number): Pointer {
  const { game, sequence, required } = history;
  const offered = offeredReleases(history);
  const releases = listedReleases(history, offered);
  // Below the required release, the first released updater takes the first line that it can run, whatever its rollout.
  if (required > 0) {
    const rank = ({ rollout }: Release): number => (rollout === 100 ? 0 : rollout > 0 ? 1 : 2);
    releases.sort((first, second) => rank(first) - rank(second));
  }
  return { game, sequence, expires, required, releases, deltas: offered.flatMap(({ deltas }) => deltas) };
}
