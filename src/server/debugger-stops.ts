import type { Scheduler, Task, Timer } from "../core/time/scheduler.js";

/**
 * Knows when a debugger has had any of the process's rooms stopped. A request may be waiting for such a room, perhaps
 * through other rooms, so a timeout that has overlapped a stop starts again.
 */
export class DebuggerStops {
  private readonly stoppedRooms = new Set<object>();
  private lastEndedAt = -Infinity;

  constructor(private readonly scheduler: Scheduler) {}

  begin(room: object): void {
    this.stoppedRooms.add(room);
  }

  end(room: object): void {
    if (this.stoppedRooms.delete(room)) this.lastEndedAt = this.scheduler.now();
  }

  hasStoppedSince(time: number): boolean {
    return this.stoppedRooms.size > 0 || this.lastEndedAt > time;
  }

  /** Runs a task once this many seconds have passed in which no room was stopped. They count from `startedAt`. */
  timeout(seconds: number, task: Task, startedAt = this.scheduler.now()): Timer {
    const { scheduler } = this;
    const timer = scheduler.at(startedAt + seconds * 1000, () => {
      if (!this.hasStoppedSince(timer.deadline - seconds * 1000)) task();
      else scheduler.move(timer, scheduler.now() + seconds * 1000);
    });
    return timer;
  }
}
