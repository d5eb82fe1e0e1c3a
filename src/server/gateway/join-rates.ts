import type { Scheduler } from "../../core/time/scheduler.js";

/** An address earns a whole burst of joins in this time. */
const BURST_MS = 20_000;
/** A low `connectionsPerAddress` must not keep the few players of an address from changing rooms. */
const LEAST_BURST = 2000;

/**
 * Limits how often one address may join. Each join and leave runs the game's callbacks, whose timers count towards
 * their room's own limit, and a client that joined without end could so close the room.
 */
export class JoinRates {
  /** By address, when it will have its whole burst again. The address that joined longest ago comes first. */
  private readonly fullAt = new Map<string, number>();
  private readonly msPerJoin: number;

  constructor(
    private readonly scheduler: Pick<Scheduler, "now">,
    connectionsPerAddress: number,
  ) {
    this.msPerJoin = BURST_MS / Math.max(connectionsPerAddress, LEAST_BURST);
  }

  /** Counts a join, unless the address has none left. Returns whether it had. */
  take(address: string): boolean {
    if (address === "") return true;
    const now = this.scheduler.now();
    for (const [other, fullAt] of this.fullAt) {
      if (fullAt > now) break;
      this.fullAt.delete(other);
    }
    const fullAt = Math.max(this.fullAt.get(address) ?? now, now) + this.msPerJoin;
    if (fullAt > now + BURST_MS) return false;
    this.fullAt.delete(address);
    this.fullAt.set(address, fullAt);
    return true;
  }
}
