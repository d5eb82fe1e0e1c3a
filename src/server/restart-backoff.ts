import type { Scheduler } from "../core/time/scheduler.js";

/** The wait before `main` starts again doubles each time, and is forgotten once it has run this long. */
const FIRST_RESTART_SECONDS = 0.5;
const LONGEST_RESTART_SECONDS = 30;

/** After this many failures of rooms in quick succession, new ones open only this far apart. */
const FREE_FAILURES = 5;
const MS_PER_FAILURE = 3000;

/** Slows the opening of rooms after failures. A runaway pauses every room, so nobody may buy such pauses one after another. */
export class RestartBackoff {
  private coolsUntil = -Infinity;
  private restartSeconds = 0;
  private mainRestartsAt = -Infinity;

  constructor(private readonly scheduler: Scheduler) {}

  allows(isMain: boolean): boolean {
    return (
      this.scheduler.now() >=
      (isMain ? this.mainRestartsAt : this.coolsUntil - FREE_FAILURES * MS_PER_FAILURE)
    );
  }

  noteFailure(): void {
    this.coolsUntil = Math.max(this.coolsUntil, this.scheduler.now()) + MS_PER_FAILURE;
  }

  /** Returns the seconds until `main` may start again. */
  noteEndOfMain(): number {
    const now = this.scheduler.now();
    const wasHealthy = now - this.mainRestartsAt > LONGEST_RESTART_SECONDS * 1000;
    const doubled = Math.max(wasHealthy ? 0 : this.restartSeconds * 2, FIRST_RESTART_SECONDS);
    this.restartSeconds = Math.min(doubled, LONGEST_RESTART_SECONDS);
    this.mainRestartsAt = now + this.restartSeconds * 1000;
    return this.restartSeconds;
  }
}
