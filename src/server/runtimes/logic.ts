import type { Log } from "../../core/log.js";
import type { DsManager } from "../../core/rpc/ds-manager.js";
import type { ClientSettings } from "../../core/settings.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import type { World } from "../../services/world/world.js";
import type { Lobby } from "../../services/rooms/lobby.js";

/** What the server gives a room's logic. */
export interface RoomHost {
  readonly name: string;
  readonly kind: string;
  /** Rises with each new owner of this name. */
  readonly epoch: number;
  /** These two are as this sort of logic wrote them: in the room that created this one, and in its last process. */
  readonly options: Uint8Array | undefined;
  readonly saved: () => Uint8Array | undefined;
  /** As it is when the room starts. */
  readonly game: Game;
  readonly settings: ClientSettings;
  readonly scheduler: Scheduler;
  readonly log: Log;
  /** The room ticks it, after the logic. */
  readonly world: World;
  readonly lobby: Lobby;
  readonly kick: (uid: number, reason: string) => boolean;
  readonly lock: (isLocked: boolean) => void;
  readonly close: (reason: string) => void;
  /** `needsTicks` may have become true. */
  readonly wake: () => void;
  /** Ends a room whose logic can run no more. The report is logged, and the players get the summary. */
  readonly crash: (report: string, summary: string) => void;
}

/** A room's logic, in Lua or TypeScript. Only `start` may throw. Each `done` may be called at once, or much later. */
export interface RoomLogic {
  readonly manager: Pick<DsManager<unknown, Uint8Array>, "join" | "leave" | "receive" | "refuseAsTooLarge">;
  start(done: (hasFailed: boolean) => void): void;
  tick(seconds: number): void;
  needsTicks(): boolean;
  join(uid: number, account: unknown, done: () => void): void;
  away(uid: number): void;
  back(uid: number): void;
  leave(uid: number, reason: string, done: () => void): void;
  stop(reason: string, done: () => void): void;
  /** What the stop returned, for the room's next process. Nothing if the start is still loading. */
  saved(): Uint8Array | undefined;
  dispose(): void;
  /** Tries an edit in a dry run, and returns the report if it fails. `finishReload` follows in the same turn. */
  prepareReload?(game: Game): string | undefined;
  finishReload?(takesEdit: boolean): void;
}

export type CreateLogic = (host: RoomHost) => RoomLogic;
