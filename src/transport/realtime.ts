import { Scheduler } from "../core/time/scheduler.js";

/** `setTimeout` fires at once for anything longer. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

/**
 * A scheduler that runs itself on the host's event loop. `endOfTurn` runs a task once the present
 * turn's input has been handled, and `nextTurn` after more input has had its chance.
 */
export function realtimeScheduler(
  endOfTurn: (task: () => void) => void,
  nextTurn: (task: () => void) => void,
): Scheduler {
  let isQueued = false;
  let timeout: ReturnType<typeof setTimeout> | undefined;
  let timeoutDeadline = Infinity;

  function run(): void {
    // While this is set, `wake` ignores what the tasks schedule. The check of the next deadline below covers that.
    isQueued = true;
    try {
      scheduler.run();
    } finally {
      const deadline = scheduler.nextDeadline();
      isQueued = deadline === -Infinity;
      if (isQueued) nextTurn(run);
      else if (deadline < timeoutDeadline || deadline === Infinity) arm(deadline);
    }
  }

  function arm(deadline: number): void {
    clearTimeout(timeout);
    timeoutDeadline = deadline;
    if (deadline === Infinity) return;
    timeout = setTimeout(
      onTimeout,
      Math.min(Math.max(0, Math.ceil(deadline - performance.now())), LONGEST_TIMEOUT_MS),
    );
  }

  function onTimeout(): void {
    timeoutDeadline = Infinity;
    if (!isQueued) run();
  }

  function wake(deadline: number): void {
    if (isQueued) return;
    if (deadline === -Infinity) {
      isQueued = true;
      endOfTurn(run);
    } else if (deadline < timeoutDeadline) arm(deadline);
  }

  const scheduler = new Scheduler(() => performance.now(), wake, performance.timeOrigin);
  scheduler.date = Date.now;
  return scheduler;
}
