import { InputError } from "../../core/js/input-error.js";
import { INT32_MAX } from "../../core/settings.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { Settings } from "../../game/settings.js";
import { writeHandoff } from "../../server/room/handoff.js";
import type { Directory } from "../../server/cluster/directory.js";
import { explainUnknownKind, findKind, type Kind, planOf } from "../../server/kinds.js";

export interface RoomOrder {
  kind: string;
  options: Uint8Array;
  seats: readonly number[];
  isPublic: boolean;
}

export interface ListedRoom<Options = Uint8Array | undefined> {
  name: string;
  players: number;
  /** Nothing if the kind has no limit. */
  capacity: number | undefined;
  /** Whether a stranger's join would be seated. */
  isOpen: boolean;
  isLocked: boolean;
  options: Options;
}

export interface LobbyOptions {
  settings: Settings;
  scheduler: Scheduler;
  directory: Directory;
  makeUpName: (kind: string) => string;
  /** Why no room can be made now, if so. */
  obstacle: () => string | undefined;
  onCreated: (name: string, isPublic: boolean, done: () => void) => void;
}

/** A listing carries each public room's options. */
const MOST_OPTIONS_BYTES = { private: 64 * 1024, public: 2 * 1024 };
const MOST_LISTED = 1000;
const OUT_OF_TOUCH = "the server cannot reach its directory";

/** Creates and lists rooms for a room's logic. A mistake in a call throws; `done` is never called from inside one. */
export class Lobby {
  constructor(private readonly options: LobbyOptions) {}

  createRoom(order: RoomOrder, done: (name: string | undefined, problem?: string) => void): void {
    const { settings, directory, scheduler, makeUpName, obstacle, onCreated } = this.options;
    const plan = planOf(order.kind, this.kindNamed(order.kind));
    const seats = [...new Set(order.seats)];
    if (seats.some((uid) => !Number.isInteger(uid) || (uid | 0) !== uid))
      throw new InputError("the seats must be a list of UIDs");
    if (seats.length > plan.capacity)
      throw new InputError(
        `a room of the kind "${order.kind}" has ${plan.capacity} seats, not ${seats.length}`,
      );
    const sort = order.isPublic ? "public" : "private";
    if (order.options.length > MOST_OPTIONS_BYTES[sort])
      throw new InputError(
        `a ${sort} room's options take at most ${MOST_OPTIONS_BYTES[sort]} bytes, not ${order.options.length}`,
      );
    const options = Buffer.from(order.options).toString("base64");
    scheduler.soon(() => {
      const problem = obstacle();
      if (problem !== undefined) return done(undefined, problem);
      const name = makeUpName(order.kind);
      const room = { name, plan: { ...plan, isPrivate: !order.isPublic, options }, taken: seats.length };
      directory.insist(
        "createRoom",
        { ...room, handoff: writeHandoff({ seats }), seconds: settings.seatTimeout },
        (isCreated) => {
          if (isCreated === undefined) return done(undefined, OUT_OF_TOUCH);
          onCreated(name, order.isPublic, () => done(name));
        },
      );
    });
  }

  listRooms(kind: string, most = 100, done: (rooms: ListedRoom[], problem?: string) => void): void {
    const { directory, scheduler } = this.options;
    this.kindNamed(kind);
    if (!Number.isInteger(most) || most < 1 || most > MOST_LISTED)
      throw new InputError(`the limit must be a whole number from 1 to ${MOST_LISTED}, not ${most}`);
    scheduler.soon(() =>
      directory.insist("listRooms", { kind, most }, (listings) => {
        if (listings === undefined) return done([], OUT_OF_TOUCH);
        done(
          listings.map(({ name, players, taken, capacity, isLocked, options }) => ({
            name,
            players,
            capacity: capacity === INT32_MAX ? undefined : capacity,
            isOpen: !isLocked && taken < capacity,
            isLocked,
            options: options === undefined ? undefined : Buffer.from(options, "base64"),
          })),
        );
      }),
    );
  }

  private kindNamed(name: string): Kind {
    const kind = findKind(this.options.settings, name);
    if (kind === undefined) throw new InputError(explainUnknownKind(this.options.settings, name));
    return kind;
  }
}
