import type { Game } from "../../game/game.js";
import type { HostEvent } from "../../script/host/events.js";

/** The reason that a room gets when it goes to another process. Only then is the result of its `OnStop` kept. */
export const MOVING = "moving";

export interface StopEvent {
  type: "stop";
  /** What the players and `OnStop` get. */
  reason: string;
  /** A room that moves starts again in another process. A lost one has done so already, and gets no `OnStop`. */
  manner: "close" | "move" | "lost";
  /** The process is stopping, so the room waits for its callbacks only briefly. */
  isUrgent: boolean;
}

export interface MessageEvent {
  type: "message";
  uid: number;
  id: number;
  replyId: number;
  /** Good only during the event. Undefined for a message that was too large to be kept. */
  bytes: Uint8Array | undefined;
}

export interface ClientErrorEvent {
  type: "clientError";
  uid: number;
  report: { text: string; place: string; release: number | undefined; isRollback: boolean };
}

/** Seats are to be kept for these players, even if the room is locked. */
export interface SeatsEvent {
  type: "seats";
  uids: number[];
  /** A spectator's seat does not count against the room's capacity. */
  areSpectators?: boolean;
  /** Whoever is a spectator of the room already stays one. Otherwise a plain seat makes a player of them. */
  keepsRoles?: boolean;
}

/** All that can reach a room, through `Room.receive`. */
export type RoomEvent =
  /** The first event. The seeds are for `math.random` and the world's random points. */
  | { type: "start"; seeds: number[] }
  | { type: "join"; uid: number; account: unknown; epoch: number }
  | { type: "away" | "back"; uid: number }
  | { type: "leave"; uid: number; reason: string }
  /** The player has had a later session in another process, so this one must not be saved. `leave` follows, unless it has come. */
  | { type: "superseded"; uid: number }
  /** The player's data has been erased, and must not be saved again. `leave` follows, unless it has come. */
  | { type: "erased"; uid: number }
  /** An operator's text for the players. */
  | { type: "announcement"; text: string }
  /** The process may save again, so the `OnPlayerLeave` and `OnStop` calls that were deferred can run. */
  | { type: "resumeSaves" }
  | SeatsEvent
  /** A room that this one has created or watches has closed. */
  | { type: "roomClosed"; name: string; reason: string }
  | MessageEvent
  | ClientErrorEvent
  /** A packet of a player's inputs. The bytes are good only during the event. */
  | { type: "input"; uid: number; bytes: Uint8Array }
  | { type: "tick"; seconds: number }
  /** The next task on the room's own scheduler runs. */
  | { type: "timer" }
  /** A call has its result, for the function or the coroutine that Lua keeps under the handle. */
  | { type: "result"; handle: number; values: unknown[] }
  | HostEvent
  /** A developer has typed Lua. Without `code`, what was typed before and is waiting ends. */
  | { type: "console"; code: string | undefined }
  /** Tries an edit. `finishReload` follows in the same turn. */
  | { type: "prepareReload"; game: Game }
  | { type: "finishReload"; takesEdit: boolean }
  /** The room takes no more strangers, and stops once it is empty. */
  | { type: "drain"; stop: StopEvent }
  | StopEvent;
