import { INT32_MAX } from "../../core/settings.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { Handoff } from "./handoff.js";

/** A will is written at each join, so a larger room has none. */
const MOST_SEATS_IN_A_WILL = 256;

/** Who may come into one room: its capacity, the seats that it keeps, and its lock. */
export class Seats {
  private kept: Set<number> | undefined;
  /** Set while the room is locked. Those who were in it may return, as after reloading the page. */
  private members: Set<number> | undefined;
  private keeping: Timer | undefined;
  private lingering: Timer | undefined;

  constructor(
    private readonly capacity: number,
    private readonly players: { readonly connectedCount: number; connected(): { uid: number }[] },
    private readonly scheduler: Scheduler,
    /** It has stopped waiting for those who did not come. */
    private readonly onExpired: () => void,
  ) {}

  get taken(): number {
    return this.players.connectedCount + (this.kept?.size ?? 0);
  }

  get isLocked(): boolean {
    return this.members !== undefined;
  }

  /** While this holds, the room stays open without players. */
  get isExpecting(): boolean {
    return this.keeping !== undefined || this.lingering !== undefined;
  }

  inherit({ seats, members }: Handoff, seconds: number): void {
    this.kept = new Set(seats);
    this.members = members && new Set(members);
    this.keeping = this.scheduler.after(seconds, () => {
      this.stopKeeping();
      this.onExpired();
    });
  }

  handoff(): Handoff {
    return {
      seats: this.holders(),
      members: this.members && [...this.members],
    };
  }

  /** The seats to keep if this process dies, where they could be lost to a stranger or a lock. */
  will(): Handoff | undefined {
    const matters = this.capacity < INT32_MAX || this.isLocked;
    return matters && this.taken <= MOST_SEATS_IN_A_WILL ? { seats: this.holders() } : undefined;
  }

  /** Keeps the room open for this long. */
  linger(seconds: number): void {
    this.lingering = this.scheduler.after(seconds, () => {
      this.stopLingering();
      this.onExpired();
    });
  }

  stopExpecting(): void {
    this.stopKeeping();
    this.stopLingering();
  }

  refusalOf(uid: number): string | undefined {
    if (this.kept?.has(uid) === true) return undefined;
    if (this.members?.has(uid) === false) return "the room is locked";
    return this.taken >= this.capacity ? "the room is full" : undefined;
  }

  take(uid: number): void {
    this.kept?.delete(uid);
    this.members?.add(uid);
    this.stopLingering();
    if (this.kept?.size === 0) this.stopKeeping();
  }

  lock(isLocked: boolean): void {
    this.members = isLocked ? (this.members ?? new Set(this.uids())) : undefined;
  }

  ban(uid: number): void {
    this.members?.delete(uid);
  }

  private uids(): number[] {
    return this.players.connected().map(({ uid }) => uid);
  }

  private holders(): number[] {
    return [...this.uids(), ...(this.kept ?? [])];
  }

  private stopKeeping(): void {
    this.scheduler.cancel(this.keeping);
    this.keeping = this.kept = undefined;
  }

  private stopLingering(): void {
    this.scheduler.cancel(this.lingering);
    this.lingering = undefined;
  }
}
