import type { Scheduler } from "../../core/time/scheduler.js";
import type { SessionLink } from "./session.js";

type ThrottledLink = Pick<SessionLink, "close">;

/** So much of each message's decoding is free: the fair queue keeps such messages from delaying others by more. */
const FREE_MS = 4;
/** An address may run this far ahead of its share before it has to wait. */
const BURST_MS = 2000;
const LONGEST_DEBT_MS = 60_000;
/** A client whose message has waited this long has stayed past its share. */
const LONGEST_WAIT_MS = 10_000;

/**
 * Spaces out the messages that are slow to decode, since every player of the process waits while one is decoded.
 * The time is owed by the sender's address, so a client gains nothing by joining again. Other clients at that address
 * wait too only if they have come since.
 */
export class DecodeThrottle {
  /** By address, when its share will have paid for what it has used. */
  private readonly paidAt = new Map<string, number>();
  /** The links that wait for their address's debt, each with the time since which it has waited. */
  private readonly debtors = new WeakMap<ThrottledLink, number | undefined>();

  constructor(
    private readonly scheduler: Scheduler,
    private readonly share: number,
  ) {}

  noteArrival(link: ThrottledLink, address: string): void {
    if (this.paidAt.has(address)) this.debtors.set(link, undefined);
  }

  noteDecode(link: ThrottledLink, address: string, milliseconds: number): void {
    if (milliseconds <= FREE_MS) return;
    const now = this.scheduler.now();
    for (const [other, paidAt] of this.paidAt) if (paidAt <= now) this.paidAt.delete(other);
    const paidAt = (this.paidAt.get(address) ?? now) + (milliseconds - FREE_MS) / this.share;
    this.paidAt.set(address, Math.min(paidAt, now + LONGEST_DEBT_MS));
    if (!this.debtors.has(link)) this.debtors.set(link, undefined);
  }

  /** The milliseconds for which a link's next large frame must wait. A link that has waited too long is closed. */
  delayOf(link: ThrottledLink, address: string): number {
    if (!this.debtors.has(link)) return 0;
    const now = this.scheduler.now();
    const delay = (this.paidAt.get(address) ?? 0) - BURST_MS - now;
    const waitsSince = delay > 0 ? (this.debtors.get(link) ?? now) : undefined;
    this.debtors.set(link, waitsSince);
    if (waitsSince === undefined) return 0;
    if (now - waitsSince >= LONGEST_WAIT_MS)
      link.close("the client has stayed past limits.decodeShare", true, "limit");
    return Math.min(delay, BURST_MS);
  }
}
