import { Scheduler } from "./scheduler.js";

/** A clock that jumps from one deadline to the next, so that nothing sleeps. */
export class VirtualTime {
  /** In milliseconds. */
  now = 0;
  readonly scheduler = new Scheduler(
    () => this.now,
    () => undefined,
  );

  /** Runs everything that is due in the next `seconds`, or until `isDone` says so. */
  advance(seconds: number, isDone?: (this: void) => boolean): void {
    const end = this.now + seconds * 1000;
    while (this.scheduler.nextDeadline() <= end) {
      if (isDone?.() === true) return;
      this.now = Math.max(this.now, this.scheduler.nextDeadline());
      this.scheduler.run();
    }
    this.now = end;
  }
}
