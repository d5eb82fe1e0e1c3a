/** A gap between two readings that is shorter than this is taken for work. Readings come some thousands of times a second. */
const SHORT_GAP_MS = 0.5;
/** Some pauses pass for work, so no gap may count for much. */
const LONGEST_GAP_MS = 100;
/** Between two preemptions a script gets this many readings, or else more of the processor than a short gap. */
const READINGS_IN_A_TIME_SLICE = 8;
/** A script that gets neither is calling a host function that blocks, and each gap counts for this much. */
const BLOCKED_GAP_MS = 5;
/** Any other idle gap counts for this part of itself, so that no mix of blocking and work goes on for minutes. */
const IDLE_SHARE = 0.02;

/**
 * Adds up the time that a script has really spent running, from the gaps between frequent readings. The processor's
 * time takes a system call, so it is read only after a long gap, which a short call never has.
 */
export class Stopwatch {
  ms = 0;
  isRunning = false;
  private readAt = 0;
  private shortGaps = 0;
  /** The processor's time at which `ms` would have been 0. It is known from the first long gap on. */
  private processorOrigin: number | undefined = undefined;
  private lastProcessorMs = 0;

  /** Whether the last reading followed closely on the one before it. */
  get isReadOften(): boolean {
    return this.shortGaps > 0;
  }

  /** The time until the next reading will not count. This reads no clock. */
  pause(): void {
    this.isRunning = false;
    this.processorOrigin = undefined;
  }

  read(): number {
    const now = performance.now();
    const gap = now - this.readAt;
    this.readAt = now;
    if (!this.isRunning) {
      this.isRunning = true;
      this.shortGaps = 1;
    } else if (gap < SHORT_GAP_MS) {
      this.ms += gap;
      this.shortGaps++;
    } else {
      this.ms += this.workIn(Math.min(gap, LONGEST_GAP_MS));
      this.shortGaps = 0;
    }
    return this.ms;
  }

  /** A long gap may be slow work, or a time in which the system ran something else, or a breakpoint. */
  private workIn(gap: number): number {
    // A page cannot read the processor's time.
    if (typeof process === "undefined") return Math.min(gap, BLOCKED_GAP_MS);
    const { user, system } = process.cpuUsage();
    const processorMs = (user + system) / 1000;
    this.processorOrigin ??= processorMs - this.ms;
    const isBlocked =
      this.shortGaps < READINGS_IN_A_TIME_SLICE && processorMs - this.lastProcessorMs < SHORT_GAP_MS;
    this.lastProcessorMs = processorMs;
    const least = isBlocked ? BLOCKED_GAP_MS : gap * IDLE_SHARE;
    return Math.min(gap, Math.max(processorMs - this.processorOrigin - this.ms, least));
  }
}
