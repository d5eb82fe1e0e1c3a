import type { OnEnded } from "../../api/implementation.js";
import type { Codec } from "../../core/codec/codec.js";
import type { DsManager } from "../../core/rpc/ds-manager.js";
import type { Game } from "../../game/game.js";
import type { HostReceiver } from "../../script/host/events.js";
import type { Script } from "../../script/script.js";

/** Runs a room's logic, in Lua or in TypeScript. The room decides when each callback runs. Only `load` may throw. */
export interface RoomRuntime {
  readonly manager: DsManager<unknown, Uint8Array>;
  readonly codec: Codec<unknown, Uint8Array>;
  /** Only a Lua room has one. */
  readonly script?: Script;
  /** Only a Lua room whose game has a `server/host.ts` has one. */
  readonly host?: HostReceiver;
  /** Runs the game's top level, and then calls `start`, which gets the same time from the guard. */
  load(start: () => void): void;
  emit(name: string, ...args: unknown[]): void;
  emitAwaited(name: string, onEnded: OnEnded, ...args: unknown[]): void;
  /** Ends an awaited callback where it waits. Returns false if the language cannot. */
  cancel(onEnded: OnEnded): boolean;
  update(seconds: number): void;
  hasUpdate(): boolean;
  /** Tries an edit, and returns the report if it fails. `finishReload` follows in the same turn. */
  prepareReload(game: Game): string | undefined;
  finishReload(takesEdit: boolean): void;
  dispose(): void;
}
