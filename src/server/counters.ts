import type { Hello } from "../core/link/frames.js";

/** Clients choose the numbers of releases, so any others share one count. */
const MOST_RELEASES = 100;

export function countRelease(counts: Map<string, number>, release: number | undefined): void {
  const own = release === undefined ? "none" : String(release);
  const label = counts.has(own) || counts.size < MOST_RELEASES ? own : "other";
  counts.set(label, (counts.get(label) ?? 0) + 1);
}

/** What has happened in a server so far, for its metrics. */
export class Counters {
  joins = 0;
  failedHandshakes = 0;
  redirects = 0;
  errors = 0;
  crashes = 0;
  /** The joins that told of a rollback, by the release that did not start. */
  readonly rollbacks = new Map<string, number>();

  noteJoin({ rolledBack = 0 }: Hello): void {
    this.joins++;
    if (rolledBack > 0) countRelease(this.rollbacks, rolledBack);
  }
}
