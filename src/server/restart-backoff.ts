import type { Log } from "../core/log.js";
import type { Scheduler } from "../core/time/scheduler.js";

/** The wait before `main` or a service starts again doubles each time, and is forgotten once it has run this long. */
const FIRST_RESTART_SECONDS = 0.5;
const LONGEST_RESTART_SECONDS = 30;

/** After this many failures of rooms in quick succession, new ones open only this far apart. */
const FREE_FAILURES = 5;
const MS_PER_FAILURE = 3000;

/** Slows the opening of rooms after failures. A runaway pauses every room, so nobody may cause such pauses one after another. */
export class RestartBackoff {
  /** When the failures so far will have been forgotten, at one for each `MS_PER_FAILURE`. */
  private forgottenAt = -Infinity;
  private openedAt = -Infinity;
  private hasWarned = false;
  /** For each room that is always open and has ended: its last wait, and when that is over. */
  private readonly restarts = new Map<string, { seconds: number; at: number }>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly log: Log,
  ) {}

  isSlowing(): boolean {
    return this.forgottenAt - this.scheduler.now() > FREE_FAILURES * MS_PER_FAILURE;
  }

  allowsNewRoom(): boolean {
    return !this.isSlowing() || this.scheduler.now() - this.openedAt >= MS_PER_FAILURE;
  }

  /** For a room that is always open. */
  allowsRestart(name: string): boolean {
    return this.scheduler.now() >= (this.restarts.get(name)?.at ?? -Infinity);
  }

  noteOpening(): void {
    this.openedAt = this.scheduler.now();
  }

  /** However many rooms have failed, the slowing ends `MS_PER_FAILURE` after the last of them. */
  noteFailure(): void {
    const now = this.scheduler.now();
    if (this.forgottenAt <= now) this.hasWarned = false;
    const owedMs = Math.min(Math.max(this.forgottenAt - now, 0), FREE_FAILURES * MS_PER_FAILURE);
    this.forgottenAt = now + owedMs + MS_PER_FAILURE;
    if (this.hasWarned || !this.isSlowing()) return;
    this.hasWarned = true;
    this.log(
      "warn",
      `More than ${FREE_FAILURES} rooms have failed in quick succession. While rooms keep failing, new ones open ` +
        `${MS_PER_FAILURE / 1000} s apart and the server is not ready. A reload ends this.`,
    );
  }

  /** Returns the seconds until a room that is always open may start again. */
  noteEnd(name: string): number {
    const now = this.scheduler.now();
    const last = this.restarts.get(name);
    const wasHealthy = last === undefined || now - last.at > LONGEST_RESTART_SECONDS * 1000;
    const seconds = wasHealthy ? FIRST_RESTART_SECONDS : Math.min(last.seconds * 2, LONGEST_RESTART_SECONDS);
    this.restarts.set(name, { seconds, at: now + seconds * 1000 });
    return seconds;
  }

  /** A new version of the game may have mended what failed. */
  clear(): void {
    this.forgottenAt = -Infinity;
    this.restarts.clear();
  }
}
