import type { OnEnded } from "../../api/implementation.js";
import type { Codec } from "../../core/codec/codec.js";
import type { Route } from "../../core/codec/protocol.js";
import type { Environment } from "../../core/rpc/calls.js";
import { DsManager, type Handler } from "../../core/rpc/ds-manager.js";
import type { Game } from "../../game/game.js";
import type { Script } from "../../script/script.js";
import type { RoomObserver } from "../room/observer.js";

/** Runs a room's logic, in Lua or in TypeScript. The room decides when each callback runs. Only `load` may throw. */
export interface RoomRuntime {
  readonly manager: DsManager<unknown, Uint8Array>;
  readonly codec: Codec<unknown, Uint8Array>;
  /** Only a Lua room has one. */
  readonly script?: Script;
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

/** A manager whose handlers are timed, if the observer wants that. */
export function createManager<Value>(
  environment: Environment<Value, Uint8Array>,
  { onRun }: RoomObserver,
): DsManager<Value, Uint8Array> {
  return onRun === undefined ? new DsManager(environment) : new TimedManager(environment, onRun);
}

class TimedManager<Value> extends DsManager<Value, Uint8Array> {
  constructor(
    environment: Environment<Value, Uint8Array>,
    private readonly onRun: NonNullable<RoomObserver["onRun"]>,
  ) {
    super(environment);
  }

  override register(route: Route, handler: Handler<Value>): boolean {
    return super.register(route, {
      ...handler,
      run: (request, message) => {
        const startedAt = performance.now();
        handler.run(request, message);
        this.onRun(request.route.constant, performance.now() - startedAt, handler.place);
      },
    });
  }
}
