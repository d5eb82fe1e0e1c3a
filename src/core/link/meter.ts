export interface Rates {
  messagesPerSecond: number;
  bytesPerSecond: number;
}

/** A client may send this many seconds' worth at once. */
export const BURST_SECONDS = 5;
/** One that is slowed down for this long, with no calm spell, has stayed past its rate. */
const LONGEST_THROTTLE_MS = 10_000;
const CALM_MS = 2000;
/** Shorter waits would cost more than the messages that they let through. */
const SHORTEST_WAIT_MS = 20;

/** Two token buckets for one client. They are filled only when one is empty, so that most messages read no clock. */
export class Meter {
  messages: number;
  bytes: number;
  private filledAt: number;
  private slowedSince = 0;
  private slowedUntil = -Infinity;

  constructor(
    private readonly rates: Rates,
    now: number,
  ) {
    this.messages = rates.messagesPerSecond * BURST_SECONDS;
    this.bytes = rates.bytesPerSecond * BURST_SECONDS;
    this.filledAt = now;
  }

  /** What a client could not send while it was away comes all at once, on top of the usual burst. */
  credit(seconds: number): void {
    this.messages += this.rates.messagesPerSecond * seconds;
    this.bytes += this.rates.bytesPerSecond * seconds;
  }

  /** Pays for a message that cannot wait. Returns false, and takes nothing, if a bucket is empty. */
  take(bytes: number, now: number): boolean {
    if (this.messages < 1 || this.bytes < bytes) this.fill(now);
    if (this.messages < 1 || this.bytes < bytes) return false;
    this.messages--;
    this.bytes -= bytes;
    return true;
  }

  /** Call this when a bucket is below zero. Returns the milliseconds to wait, or the limit that the client has stayed past. */
  check(now: number): number | keyof Rates {
    const { messagesPerSecond, bytesPerSecond } = this.rates;
    this.fill(now);
    const forMessages = -this.messages / messagesPerSecond;
    const forBytes = -this.bytes / bytesPerSecond;
    if (forMessages <= 0 && forBytes <= 0) return 0;
    if (now - this.slowedUntil > CALM_MS) this.slowedSince = now;
    if (now - this.slowedSince > LONGEST_THROTTLE_MS)
      return forMessages > forBytes ? "messagesPerSecond" : "bytesPerSecond";
    const wait = Math.min(Math.max(forMessages * 1000, forBytes * 1000, SHORTEST_WAIT_MS), CALM_MS);
    this.slowedUntil = now + wait;
    return wait;
  }

  /** Whether a bucket is less than half full. */
  isMostlySpent(now: number): boolean {
    const { messagesPerSecond, bytesPerSecond } = this.rates;
    this.fill(now);
    return Math.min(this.messages / messagesPerSecond, this.bytes / bytesPerSecond) < BURST_SECONDS / 2;
  }

  /** The client then earns its burst as time passes. */
  empty(): void {
    this.messages = 0;
    this.bytes = 0;
  }

  private fill(now: number): void {
    const seconds = (now - this.filledAt) / 1000;
    this.filledAt = now;
    this.messages = refill(this.messages, this.rates.messagesPerSecond, seconds);
    this.bytes = refill(this.bytes, this.rates.bytesPerSecond, seconds);
  }
}

function refill(tokens: number, perSecond: number, seconds: number): number {
  return Math.max(tokens, Math.min(tokens + perSecond * seconds, perSecond * BURST_SECONDS));
}
