import type { Clock } from "../clock/clock.js";

/** Playback runs this many ticks behind: one tick to interpolate towards, and one that may be lost. */
const BUFFERED_TICKS = 2;
/** A packet that is later than this was stalled, and says nothing about the next. */
const MOST_JITTER_MS = 200;
const JITTER_SMOOTHING = 0.05;
/** While the delay changes, the world runs this much faster or slower. */
const SLEW = 0.1;

/** Chooses the moment that a client shows: far enough behind the shared clock to have a pose on either side. */
export class Playback {
  /** The time between the server's ticks. All times here are in milliseconds. */
  period = 0;
  private delay: number | undefined = undefined;
  private jitter = 0;
  private newest = 0;
  private shown = 0;
  private delayUpdatedAt = 0;

  constructor(private readonly clock: Clock) {}

  /** Call this for each packet, with the time at which the server sent it. */
  onPacket(time: number): void {
    const clock = this.clock;
    this.newest = Math.max(this.newest, time);
    if (!clock.isReady()) return;
    const lateness = clock.now() - time - clock.oneWayDelay() * 1000;
    this.jitter += (Math.max(0, Math.min(lateness, MOST_JITTER_MS)) - this.jitter) * JITTER_SMOOTHING;
  }

  /** The server's time that is to be shown now. It never runs backwards. */
  time(): number {
    this.shown = Math.max(this.shown, this.clock.isReady() ? this.delayedNow() : this.newest);
    return this.shown;
  }

  private delayedNow(): number {
    const now = this.clock.now();
    const wanted = this.clock.oneWayDelay() * 1000 + BUFFERED_TICKS * this.period + 2 * this.jitter;
    const delay = this.delay ?? wanted;
    const most = (now - this.delayUpdatedAt) * SLEW;
    this.delay = delay + Math.max(-most, Math.min(wanted - delay, most));
    this.delayUpdatedAt = now;
    return now - this.delay;
  }
}
