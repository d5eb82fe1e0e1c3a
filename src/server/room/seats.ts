import { INT32_MAX } from "../../core/settings.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { Handoff, Match } from "./handoff.js";

/** The recovery handoff is written at each join and lists every seat, so a larger room has none. */
const MOST_RECOVERED_SEATS = 256;
const MOST_SPECTATORS = 10_000;

interface Players {
  readonly connectedCount: number;
  connected(): { uid: number }[];
  find(uid: number): { departure: string | undefined } | undefined;
}

/** Who may come into one room: its capacity, the seats that it keeps, and its lock. */
export class Seats {
  /** Set if the matchmaker has made the room. */
  match: Match | undefined;
  /** Those who have a seat and have yet to join, each with the timer that ends the wait. */
  private kept: Map<number, Timer> | undefined;
  /** Set while the room is locked. It has those who were in the room, who may return after reloading the page, for example. */
  private allowed: Set<number> | undefined;
  /** A spectator who has left is still one, or leaving and coming back would make a player of them. */
  private spectators: Set<number> | undefined;
  /** The spectators who are in the room or have a kept seat. */
  private seatedSpectators: Set<number> | undefined;
  private emptyTimer: Timer | undefined;

  constructor(
    private readonly capacity: number,
    private readonly players: Players,
    private readonly scheduler: Scheduler,
    /** Called when `seatTimeout` or `emptyTimeout` has passed. */
    private readonly onExpired: () => void,
  ) {}

  /** How much of the capacity is in use. */
  get taken(): number {
    return this.players.connectedCount + (this.kept?.size ?? 0) - (this.seatedSpectators?.size ?? 0);
  }

  get isLocked(): boolean {
    return this.allowed !== undefined;
  }

  /** While this is true, the room stays open without players. */
  get awaitsPlayers(): boolean {
    return (this.kept?.size ?? 0) > 0 || this.emptyTimer !== undefined;
  }

  /** Whether the player is in the room, or has a kept seat. */
  isHeldBy(uid: number): boolean {
    return this.isConnected(uid) || this.kept?.has(uid) === true;
  }

  isSpectator(uid: number): boolean {
    return this.spectators?.has(uid) === true;
  }

  /** Keeps a handoff's seats for this many seconds, and takes over its lock. Without seats, the room waits that long for anyone. */
  inherit({ seats, members, spectators, match }: Handoff, seconds: number): void {
    this.match = match;
    this.allowed = members && new Set(members);
    this.spectators = spectators && new Set(spectators);
    if (seats.length === 0) this.startEmptyTimeout(seconds);
    else this.keep(seats, seconds);
  }

  /** Keeps all of these seats for this many seconds, or none, and then returns the problem. */
  add(uids: number[], areSpectators: boolean, seconds: number): string | undefined {
    const added = new Set(uids);
    const needed = [...added].filter((uid) => !this.isHeldBy(uid) || this.isSpectator(uid)).length;
    if (!areSpectators && needed > 0 && this.taken + needed > this.capacity) return "the room is full";
    if (areSpectators && (this.seatedSpectators?.size ?? 0) + added.size > MOST_SPECTATORS)
      return `a room has at most ${MOST_SPECTATORS} spectators`;
    for (const uid of added) {
      if (areSpectators) (this.spectators ??= new Set()).add(uid);
      else this.spectators?.delete(uid);
    }
    this.keep([...added], seconds);
    return undefined;
  }

  handoff(): Handoff {
    return {
      seats: this.seatedUids(),
      members: this.allowed && [...this.allowed],
      spectators: this.spectators && [...this.spectators],
      match: this.match,
    };
  }

  /** The seats to keep if this process dies. Undefined for a room without a capacity, a lock or spectators, where nobody can lose a seat. */
  recoveryHandoff(): Handoff | undefined {
    const { seatedSpectators } = this;
    const matters = this.capacity < INT32_MAX || this.isLocked || seatedSpectators !== undefined;
    if (!matters || this.taken > MOST_RECOVERED_SEATS) return undefined;
    // Spectators must not cost the players their seats, so they get what is left of the list.
    const spectators = seatedSpectators && [...seatedSpectators].slice(0, MOST_RECOVERED_SEATS - this.taken);
    const players = this.seatedUids().filter((uid) => !this.isSpectator(uid));
    return { seats: [...players, ...(spectators ?? [])], spectators, match: this.match };
  }

  /** Keeps the empty room open for this long. */
  startEmptyTimeout(seconds: number): void {
    this.emptyTimer = this.scheduler.after(seconds, () => {
      this.cancelEmptyTimeout();
      this.onExpired();
    });
  }

  cancelTimeouts(): void {
    for (const uid of this.kept?.keys() ?? []) this.release(uid);
    this.cancelEmptyTimeout();
  }

  /** Whether a seat is kept for the player, or the player belongs to this locked room. */
  has(uid: number): boolean {
    return this.kept?.has(uid) === true || this.allowed?.has(uid) === true;
  }

  refusalOf(uid: number): string | undefined {
    if (this.kept?.has(uid) === true) return undefined;
    if (this.allowed?.has(uid) === false) return "the room is locked";
    return this.taken >= this.capacity && !this.isSpectator(uid) ? "the room is full" : undefined;
  }

  take(uid: number): void {
    this.kept?.delete(uid);
    this.allowed?.add(uid);
    this.cancelEmptyTimeout();
    this.countSeat(uid);
  }

  leave(uid: number): void {
    this.seatedSpectators?.delete(uid);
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
    return [...this.uids(), ...(this.kept?.keys() ?? [])];
  }

  private isConnected(uid: number): boolean {
    const player = this.players.find(uid);
    return player !== undefined && player.departure === undefined;
  }

  private keep(uids: number[], seconds: number): void {
    const kept = (this.kept ??= new Map());
    const timer: Timer = this.scheduler.after(seconds, () => {
      const expired = uids.filter((uid) => kept.get(uid) === timer);
      for (const uid of expired) this.release(uid);
      if (expired.length > 0) this.onExpired();
    });
    for (const uid of uids) {
      if (!this.isConnected(uid)) kept.set(uid, timer);
      this.countSeat(uid);
    }
  }

  private countSeat(uid: number): void {
    if (this.isSpectator(uid)) (this.seatedSpectators ??= new Set()).add(uid);
    else this.seatedSpectators?.delete(uid);
  }

  private release(uid: number): void {
    this.kept?.delete(uid);
    this.seatedSpectators?.delete(uid);
  }

  private cancelEmptyTimeout(): void {
    this.scheduler.cancel(this.emptyTimer);
    this.emptyTimer = undefined;
  }
}
