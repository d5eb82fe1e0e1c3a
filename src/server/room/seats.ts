import { INT32_MAX } from "../../core/settings.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { Handoff } from "./handoff.js";

/** The recovery handoff is written at each join and lists every seat, so a larger room has none. */
const MOST_RECOVERED_SEATS = 256;

/** Who may come into one room: its capacity, the seats that it keeps, and its lock. */
export class Seats {
  /** The UIDs of those who have a seat and have yet to join. */
  private kept: Set<number> | undefined;
  /** Set while the room is locked. It has those who were in the room, who may return after reloading the page, for example. */
  private allowed: Set<number> | undefined;
  private seatTimer: Timer | undefined;
  private emptyTimer: Timer | undefined;

  constructor(
    private readonly capacity: number,
    private readonly players: { readonly connectedCount: number; connected(): { uid: number }[] },
    private readonly scheduler: Scheduler,
    /** Called when `seatTimeout` or `emptyTimeout` has passed. */
    private readonly onExpired: () => void,
  ) {}

  get taken(): number {
    return this.players.connectedCount + (this.kept?.size ?? 0);
  }

  get isLocked(): boolean {
    return this.allowed !== undefined;
  }

  /** While this is true, the room stays open without players. */
  get awaitsPlayers(): boolean {
    return this.seatTimer !== undefined || this.emptyTimer !== undefined;
  }

  /** Keeps a handoff's seats for this many seconds, and takes over its lock. */
  inherit({ seats, members }: Handoff, seconds: number): void {
    this.kept = new Set(seats);
    this.allowed = members && new Set(members);
    this.seatTimer = this.scheduler.after(seconds, () => {
      this.releaseKeptSeats();
      this.onExpired();
    });
  }

  handoff(): Handoff {
    return {
      seats: this.seatedUids(),
      members: this.allowed && [...this.allowed],
    };
  }

  /** The seats to keep if this process dies. Undefined for a room without a capacity or a lock, where nobody can lose a seat. */
  recoveryHandoff(): Handoff | undefined {
    const matters = this.capacity < INT32_MAX || this.isLocked;
    return matters && this.taken <= MOST_RECOVERED_SEATS ? { seats: this.seatedUids() } : undefined;
  }

  /** Keeps the empty room open for this long. */
  startEmptyTimeout(seconds: number): void {
    this.emptyTimer = this.scheduler.after(seconds, () => {
      this.cancelEmptyTimeout();
      this.onExpired();
    });
  }

  cancelTimeouts(): void {
    this.releaseKeptSeats();
    this.cancelEmptyTimeout();
  }

  /** Whether a seat is kept for the player, or the player belongs to this locked room. */
  has(uid: number): boolean {
    return this.kept?.has(uid) === true || this.allowed?.has(uid) === true;
  }

  refusalOf(uid: number): string | undefined {
    if (this.kept?.has(uid) === true) return undefined;
    if (this.allowed?.has(uid) === false) return "the room is locked";
    return this.taken >= this.capacity ? "the room is full" : undefined;
  }

  take(uid: number): void {
    this.kept?.delete(uid);
    this.allowed?.add(uid);
    this.cancelEmptyTimeout();
    if (this.kept?.size === 0) this.releaseKeptSeats();
  }

  lock(isLocked: boolean): void {
    this.allowed = isLocked ? (this.allowed ?? new Set(this.uids())) : undefined;
  }

  /** A player who was kicked cannot return to a locked room. */
  ban(uid: number): void {
    this.allowed?.delete(uid);
  }

  private uids(): number[] {
    return this.players.connected().map(({ uid }) => uid);
  }

  private seatedUids(): number[] {
    return [...this.uids(), ...(this.kept ?? [])];
  }

  private releaseKeptSeats(): void {
    this.scheduler.cancel(this.seatTimer);
    this.seatTimer = this.kept = undefined;
  }

  private cancelEmptyTimeout(): void {
    this.scheduler.cancel(this.emptyTimer);
    this.emptyTimer = undefined;
  }
}
