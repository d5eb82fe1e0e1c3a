import { Queue } from "../collections.js";

export type Task = (this: void) => void;

export interface Timer {
  deadline: number;
  /** Breaks ties, so that timers with one deadline fire in the order they were set. */
  order: number;
  readonly task: Task;
  /** Its place in the heap, or -1 once it has fired or been cancelled. */
  position: number;
}

function precedes(first: Timer, second: Timer): boolean {
  return (
    first.deadline < second.deadline || (first.deadline === second.deadline && first.order < second.order)
  );
}

function runQueued(tasks: Queue<Task>): void {
  for (let left = tasks.size; left > 0; left--) tasks.shift()?.();
}

/**
 * Every deadline of one host. It has no clock and no loop of its own: the host calls `run` at
 * `nextDeadline`, and `wake` tells it that this moment has come nearer. Times are in milliseconds.
 */
export class Scheduler {
  protected readonly heap: Timer[] = [];
  protected readonly soonTasks = new Queue<Task>();
  private readonly lastTasks = new Queue<Task>();
  protected timersSet = 0;
  /** The device's own Unix time, where a host has one. Unlike `now` it can be set, and always counts a sleep. */
  date: ((this: void) => number) | undefined = undefined;

  constructor(
    readonly now: (this: void) => number,
    private readonly wake: (this: void, deadline: number) => void,
    /** The Unix time at which `now` was 0. */
    public origin = 0,
  ) {}

  at(deadline: number, task: Task): Timer {
    const timer = { deadline, order: 0, task, position: -1 };
    this.move(timer, deadline);
    return timer;
  }

  /** Sets a timer again, whether or not it has fired. Unlike `at`, it allocates nothing. */
  move(timer: Timer, deadline: number): void {
    this.cancel(timer);
    timer.deadline = deadline;
    timer.order = this.timersSet;
    timer.position = this.heap.length;
    this.timersSet++;
    this.heap.push(timer);
    this.siftUp(timer);
    if (timer.position === 0) this.wake(deadline);
  }

  after(seconds: number, task: Task): Timer {
    return this.at(this.now() + seconds * 1000, task);
  }

  cancel(timer: Timer | undefined): void {
    if (timer === undefined || timer.position < 0) return;
    const last = this.heap.pop()!;
    if (last !== timer) {
      this.place(last, timer.position);
      this.siftUp(last);
      this.siftDown(last);
    }
    timer.position = -1;
  }

  /** Runs a task once the code that is running now has returned. */
  soon(task: Task): void {
    if (this.soonTasks.size === 0) this.wake(-Infinity);
    this.soonTasks.push(task);
  }

  /** Runs a task after everything else in this turn: the moment to send what the turn has queued. */
  atEndOfTurn(task: Task): void {
    if (this.lastTasks.size === 0) this.wake(-Infinity);
    this.lastTasks.push(task);
  }

  hasTasks(): boolean {
    return this.soonTasks.size > 0;
  }

  nextDeadline(): number {
    if (this.soonTasks.size > 0 || this.lastTasks.size > 0) return -Infinity;
    return this.heap.length > 0 ? this.heap[0].deadline : Infinity;
  }

  /**
   * What a task adds waits for the next run; otherwise one that retries at once would never let this end.
   * If a task throws, the tasks behind it stay queued for the next run.
   */
  run(): void {
    const timersSetBefore = this.timersSet;
    runQueued(this.soonTasks);
    const now = this.heap.length > 0 ? this.now() : 0;
    while (this.hasDueTimer(now, timersSetBefore)) this.runFirstTimer();
    runQueued(this.lastTasks);
  }

  protected hasDueTimer(now: number, timersSetBefore: number): boolean {
    return this.heap.length > 0 && this.heap[0].deadline <= now && this.heap[0].order < timersSetBefore;
  }

  protected runFirstTimer(): void {
    const timer = this.heap[0];
    this.cancel(timer);
    timer.task();
  }

  private place(timer: Timer, position: number): void {
    this.heap[position] = timer;
    timer.position = position;
  }

  private swap(first: Timer, second: Timer): void {
    const position = first.position;
    this.place(first, second.position);
    this.place(second, position);
  }

  private siftUp(timer: Timer): void {
    while (timer.position > 0) {
      const parent = this.heap[Math.floor((timer.position - 1) / 2)];
      if (!precedes(timer, parent)) return;
      this.swap(timer, parent);
    }
  }

  private siftDown(timer: Timer): void {
    const heap = this.heap;
    for (let left = timer.position * 2 + 1; left < heap.length; left = timer.position * 2 + 1) {
      const child =
        left + 1 < heap.length && precedes(heap[left + 1], heap[left]) ? heap[left + 1] : heap[left];
      if (!precedes(child, timer)) return;
      this.swap(timer, child);
    }
  }
}
