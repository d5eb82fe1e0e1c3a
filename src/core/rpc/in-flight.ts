import { INT32_MAX } from "../settings.js";
import type { Scheduler, Timer } from "../time/scheduler.js";

export interface Flight<Callback> {
  readonly replyId: number;
  readonly callback: Callback;
  readonly sentAt: number;
  /** The DS has said that it may take until then. */
  allowedUntil: number;
  previous: Flight<Callback> | undefined;
  next: Flight<Callback> | undefined;
}

/** How much later than the DS's own timeout the client gives up, so that the DS's answer comes first. */
const BACKSTOP_MARGIN_MS = 5000;

/**
 * A client's requests that are on the way, oldest first, and the backstop for a DS that never
 * answers. Only the oldest is timed: the others may rightly be waiting behind it.
 */
export class InFlight<Callback> {
  size = 0;
  lastReplyId = 0;
  private readonly byReplyId = new Map<number, Flight<Callback>>();
  private oldest: Flight<Callback> | undefined = undefined;
  private newest: Flight<Callback> | undefined = undefined;
  /** When the oldest request's turn came, at the latest. */
  private turnStartedAt = -Infinity;
  private timer: Timer | undefined = undefined;
  private isPaused = false;

  constructor(
    private readonly scheduler: Scheduler,
    public timeoutMs: number,
    private readonly onExpired: (this: void, callback: Callback) => void,
  ) {}

  /** Returns the request's reply id. */
  add(callback: Callback): number {
    do this.lastReplyId = (this.lastReplyId % INT32_MAX) + 1;
    while (this.byReplyId.has(this.lastReplyId));
    const replyId = this.lastReplyId;
    const sentAt = this.scheduler.now();
    const flight = {
      replyId,
      callback,
      sentAt,
      allowedUntil: sentAt,
      previous: this.newest,
      next: undefined,
    };
    if (this.newest === undefined) this.oldest = flight;
    else this.newest.next = flight;
    this.newest = flight;
    this.byReplyId.set(replyId, flight);
    this.size++;
    if (this.timer === undefined && !this.isPaused) this.arm();
    return replyId;
  }

  /** Takes out the request that a reply is for, if there is one. */
  answer(replyId: number): Callback | undefined {
    const flight = this.byReplyId.get(replyId);
    if (flight === undefined) return undefined;
    if (flight === this.oldest && flight.next !== undefined) this.turnStartedAt = this.scheduler.now();
    this.remove(flight);
    return flight.callback;
  }

  allow(replyId: number, milliseconds: number): void {
    const flight = this.byReplyId.get(replyId);
    if (flight !== undefined) flight.allowedUntil = this.scheduler.now() + milliseconds;
  }

  /** Takes out every request, oldest first. */
  clear(): Callback[] {
    const callbacks: Callback[] = [];
    while (this.oldest !== undefined) {
      callbacks.push(this.oldest.callback);
      this.remove(this.oldest);
    }
    this.pause();
    this.isPaused = false;
    return callbacks;
  }

  pause(): void {
    this.isPaused = true;
    this.scheduler.cancel(this.timer);
    this.timer = undefined;
  }

  /** The oldest request may only now reach the DS, so its time starts again. */
  resume(): void {
    this.isPaused = false;
    this.turnStartedAt = this.scheduler.now();
    if (this.oldest !== undefined) this.arm();
  }

  private remove(flight: Flight<Callback>): void {
    if (flight.previous === undefined) this.oldest = flight.next;
    else flight.previous.next = flight.next;
    if (flight.next === undefined) this.newest = flight.previous;
    else flight.next.previous = flight.previous;
    this.byReplyId.delete(flight.replyId);
    this.size--;
  }

  private deadline(flight: Flight<Callback>): number {
    const startedAt = Math.max(flight.sentAt, this.turnStartedAt);
    return Math.max(startedAt + this.timeoutMs, flight.allowedUntil) + BACKSTOP_MARGIN_MS;
  }

  /** The timer is left to ring and look again, which costs less than moving it for every reply. */
  private arm(): void {
    const latestLook = this.scheduler.now() + this.timeoutMs;
    this.timer = this.scheduler.at(Math.min(this.deadline(this.oldest!), latestLook), () => this.expire());
  }

  private expire(): void {
    this.timer = undefined;
    const now = this.scheduler.now();
    while (this.oldest !== undefined && this.deadline(this.oldest) <= now) {
      const callback = this.oldest.callback;
      this.remove(this.oldest);
      this.onExpired(callback);
    }
    if (this.oldest !== undefined && this.timer === undefined) this.arm();
  }
}
