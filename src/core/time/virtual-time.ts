import { Scheduler } from "./scheduler.js";

/** The first moment of 2030, so that every run has the same dates. */
const ORIGIN = 1_893_456_000_000;

/** A clock that jumps from one deadline to the next, so that nothing sleeps. Times are in milliseconds. */
export class VirtualTime {
  now = 0;
  readonly scheduler = new Scheduler(
    () => this.now,
    () => undefined,
    ORIGIN,
  );

  /** In whole milliseconds, as `Date.now` gives. */
  readonly unixTime = (): number => Math.floor(this.scheduler.origin + this.now);

  /** Runs what is due next and returns true, or else moves to `end`. */
  step(end: number): boolean {
    const deadline = this.scheduler.nextDeadline();
    this.now = Math.max(this.now, Math.min(deadline, end));
    if (deadline <= end) this.scheduler.run();
    return deadline <= end;
  }

  advance(seconds: number): void {
    const end = this.now + seconds * 1000;
    while (this.step(end));
  }
}
