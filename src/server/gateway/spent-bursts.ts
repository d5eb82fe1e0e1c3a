import { BURST_SECONDS, type Meter } from "../../core/link/meter.js";
import type { Scheduler } from "../../core/time/scheduler.js";

/**
 * The addresses from which a client has just gone with most of its burst spent. A newcomer from such an address has
 * the usual rate but no burst at first, so a client gains nothing by joining again.
 */
export class SpentBursts {
  /** By address, when that burst would have been earned again. The earliest comes first. */
  private readonly fullAt = new Map<string, number>();

  constructor(private readonly scheduler: Scheduler) {}

  noteDeparture(address: string, meter: Meter): void {
    const now = this.scheduler.now();
    if (!meter.isMostlySpent(now)) return;
    this.fullAt.delete(address);
    this.fullAt.set(address, now + BURST_SECONDS * 1000);
  }

  noteArrival(address: string, meter: Meter): void {
    for (const [other, fullAt] of this.fullAt) {
      if (fullAt > this.scheduler.now()) break;
      this.fullAt.delete(other);
    }
    if (this.fullAt.has(address)) meter.empty();
  }
}
