import type { Socket } from "../../core/link/socket.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { Settings } from "../../game/settings.js";
import type { SessionLink } from "./session.js";

/** The links are added up each time this share of the limit has been sent, so a send itself costs one addition. */
const CHECKED_SHARE = 1 / 16;
/** A client that keeps up has about this much on the way at any time. */
const USUAL_BYTES = 16 * 1024;
/** A broadcast passes the limit for a moment, though everyone reads it. So a backlog of a few messages gets this long to go. */
const GRACE_SECONDS = 2;
const FEW_MESSAGES = 4;
/** Past this many times the limit, no backlog gets any time. */
const HARD_LIMIT_FACTOR = 4;
/** By then the transport has dropped a closed socket. */
const CLOSING_SECONDS = 6;

/** Holds all of a process's links together to `limits.totalUnsentBytes`, by ending the sessions that are furthest behind. */
export class SendBudget {
  private sentSinceCheck = 0;
  private behindSince = new WeakMap<SessionLink, number>();
  private readonly closing = new Set<Socket<Uint8Array>>();
  private timer: Timer | undefined;
  private isChecking = false;

  constructor(
    private readonly limits: Settings["limits"],
    private readonly scheduler: Scheduler,
    private readonly links: () => Iterable<SessionLink>,
  ) {}

  onSent(bytes: number): void {
    this.sentSinceCheck += bytes;
    if (this.sentSinceCheck > this.limits.totalUnsentBytes * CHECKED_SHARE && !this.isChecking) this.check();
  }

  /** A socket keeps its last bytes for a while after its session has ended. */
  onClosing(socket: Socket<Uint8Array>): void {
    if (socket.unsent() <= USUAL_BYTES) return;
    this.closing.add(socket);
    this.scheduler.after(CLOSING_SECONDS, () => this.closing.delete(socket));
  }

  private check(): void {
    const { totalUnsentBytes: limit, downBytes } = this.limits;
    const now = this.scheduler.now();
    const behind: { link: SessionLink; bytes: number; since: number }[] = [];
    let total = 0;
    for (const socket of this.closing) total += socket.unsent();
    for (const link of this.links()) {
      const bytes = link.unsentBytes();
      total += bytes;
      if (bytes > USUAL_BYTES) behind.push({ link, bytes, since: this.behindSince.get(link) ?? now });
    }
    this.behindSince = new WeakMap(behind.map(({ link, since }) => [link, since]));
    this.sentSinceCheck = 0;
    if (total <= limit) return;

    this.isChecking = true;
    total -= this.abortClosing();
    for (const { link, bytes, since } of behind.toSorted((a, b) => b.bytes - a.bytes)) {
      if (total <= limit) break;
      const isInGrace = bytes <= FEW_MESSAGES * downBytes && now < since + GRACE_SECONDS * 1000;
      if (isInGrace && total <= limit * HARD_LIMIT_FACTOR) continue;
      total -= bytes;
      link.close(
        `the client was furthest behind when limits.totalUnsentBytes (${limit}) was passed`,
        true,
        "limit",
      );
    }
    this.abortClosing();
    this.isChecking = false;
    this.scheduler.cancel(this.timer);
    if (total > limit) this.timer = this.scheduler.after(GRACE_SECONDS, () => this.check());
  }

  /** Returns the bytes that this frees. */
  private abortClosing(): number {
    let freed = 0;
    for (const socket of this.closing) {
      freed += socket.unsent();
      socket.abort();
    }
    this.closing.clear();
    return freed;
  }
}
