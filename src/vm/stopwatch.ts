/** Reading the processor's time is a system call, so it is done no more often than this. */
const SHORTEST_GAP_MS = 3;
/** A longer gap may be a pause of the machine or a breakpoint, so it counts only if the processor worked. */
const TRUSTED_GAP_MS = 5;
/** Some pauses pass for work, so no gap may count for much. */
const LONGEST_GAP_MS = 100;

/** A page cannot tell. */
function processorMs(): number {
  if (typeof process === "undefined") return 0;
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** Adds up the time that a script has really spent running, from the gaps between frequent readings. */
export class Stopwatch {
  ms = 0;
  /** Whether the last reading followed closely on the one before it. */
  isReadOften = true;
  private isRunning = false;
  private readAt = -Infinity;
  private processorAt = 0;

  /** The time until the next reading will not count. This reads no clock. */
  pause(): void {
    this.isRunning = false;
  }

  read(): number {
    const now = performance.now();
    const gap = now - this.readAt;
    this.isReadOften = gap < SHORTEST_GAP_MS;
    if (!this.isReadOften) {
      const processor = processorMs();
      const worked = Math.max(processor - this.processorAt, TRUSTED_GAP_MS);
      if (this.isRunning) this.ms += Math.min(gap, worked, LONGEST_GAP_MS);
      this.readAt = now;
      this.processorAt = processor;
    }
    this.isRunning = true;
    return this.ms;
  }
}
