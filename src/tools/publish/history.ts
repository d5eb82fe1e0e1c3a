import type { Content, Delta, Pointer, Release } from "../../core/update/format.js";

export const HISTORY_FORMAT = 1;

export interface PastRelease extends Release {
  /** Outlives pruning, since players may still run the release. */
  protocol: Content;
  /** Those that make its manifest. */
  deltas: Delta[];
  isPruned: boolean;
}

/** All that the publisher remembers. The pointer is made from it. */
export interface History {
  format: number;
  game: string;
  sequence: number;
  required: number;
  /** The newest first. */
  releases: PastRelease[];
}

/** Those that players may still play. */
export function allowedReleases({ releases, required }: History): PastRelease[] {
  return releases.filter(({ order }) => order >= required);
}

/** Those that reach some device which no newer one does. */
function offeredReleases(history: History): PastRelease[] {
  const offered: PastRelease[] = [];
  for (const release of allowedReleases(history)) {
    const isCovered = offered.some(
      ({ rollout, leastHost }) => rollout >= release.rollout && leastHost <= release.leastHost,
    );
    if (!isCovered && !release.isPruned) offered.push(release);
  }
  return offered;
}

/** The newest `count` that have their files, and any that the pointer offers. */
export function recentReleases(history: History, count: number): PastRelease[] {
  const offered = offeredReleases(history);
  return history.releases
    .filter(({ isPruned }) => !isPruned)
    .filter((release, index) => index < count || offered.includes(release));
}

export function pointerOf(history: History, expires: number): Pointer {
  const { game, sequence, required } = history;
  const releases = offeredReleases(history);
  return { game, sequence, expires, required, releases, deltas: releases.flatMap(({ deltas }) => deltas) };
}
