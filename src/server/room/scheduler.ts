import type { Share } from "../../core/time/fair-queue.js";
import { Scheduler, type Task, type Timer } from "../../core/time/scheduler.js";

/** Tasks that keep adding tasks let a due timer through after this many, and end the turn where time stands still. */
const MOST_TASKS_IN_A_ROW = 256;

/**
 * A room's own deadlines. The process has one timer for all of them, and each task runs in a `timer` event of its own.
 * So nothing runs in a room but through its events, and closing the room cancels all that it had planned.
 */
export class RoomScheduler extends Scheduler {
  private readonly timer: Timer;
  /** Set while a turn is planned or running. That turn arms the timer when it ends. */
  private hasTurn = false;
  private isStopped = false;
  private pausedAt: number | undefined;
  private tasksInARow = 0;

  constructor(
    private readonly parent: Scheduler,
    private readonly share: Share,
    private readonly onDue: () => void,
    now = parent.now,
  ) {
    super(now, (deadline) => this.arm(deadline), parent.origin);
    this.timer = { deadline: Infinity, order: 0, task: this.askForTurn, position: -1 };
  }

  /** Runs one task. */
  override run(): void {
    const mayTimerRun = !this.hasTasks() || ++this.tasksInARow >= MOST_TASKS_IN_A_ROW;
    if (mayTimerRun) this.tasksInARow = 0;
    if (mayTimerRun && this.hasDueTimer(this.now(), Infinity)) this.runFirstTimer();
    else this.soonTasks.shift()?.();
  }

  override atEndOfTurn(task: Task): void {
    this.soon(task);
  }

  stop(): void {
    this.isStopped = true;
    this.parent.cancel(this.timer);
  }

  /** Nothing runs until `resume`, and the time between does not count towards any deadline. */
  pause(): void {
    this.pausedAt = this.now();
    this.parent.cancel(this.timer);
  }

  resume(): void {
    const pausedMs = this.now() - this.pausedAt!;
    for (const timer of this.heap) timer.deadline += pausedMs;
    this.pausedAt = undefined;
    this.arm(this.nextDeadline());
  }

  private get mayRun(): boolean {
    return !this.isStopped && this.pausedAt === undefined;
  }

  private readonly askForTurn = (): void => {
    this.hasTurn = true;
    this.share.run(this.takeTurn);
  };

  /** The clock decides only how many `timer` events come together. */
  private readonly takeTurn = (): void => {
    const { share, timersSet } = this;
    const startedAt = share.start();
    try {
      for (let tasks = 0; this.mayRun && !share.isSpent() && tasks < MOST_TASKS_IN_A_ROW;) {
        if (this.hasTasks()) tasks++;
        else if (!this.hasDueTimer(startedAt, timersSet)) break;
        this.onDue();
        share.charge();
      }
    } finally {
      this.hasTurn = false;
      this.arm(this.nextDeadline());
    }
  };

  private arm(deadline: number): void {
    if (!this.mayRun || this.hasTurn) return;
    if (deadline === Infinity) this.parent.cancel(this.timer);
    else if (deadline !== -Infinity) this.parent.move(this.timer, deadline);
    else {
      this.hasTurn = true;
      this.parent.cancel(this.timer);
      this.parent.soon(this.askForTurn);
    }
  }
}
