import type { Timer } from "../../core/time/scheduler.js";
import type { ServerContext } from "../../server/context.js";
import { type Attempt, HOLD_SECONDS, type RoomVacancy, type TicketCopy } from "./messages.js";
import { type FeedSource, QueueFeed } from "./queue-feed.js";
import { type MatchRoom, vacancyOf } from "./refill.js";
import type { Rules } from "./settings.js";

/** Why a ticket has no match. */
export type Failure = "cancelled" | "left" | "duplicate" | "timeout";

export interface Ticket {
  readonly players: readonly number[];
  readonly rating: number;
  readonly tags: string;
  /** A ticket is out of the queue while one of its players is away. */
  isAway(): boolean;
  /** Called exactly once. */
  onEnded(room: string | undefined, failure: Failure | undefined): void;
}

interface Entry {
  readonly ticket: Ticket;
  readonly since: number;
  readonly timeout: Timer;
  /** Set from the moment that this process has agreed to a match until it hears whether that has a room. */
  hold: { owner: string; number: number; expiry: Timer } | undefined;
  /** What would have ended the ticket while it was held, and does if the match fails. */
  failure: Failure | undefined;
}

/** One process's tickets for one kind. Whatever the queue says, only this ends a ticket. */
export class Tickets implements FeedSource {
  /** The matches in this process whose empty seats are offered, by name. */
  private readonly refilled = new Map<string, MatchRoom>();
  private readonly entries = new Map<number, Entry>();
  private readonly feed: QueueFeed;
  private lastId = 0;

  constructor(
    private readonly server: ServerContext,
    kind: string,
    readonly rules: Rules,
    private readonly observe: (result: Failure | "matched", seconds: number) => void,
  ) {
    this.feed = new QueueFeed(server, kind, this);
    server.access.onMaintenance.push(() => {
      for (const id of this.ids()) this.feed.noteChange(id);
    });
  }

  get size(): number {
    return this.entries.size;
  }

  /** Returns the ticket's id. */
  add(ticket: Ticket): number {
    const { scheduler } = this.server;
    const id = ++this.lastId;
    const timeout = scheduler.after(this.rules.timeout, () => this.fail(id, "timeout"));
    this.entries.set(id, { ticket, since: scheduler.now(), timeout, hold: undefined, failure: undefined });
    this.feed.noteChange(id);
    return id;
  }

  /** One of the ticket's players has gone away, or has come back. */
  noteChange(id: number): void {
    this.feed.noteChange(id);
  }

  /** Ends a ticket, unless a match is being made for it: the others in that match count on its players. */
  fail(id: number, failure: Failure): void {
    const entry = this.entries.get(id)!;
    if (entry.hold === undefined) this.end(id, undefined, failure);
    else entry.failure ??= failure;
  }

  hold(owner: string, { number, ids }: Attempt): boolean {
    if (owner !== this.feed.owner || !ids.every((id) => this.isWaiting(id))) return false;
    for (const id of ids) {
      const expiry = this.server.scheduler.after(HOLD_SECONDS, () => this.release(id));
      this.entries.get(id)!.hold = { owner, number, expiry };
    }
    return true;
  }

  settle(owner: string, { number, ids }: Attempt, room: string | undefined): void {
    for (const id of ids) {
      const hold = this.entries.get(id)?.hold;
      // The queue has taken the ticket out, even if it was never held.
      if (hold?.owner !== owner || hold.number !== number) this.feed.noteChange(id);
      else if (room === undefined) this.release(id);
      else this.end(id, room, undefined);
    }
  }

  offerSeatsOf(room: MatchRoom): void {
    this.refilled.set(room.lease.name, room);
    room.hooks.onClosed.push(() => this.refilled.delete(room.lease.name));
    this.feed.start();
  }

  findRefilled(name: string): MatchRoom | undefined {
    return this.refilled.get(name);
  }

  isActive(): boolean {
    return this.entries.size > 0 || this.refilled.size > 0;
  }

  ids(): Iterable<number> {
    return this.entries.keys();
  }

  copyOf(id: number): TicketCopy | undefined {
    if (!this.isWaiting(id)) return undefined;
    const { ticket, since } = this.entries.get(id)!;
    const { players, rating, tags } = ticket;
    return { id, players, rating, tags, waited: this.server.scheduler.now() - since };
  }

  vacancies(): RoomVacancy[] {
    return [...this.refilled.values()].flatMap((room) => vacancyOf(room, this.rules.teamSize) ?? []);
  }

  private isWaiting(id: number): boolean {
    const entry = this.entries.get(id);
    if (entry === undefined || entry.hold !== undefined || entry.ticket.isAway()) return false;
    // A seat lets its player in during maintenance, so a new match would keep the server from emptying.
    return entry.ticket.players.every((uid) => this.server.access.describeMaintenance(uid) === undefined);
  }

  private release(id: number): void {
    const entry = this.entries.get(id)!;
    this.server.scheduler.cancel(entry.hold?.expiry);
    entry.hold = undefined;
    if (entry.failure === undefined) this.feed.noteChange(id);
    else this.end(id, undefined, entry.failure);
  }

  private end(id: number, room: string | undefined, failure: Failure | undefined): void {
    const { scheduler } = this.server;
    const { ticket, since, timeout, hold } = this.entries.get(id)!;
    scheduler.cancel(timeout);
    scheduler.cancel(hold?.expiry);
    this.entries.delete(id);
    this.feed.noteChange(id);
    this.observe(failure ?? "matched", (scheduler.now() - since) / 1000);
    ticket.onEnded(room, failure);
  }
}
