import type { Cron } from "croner";
import type { Timer } from "../../core/time/scheduler.js";
import type { RoomContext } from "../../server/room/context.js";
import { loadProgress, saveProgress } from "./progress.js";

/** Calls the game's function, and then `done`. The function's error has been logged by then. */
export type RunJob = (dueTime: number, done: (hasSucceeded: boolean) => void) => void;

export interface Plan {
  readonly expression: string;
  readonly cron: Cron;
  readonly run: RunJob;
  /** In Unix milliseconds. A new job, or one with a new expression, is not run for earlier times. */
  readonly startedAt: number;
}

/** A test may change the date at any time, so a job looks at it this often. */
const LONGEST_SLEEP_MS = 1000;
const LONGEST_RETRY_SECONDS = 300;
const SLOW_SECONDS = 600;

/** Runs a job for each of its due times, in order and one at a time, and goes on only when a run has succeeded. */
export class Job {
  private plan: Plan | undefined;
  private isLooping = false;
  private failures = 0;
  private timer: Timer | undefined;
  private readonly key: string;

  constructor(
    private readonly room: RoomContext,
    private readonly name: string,
  ) {
    this.key = `${room.lease.name}/${name}`;
    room.hooks.onClosed.push(() => {
      this.plan = undefined;
      room.server.scheduler.cancel(this.timer);
    });
  }

  get isPlanned(): boolean {
    return this.plan !== undefined;
  }

  /** A run that is under way ends first. Without a plan the job stops. */
  setPlan(plan: Plan | undefined): void {
    this.plan = plan;
    this.failures = 0;
    if (!this.isLooping) void this.loop();
  }

  private async loop(): Promise<void> {
    this.isLooping = true;
    for (let plan; (plan = this.plan) !== undefined;) {
      try {
        await this.follow(plan);
      } catch (error) {
        if (this.plan !== plan) continue;
        const seconds = Math.min(2 ** this.failures++, LONGEST_RETRY_SECONDS);
        this.room.log(
          "warn",
          `The job "${this.name}" tries again in ${seconds} s: ${(error as Error).message}`,
        );
        await this.sleepUntil(this.room.server.store.now() + seconds * 1000, plan);
      }
    }
    this.isLooping = false;
  }

  /** Returns when the job has another plan, or none. */
  private async follow(plan: Plan): Promise<void> {
    const { store } = this.room.server;
    const { expression, cron, startedAt } = plan;
    const save = (doneUntil: number): Promise<void> =>
      saveProgress(store, this.key, { cron: expression, doneUntil });
    const stored = await loadProgress(store, this.key);
    if (stored?.cron !== expression) await save(startedAt);
    for (let last = stored?.cron === expression ? stored.doneUntil : startedAt; ;) {
      // An expression that names years has a last time.
      const due = cron.nextRun(new Date(last))?.getTime() ?? Infinity;
      await this.sleepUntil(due, plan);
      if (!(await this.run(plan, due))) return;
      await save((last = due));
      this.failures = 0;
    }
  }

  /** Resolves with false if the plan has changed before the run could start. The inbox waits until the room has loaded. */
  private run(plan: Plan, due: number): Promise<boolean> {
    const { inbox, server, log } = this.room;
    if (this.plan !== plan) return Promise.resolve(false);
    const time = new Date(due).toISOString();
    return new Promise((resolve, reject) =>
      inbox.post(() => {
        if (this.plan !== plan) return resolve(false);
        this.timer = server.scheduler.after(SLOW_SECONDS, () =>
          log(
            "error",
            `The job "${this.name}" for ${time} has not ended after ${SLOW_SECONDS} s, and its later times wait`,
          ),
        );
        plan.run(due, (hasSucceeded) => {
          server.scheduler.cancel(this.timer);
          if (hasSucceeded) resolve(true);
          else reject(new Error(`its run for ${time} has failed`));
        });
      }),
    );
  }

  private async sleepUntil(unixTime: number, plan: Plan): Promise<void> {
    const { scheduler, store } = this.room.server;
    while (this.plan === plan && store.now() < unixTime) {
      const seconds = Math.min(unixTime - store.now(), LONGEST_SLEEP_MS) / 1000;
      await new Promise<void>((resolve) => (this.timer = scheduler.after(seconds, resolve)));
    }
  }
}
