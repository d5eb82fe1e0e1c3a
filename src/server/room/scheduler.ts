import { Scheduler, type Timer } from "../../core/time/scheduler.js";

/**
 * A room's own deadlines. The process has one timer for all of them, and its task is the room's `timer` event.
 * So nothing runs in a room but through its events, and closing the room cancels all that it had planned.
 */
export class RoomScheduler extends Scheduler {
  private readonly timer: Timer;
  private isQueued = false;
  private isStopped = false;

  constructor(
    private readonly parent: Scheduler,
    private readonly onDue: () => void,
  ) {
    super(parent.now, (deadline) => this.arm(deadline), parent.origin);
    this.timer = { deadline: Infinity, order: 0, task: onDue, position: -1 };
  }

  override run(): void {
    try {
      super.run();
    } finally {
      this.arm(this.nextDeadline());
    }
  }

  stop(): void {
    this.isStopped = true;
    this.parent.cancel(this.timer);
  }

  private arm(deadline: number): void {
    if (this.isStopped || this.isQueued) return;
    if (deadline === Infinity) this.parent.cancel(this.timer);
    else if (deadline !== -Infinity) this.parent.move(this.timer, deadline);
    else {
      this.isQueued = true;
      this.parent.soon(() => {
        this.isQueued = false;
        this.onDue();
      });
    }
  }
}
