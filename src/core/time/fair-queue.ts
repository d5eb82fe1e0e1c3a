import type { Scheduler, Task } from "./scheduler.js";

/** How long a client's messages, a room's tick or a room's timers may run before the others get their turn. */
export const SLICE_MS = 1;

/** One user of a process's time. Its work runs at once until it has spent a slice, and then waits in the fair queue. */
export class Share {
  /** The time that its present stretch of work has taken. */
  spentMs = 0;
  /** Its place in the queue. It grows with the time that the share has spent. */
  virtualTime = 0;
  isWaiting = false;
  private readAt = 0;

  constructor(private readonly queue: FairQueue) {}

  isSpent(): boolean {
    return this.spentMs > SLICE_MS;
  }

  /** Call this before some work. Work that follows closely on the last counts as one stretch with it. */
  start(): number {
    const now = this.queue.scheduler.now();
    if (now - this.readAt > SLICE_MS && !this.isSpent()) this.spentMs = 0;
    this.queue.hasOtherWorkRun = true;
    this.readAt = now;
    return now;
  }

  /** Call this after each step of the work. */
  charge(): void {
    const now = this.queue.scheduler.now();
    this.spentMs += now - this.readAt;
    this.readAt = now;
  }

  /** Runs a task in a later turn, with a new slice. */
  defer(task: Task): void {
    this.queue.add(this, task, this.readAt + this.spentMs);
  }

  /** Runs a task now, or later if the slice is spent. It does nothing if the task is waiting already. */
  run(task: Task): void {
    if (this.isWaiting) return;
    if (this.isSpent()) this.defer(task);
    else task();
  }
}

/**
 * The work of those who have spent their slice. Whoever has used the least time goes first, and the queue as a whole
 * takes half of the process while there is other work, and all of it while there is none. It decides only when work
 * runs, and so shows in a room as the order of its events.
 */
export class FairQueue {
  /** Whether work outside the queue has run since the queue's last turn. */
  hasOtherWorkRun = false;
  private readonly waiting: { share: Share; task: Task }[] = [];
  private virtualTime = 0;
  /** Until then the other work has had less time than the queue. */
  private restsUntil = 0;
  private isScheduled = false;

  constructor(readonly scheduler: Scheduler) {}

  add(share: Share, task: Task, restsUntil: number): void {
    share.virtualTime = Math.max(share.virtualTime, this.virtualTime) + share.spentMs;
    share.isWaiting = true;
    this.waiting.push({ share, task });
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.restsUntil = Math.max(restsUntil, this.scheduler.now());
    this.scheduler.soon(this.takeTurn);
  }

  private readonly takeTurn = (): void => {
    const { scheduler, waiting } = this;
    this.isScheduled = waiting.length > 0;
    if (!this.isScheduled) return;
    // The next turn is planned first, so that a task which throws cannot strand the others.
    scheduler.soon(this.takeTurn);
    const startedAt = scheduler.now();
    if (startedAt >= this.restsUntil || !this.hasOtherWorkRun) {
      const owedMs = startedAt - this.restsUntil;
      let spentMs = 0;
      while (waiting.length > 0) {
        this.runFirst();
        spentMs = scheduler.now() - startedAt;
        if (spentMs >= owedMs) break;
      }
      this.restsUntil = startedAt + 2 * spentMs;
    }
    this.hasOtherWorkRun = false;
  };

  private runFirst(): void {
    const { waiting } = this;
    let first = 0;
    for (let index = 1; index < waiting.length; index++)
      if (waiting[index].share.virtualTime < waiting[first].share.virtualTime) first = index;
    const [{ share, task }] = waiting.splice(first, 1);
    this.virtualTime = share.virtualTime;
    share.spentMs = 0;
    share.isWaiting = false;
    task();
  }
}
