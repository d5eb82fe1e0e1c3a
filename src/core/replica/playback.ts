import type { Clock } from "../clock/clock.js";

/** Playback runs this many ticks behind: one tick to interpolate towards, and one that may be lost. */
export const BUFFERED_TICKS = 2;
/** A packet that is later than this was stalled, and says nothing about the next. */
const MOST_JITTER_MS = 200;
const JITTER_SMOOTHING = 0.05;
/** A hidden tab has no frames, and must not keep poses for its last one. */
const LONGEST_KEPT_MS = 1500;
/** While the delay changes, the world runs this much faster or slower. */
export const SLEW = 0.1;
/** A snapshot that comes in time takes this much off the delay, and a late one puts this much back. So about 1 in 100 is late. */
const TRIM_PER_SNAPSHOT_MS = 0.125;
const TRIM_LOST_MS = 12.5;
/** After this long without a snapshot, nothing shows any more that a shorter delay is enough. */
const TRIM_LIFETIME_MS = 1000;

/** Chooses the moment that a client shows: far enough behind the shared clock to have a pose on either side. */
export class Playback {
  /** The time between the server's ticks. All times here are in milliseconds. */
  period = 0;
  /** While an input is sampled: the moment that the input says it was aimed at. */
  pinnedTime: number | undefined = undefined;
  /** The moment that the last frame showed, at which the next input will be sampled. */
  keptTime: number | undefined = undefined;
  private delay: number | undefined = undefined;
  private jitter = 0;
  /** How much of the second tick's delay this link can do without. */
  private trim = 0;
  private lastSnapshot = -Infinity;
  private newest = 0;
  private shown = 0;
  private delayUpdatedAt = 0;

  constructor(private readonly clock: Clock) {}

  /** Call this for each packet, with the time at which the server sent it. */
  onPacket(time: number): void {
    const clock = this.clock;
    this.newest = Math.max(this.newest, time);
    if (time - this.lastSnapshot > TRIM_LIFETIME_MS) this.trim = 0;
    if (!clock.isReady()) return;
    const lateness = clock.now() - time - clock.oneWayDelay() * 1000;
    this.jitter += (Math.max(0, Math.min(lateness, MOST_JITTER_MS)) - this.jitter) * JITTER_SMOOTHING;
  }

  /** Unlike poses, a predicted entity's snapshots come in every tick. So they tell how short a delay the link allows. */
  onSnapshot(time: number): void {
    const before = this.lastSnapshot;
    this.newest = Math.max(this.newest, time);
    this.lastSnapshot = Math.max(before, time);
    if (time <= before || !this.clock.isReady()) return;
    const isLate = this.clock.now() - this.wantedDelay() > before;
    this.trim = Math.max(
      0,
      Math.min(this.trim + (isLate ? -TRIM_LOST_MS : TRIM_PER_SNAPSHOT_MS), this.period),
    );
  }

  /** The moment that is really on show: while packets are held up, entities stand where the newest tick left them. */
  seenTime(): number {
    return Math.min(this.time(), this.newest);
  }

  /** Poses from before this moment can be dropped. */
  oldestNeeded(): number {
    const time = this.time();
    return Math.max(Math.min(time, this.keptTime ?? time), time - LONGEST_KEPT_MS);
  }

  /** The server's time that is to be shown now. Unless it is pinned, it never runs backwards. */
  time(): number {
    if (this.pinnedTime !== undefined) return this.pinnedTime;
    this.shown = Math.max(this.shown, this.clock.isReady() ? this.delayedNow() : this.newest);
    return this.shown;
  }

  private wantedDelay(): number {
    return this.clock.oneWayDelay() * 1000 + BUFFERED_TICKS * this.period + 2 * this.jitter - this.trim;
  }

  private delayedNow(): number {
    const now = this.clock.now();
    const wanted = this.wantedDelay();
    const delay = this.delay ?? wanted;
    const most = (now - this.delayUpdatedAt) * SLEW;
    this.delay = delay + Math.max(-most, Math.min(wanted - delay, most));
    this.delayUpdatedAt = now;
    return now - this.delay;
  }
}
