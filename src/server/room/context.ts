import type { Declaration } from "../../api/declare.js";
import type { ResolvedHost } from "../../api/host/resolved-host.js";
import type { Implementation } from "../../api/implementation.js";
import { type Methods, methodsOf } from "../../api/typescript-methods.js";
import type { Log } from "../../core/log.js";
import type { ClientSettings } from "../../core/settings.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import type { HostRoute } from "../../script/host/events.js";
import type { World } from "../../services/world/world.js";
import type { RoomLease } from "../cluster/store.js";
import type { ServerContext } from "../context.js";
import type { RoomRuntime } from "../runtimes/runtime.js";
import type { RoomEvent } from "./events.js";
import type { Handoff } from "./handoff.js";
import type { Inbox } from "./inbox.js";
import type { Members } from "./members.js";
import type { RoomObserver } from "./observer.js";
import type { Seats } from "./seats.js";

/**
 * new: before the `start` event, and while the top level runs; loading: until `OnStart` has returned or called `Wait`;
 * open; cancelling: told to stop while it was loading; closing: waits for each `OnPlayerLeave`; stopping: `OnStop` runs.
 */
export type RoomState = "new" | "loading" | "open" | "cancelling" | "closing" | "stopping" | "closed";

/** A service adds to these lists to hear of its room's life. */
export interface RoomHooks {
  /** Returns the report if the room cannot take this version of the game. */
  readonly checkReload: ((game: Game) => string | undefined)[];
  /** The room has a new version of the game, and its script has yet to run any of it. */
  readonly onReload: (() => void)[];
  /** A player's link has gone down or come back, or its session has ended. The script may be running. */
  readonly onPresence: ((uid: number) => void)[];
  /** A player is dropped. `OnPlayerDropped` follows. */
  readonly onPlayerDropped: ((uid: number) => void)[];
  readonly onInput: ((uid: number, bytes: Uint8Array) => void)[];
  readonly onConsole: ((code: string | undefined) => void)[];
  /** A tick begins, before `Update`. */
  readonly beforeTick: ((seconds: number) => void)[];
  /** The players have been told what the tick has done to the world. */
  readonly afterTick: (() => void)[];
  /** `OnStop` has ended. The room closes once each of these has called `done`. */
  readonly beforeClose: ((done: () => void) => void)[];
  readonly onClosed: (() => void)[];
}

/** Stands between a Lua room and all outside it. A recorder writes down what crosses, and a replay supplies that again. */
export interface RoomBoundary {
  /** The room's clock, which stands still during an event. */
  readonly now: () => number;
  /** The same for the script's own readings, which may find it further on. */
  readonly readClock: () => number;
  unixTime(system: () => number): number;
  /** Takes each event on its way to `handle`. */
  receive(event: RoomEvent, handle: (event: RoomEvent) => string | undefined): string | undefined;
  implement(name: string, service: RoomService<unknown>): object;
  /** The host that the script gets, and what makes its calls. */
  openHost(host: ResolvedHost | undefined): { host: ResolvedHost; call: HostRoute["call"] } | undefined;
  notePrint(bytes: Uint8Array): void;
  /** Ends a recording, for example because a tool is about to change the room's Lua without an event. */
  stop(reason: string): void;
}

/** A room, as its runtime and its services see it. */
export interface RoomContext {
  readonly server: ServerContext;
  readonly lease: RoomLease;
  readonly state: RoomState;
  /** What the room's creator, or its last process, left for it. It is let go once `OnStart` has ended. */
  readonly inherited: Handoff | undefined;
  /** As of the last edit that this room took. */
  readonly game: Game;
  readonly settings: ClientSettings;
  /** The room's own. Nothing on it runs after the room has closed. */
  readonly scheduler: Scheduler;
  readonly log: Log;
  readonly world: World;
  readonly members: Members;
  readonly seats: Pick<Seats, "isSpectator" | "isHeldBy" | "taken" | "match">;
  readonly inbox: Inbox;
  readonly runtime: RoomRuntime;
  readonly observer: RoomObserver;
  readonly hooks: RoomHooks;
  /** Only a room that is recorded or replayed has one. */
  readonly boundary: RoomBoundary | undefined;
  /** Takes one of the `start` event's seeds. */
  readonly seed: () => number;
  /** The room may need its tick again. */
  readonly wake: () => void;
  /** The same, if the game has an `Update` now. */
  readonly wakeForUpdate: () => void;
  /** Runs a callback, and tells the observer how long it took. */
  readonly measure: (name: string, body: () => void) => void;
  receive(event: RoomEvent): string | undefined;
  /** `OnStart` has loaded the room's data, though it has not ended. */
  markLoaded(): void;
  lock(isLocked: boolean): void;
  close(reason: string): void;
  /** The guard has ended a callback. This and the next may be called while the script is running. */
  noteInterruption(report: string): void;
  /** Closes the room in good order, for a fault of its script. */
  closeAsFailed(summary: string): void;
  /** Ends a room whose script can run no more. The report is logged, and the players get the summary. */
  crash(report: string, summary: string): void;
}

export type CreateRuntime = (room: RoomContext) => RoomRuntime;

export interface RoomService<Api> {
  /** Makes the implementation that a Lua room's stubs call. */
  implement: (room: RoomContext) => object;
  /** Makes what a TypeScript room gets on its `room`. */
  typescript: (room: RoomContext) => Api;
  declaration: Declaration;
}

/** Without `typescript`, a TypeScript room gets a method for each call of `DS` itself. */
export function defineRoomService<
  D extends Declaration & { calls: object },
  Impl extends Implementation<D>,
  Api = Methods<D, Impl, "DS">,
>(
  declaration: D,
  implement: (room: RoomContext) => Impl,
  typescript?: (room: RoomContext, implement: (room: RoomContext) => Impl) => Api,
): RoomService<Api> & { declaration: D } {
  return {
    declaration,
    implement,
    typescript: (room) =>
      typescript?.(room, implement) ?? (methodsOf(declaration, implement(room), "DS") as Api),
  };
}
