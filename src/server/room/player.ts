import type { Seat, ServerLink } from "../../core/link/server-link.js";
import { KEYFRAME_ACK_ID } from "../../core/replica/format.js";
import { CLOCK_ID } from "../../core/rpc/calls.js";
import type { Timer } from "../../core/time/scheduler.js";
import type { Session } from "../gateway/session.js";
import type { RoomHost, RoomLogic } from "../runtimes/logic.js";
import type { Counters } from "../counters.js";

/** How long a room waits for its logic to finish with a player, or with itself. */
export const TIMEOUT_SECONDS = 10;

/** What a player needs of its room. */
export interface Place {
  readonly host: RoomHost;
  readonly logic: RoomLogic;
  readonly counters: Counters;
  /** The player's connection has ended. */
  onDeparted(player: Player): void;
  /** The logic has finished with a player that has departed. */
  onGone(player: Player): void;
  onReloadFailed(player: Player, problem: string): void;
}

/** What happens before the logic has finished with a player's join, and has to wait for that. */
interface Arrival {
  messages: [id: number, replyId: number, bytes: Uint8Array][];
  bytes: number;
  departure?: { reason: string; timer: Timer };
}

/** One player's stay in a room: its join, its messages and its leave reach the logic in that order. */
export class Player implements Seat<Uint8Array> {
  private arrival: Arrival | undefined = undefined;

  readonly uid: number;
  readonly link: ServerLink<Uint8Array>;
  /** Whose edits the client takes: see `Hello`. */
  follows: string;
  private leaveTimer: Timer | undefined = undefined;

  constructor(
    private readonly place: Place,
    readonly session: Session,
  ) {
    this.uid = session.uid;
    this.link = session.link;
    this.follows = session.hello.follows;
  }

  join(): void {
    const { logic, host } = this.place;
    const arrival = (this.arrival = { messages: [], bytes: 0 });
    logic.manager.join(this.uid, this.link);
    logic.join(this.uid, this.session.account, () => {
      // Not before, since the join may give this player the entity that limits its view.
      if (this.link.isOpen) host.world.join(this.uid, this.link);
      // The logic is still running, and must not be entered again from here.
      if (arrival.messages.length > 0 || "departure" in arrival)
        host.scheduler.soon(() => this.finishArrival());
      else this.arrival = undefined;
    });
  }

  request(id: number, replyId: number, bytes: Uint8Array): void {
    const { arrival, place } = this;
    if (id === KEYFRAME_ACK_ID && replyId === 0) return place.host.world.acknowledge(this.uid, bytes);
    if (id !== CLOCK_ID) place.counters.messages++;
    if (arrival === undefined || id === CLOCK_ID)
      return place.logic.manager.receive(this.uid, id, replyId, bytes);
    const { waitingMessages, waitingBytes } = place.host.settings.limits;
    arrival.bytes += bytes.length;
    arrival.messages.push([id, replyId, new Uint8Array(bytes)]);
    if (arrival.messages.length > waitingMessages || arrival.bytes > waitingBytes) {
      this.kick("too many messages waited for the join (limits.waitingMessages or limits.waitingBytes)");
    }
  }

  tooLarge(id: number, replyId: number): void {
    this.place.logic.manager.refuseAsTooLarge(this.uid, id, replyId);
  }

  away(): void {
    this.place.logic.away(this.uid);
  }

  back(): void {
    this.place.logic.back(this.uid);
  }

  /** Unlike a player that leaves, one that is removed has none of its waiting messages handled. */
  kick(reason: string): void {
    this.link.close(reason);
    this.place.logic.manager.leave(this.uid);
  }

  leave(reason: string): void {
    const { arrival, place } = this;
    place.host.world.replicator.leave(this.uid);
    place.onDeparted(this);
    if (arrival === undefined) return this.finishDeparture(reason);
    const timer = place.host.scheduler.after(TIMEOUT_SECONDS, () => {
      place.host.log(
        "error",
        `The join of player ${this.uid} has not ended ${TIMEOUT_SECONDS} s after it left, so its leave is skipped`,
      );
      // A leave now would save a player whose data was never loaded.
      this.abandon();
      place.onGone(this);
    });
    arrival.departure = { reason, timer };
  }

  reloadFailed(problem: string): void {
    this.place.onReloadFailed(this, problem);
  }

  /** The room has closed without waiting for this player. */
  abandon(): void {
    this.place.host.scheduler.cancel(this.arrival?.departure?.timer);
    this.place.host.scheduler.cancel(this.leaveTimer);
    this.arrival = undefined;
    this.place.logic.manager.leave(this.uid);
  }

  private finishArrival(): void {
    const { arrival, place } = this;
    if (arrival === undefined) return;
    for (const message of arrival.messages) place.logic.manager.receive(this.uid, ...message);
    this.arrival = undefined;
    if (arrival.departure === undefined) return;
    place.host.scheduler.cancel(arrival.departure.timer);
    this.finishDeparture(arrival.departure.reason);
  }

  /** The logic hears of it later, since a kick comes from inside one of its handlers. */
  private finishDeparture(reason: string): void {
    const { logic, host } = this.place;
    logic.manager.leave(this.uid);
    const finish = (): void => {
      host.scheduler.cancel(this.leaveTimer);
      this.place.onGone(this);
    };
    // The account's next session waits for this.
    this.leaveTimer = host.scheduler.after(TIMEOUT_SECONDS, () => {
      host.log(
        "error",
        `OnPlayerLeave(${this.uid}) has not ended after ${TIMEOUT_SECONDS} s, and is waited for no longer`,
      );
      finish();
    });
    host.scheduler.soon(() => logic.leave(this.uid, reason, finish));
  }
}
