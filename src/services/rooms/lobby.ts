import type { Later } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import { INT32_MAX } from "../../core/settings.js";
import type { ServerContext } from "../../server/context.js";
import {
  explainService,
  explainUnknownKind,
  findKind,
  type Kind,
  makeUpName,
  planOf,
} from "../../server/kinds.js";
import { ADD_SEATS, ROOM_PROBLEMS } from "../../server/room-router.js";
import { type Match, writeHandoff } from "../../server/room/handoff.js";

export interface RoomTerms {
  /** The UIDs that seats are kept for. */
  seats?: Iterable<number>;
  /** Lists the room, and offers its other seats to anyone. */
  public?: boolean;
}

export interface SeatOptions {
  /** The seats do not count against the room's capacity. */
  spectators?: boolean;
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

/** A public room's options are smaller, since each listing carries them. */
const MOST_OPTIONS_BYTES = { private: 64 * 1024, public: 2 * 1024 };
const MOST_LISTED = 1000;
const UNREACHABLE = "the server cannot reach its directory";

/** A private room goes to the process that its first player reaches, which spreads the rooms; or after this long to its creator's. */
const FIRST_PLAYER_SECONDS = 1;

function checkSeats(uids: Iterable<number> | undefined): number[] {
  const seats = [...new Set(uids)];
  if (seats.some((uid) => !Number.isInteger(uid) || (uid | 0) !== uid))
    throw new InputError("the seats must be a list of UIDs");
  return seats;
}

/** Creates and lists rooms, and adds seats to them, for the rooms of one process. */
export class Lobby {
  constructor(private readonly server: ServerContext) {}

  /** `onStored` gets the name before the room can start, and so before it can close. */
  createRoom(
    kind: string,
    options: Uint8Array = new Uint8Array(),
    terms: RoomTerms & { match?: Match } = {},
    onStored?: (name: string) => void,
  ): Later<string> {
    const { server } = this;
    const { directory, scheduler } = server;
    const plan = planOf(kind, this.kindNamed(kind));
    const seats = checkSeats(terms.seats);
    const isPrivate = terms.public !== true;
    const sort = isPrivate ? "private" : "public";
    if (seats.length > plan.capacity)
      throw new InputError(`a room of the kind "${kind}" has ${plan.capacity} seats, not ${seats.length}`);
    if (options.length > MOST_OPTIONS_BYTES[sort])
      throw new InputError(
        `a ${sort} room's options take at most ${MOST_OPTIONS_BYTES[sort]} bytes, not ${options.length}`,
      );
    const room = {
      name: makeUpName(kind, server.randomText),
      plan: { ...plan, isPrivate, options: Buffer.from(options).toString("base64") },
      taken: seats.length,
      handoff: writeHandoff({ seats, match: terms.match }),
      seconds: server.game.settings.seatTimeout,
    };

    // The new room's script must not start inside its creator's call.
    return (done) =>
      scheduler.soon(() => {
        const problem = directory.isShared ? undefined : server.whyNoRoomOpens();
        if (problem !== undefined) return done(undefined, problem);
        directory.requestWithRetries("createRoom", room, (isCreated) => {
          if (isCreated === undefined) return done(undefined, UNREACHABLE);
          if (!isCreated) return done(undefined, "the server's Redis has reached its maxmemory");
          onStored?.(room.name);
          // A public room is offered only once it has an owner.
          if (!directory.isShared || !isPrivate) return server.place(room.name, () => done(room.name));
          scheduler.after(FIRST_PLAYER_SECONDS, () => server.place(room.name));
          done(room.name);
        });
      });
  }

  listRooms(kind: string, most = 100): Later<ListedRoom[]> {
    this.kindNamed(kind);
    if (!Number.isInteger(most) || most < 1 || most > MOST_LISTED)
      throw new InputError(`the limit must be a whole number from 1 to ${MOST_LISTED}, not ${most}`);
    return (done) =>
      this.server.directory.requestWithRetries("listRooms", { kind, most }, (listings) => {
        if (listings === undefined) return done(undefined, UNREACHABLE);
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
      });
  }

  addSeats(room: string, uids: Iterable<number>, { spectators }: SeatOptions = {}): Later<boolean> {
    if (typeof room !== "string") throw new InputError("expected a room's name first");
    const seats = { uids: checkSeats(uids), areSpectators: spectators === true };
    return (done) =>
      this.server.router.request(room, ADD_SEATS, seats, (outcome) => {
        const problem = outcome.failure === undefined ? outcome.answer : ROOM_PROBLEMS[outcome.failure];
        done(problem === undefined ? true : undefined, problem);
      });
  }

  private kindNamed(name: string): Kind {
    const { settings } = this.server.game;
    const kind = findKind(settings, name);
    if (kind === undefined) throw new InputError(explainUnknownKind(settings, name));
    if (kind.service) throw new InputError(explainService(name));
    return kind;
  }
}
