import { performance } from "node:perf_hooks";

/** When the event loop is busy for more than this share of the time, replies queue up in this process. */
const MOST_BUSY = 0.9;

/** Tells whether this process keeps up with its bots. If it does not, the latencies measure it and not the server. */
export class LoadMonitor {
  overloadedSeconds = 0;
  private last = performance.eventLoopUtilization();

  /** The load since the previous sample. Time spent waiting for a core counts as busy. */
  sample(): { busy: number; isOverloaded: boolean } {
    const now = performance.eventLoopUtilization();
    const { utilization, active, idle } = performance.eventLoopUtilization(now, this.last);
    this.last = now;
    const isOverloaded = utilization > MOST_BUSY;
    if (isOverloaded) this.overloadedSeconds += (active + idle) / 1000;
    return { busy: utilization, isOverloaded };
  }
}
