import type { Content, Delta, Pointer, Release } from "../../core/update/format.js";

export const HISTORY_FORMAT = 1;

export interface PastRelease extends Release {
  /** The protocol is never pruned, since players may still run the release. */
  protocol: Content;
  /** The deltas that make its manifest. */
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

/** The releases that players may still play. */
export function allowedReleases({ releases, required }: History): PastRelease[] {
  return releases.filter(({ order }) => order >= required);
}

/** The releases that reach some device which no newer release reaches. */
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

/** The newest `count` releases that are not pruned, and any other that the pointer offers. */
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
