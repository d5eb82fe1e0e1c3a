import type { Log } from "../core/log.js";
import type { FairQueue } from "../core/time/fair-queue.js";
import type { Scheduler } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import type { PlayerAccess } from "../services/admin/access.js";
import type { HttpAccess } from "../services/http/access.js";
import type { Store } from "../services/store/store.js";
import type { Bus } from "./cluster/bus.js";
import type { Directory } from "./cluster/directory.js";
import type { DebuggerStops } from "./debugger-stops.js";
import type { PlayerRouter } from "./player-router.js";
import type { RoomRouter } from "./room-router.js";

/** What the gateway and the services can use of their process. */
export interface ServerContext {
  /** The version that new rooms start with. A room that has yet to take an edit has the one before. */
  readonly game: Game;
  readonly scheduler: Scheduler;
  readonly fairQueue: FairQueue;
  readonly log: Log;
  /** Under `dev` and in tests. */
  readonly isDev: boolean;
  readonly directory: Directory;
  readonly bus: Bus;
  readonly stops: DebuggerStops;
  readonly router: RoomRouter;
  readonly playerRouter: PlayerRouter;
  readonly store: Store;
  readonly access: PlayerAccess;
  readonly httpAccess: HttpAccess;
  /** An unguessable integer from 0 to 2^31-1. */
  readonly random: () => number;
  /** Text for names and keys, with at least this many unguessable bits. */
  readonly randomText: (bits: number) => string;
  /** The reason why no room can open now; undefined if one can, or if a join should wait and try again. */
  whyNoRoomOpens(): string | undefined;
  /** Opens a room that the directory has without an owner, if this process may. */
  claim(name: string, done?: () => void): void;
  /** As `claim`, but in the least busy of the server's workers. */
  place(name: string, done?: () => void): void;
  /** Adds a room's error to the metrics and the console. One that the room logs is counted without this. */
  countError(room: string, text: string, uid: number | undefined): void;
  /** A large message of this player has taken so long to decode. */
  noteDecode(uid: number, milliseconds: number): void;
  /** The process's one instance of a service's class, which is made at its first use. */
  shared<Instance>(Class: new (server: ServerContext) => Instance): Instance;
}
