import { serialize } from "node:v8";
import type { Declaration, Event } from "../../api/declare.js";
import type { OnEnded } from "../../api/implementation.js";
import { type Callbacks, deserializeData, mapData } from "../../api/typescript-methods.js";
import type { Clock } from "../../core/clock/clock.js";
import {
  guarded,
  isThenable,
  logThrown,
  type MessageTypes,
  objectCodec,
  type Untyped,
} from "../../core/js/typed.js";
import type { Messaging } from "../../services/messaging/typed-messaging.js";
import type { PlayerPushes } from "../../services/presence/room.js";
import type { RoomRequests } from "../../services/requests/typed-requests.js";
import * as services from "../../services/room.js";
import { roomTables } from "../../services/tables/room.js";
import type { TablesOf } from "../../services/tables/typed-tables.js";
import type { CreateRuntime, RoomContext } from "../room/context.js";
import { MOVING } from "../room/events.js";
import { RoomManager } from "./manager.js";
import type { RoomRuntime } from "./runtime.js";

type Service = (typeof services)[keyof typeof services];
type Intersection<Union> = (Union extends unknown ? (each: Union) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;
type EventsOf<D> = D extends { events: infer Events } ? Events : never;
type ServiceMembers = Intersection<ReturnType<Service["typescript"]>>;

/** One room, as its TypeScript logic sees it. */
export interface GameRoom<P extends MessageTypes<P> = Untyped>
  extends
    Messaging<P>,
    PlayerPushes<P>,
    Omit<ServiceMembers, keyof Messaging | keyof PlayerPushes | "rooms"> {
  /** Requests to and from other rooms. */
  readonly rooms: RoomRequests<P>;
  /** What `createRoom` was given, if that made this room. */
  readonly options: unknown;
  /** What `onStop` returned in the room's last process, if it has moved. */
  readonly saved: unknown;
  /** The time that the clients keep. */
  readonly clock: Clock;
  /** The design tables. A reload replaces each one that has changed. */
  readonly tables: TablesOf<P>;
}

export type RoomWorld = GameRoom["world"];

/** The room waits for the promise of its start, of a join, of a leave and of its stop. It ticks only with `update`. */
export type RoomCallbacks = Callbacks<Intersection<EventsOf<Service["declaration"]>>>;

/** Runs once in each room, as `server/main.lua` would. */
export type SetUpRoom<P extends MessageTypes<P>> = (room: GameRoom<P>) => RoomCallbacks | void;

/** The events that call the game. */
const EVENTS = new Map(
  Object.values(services)
    .flatMap(({ declaration }) => Object.entries<Event>((declaration as Declaration).events ?? {}))
    .filter(([, { lua }]) => lua !== undefined),
);

export function typescriptRuntime(setUp: SetUpRoom<Untyped>): CreateRuntime {
  return (room) => new TypeScriptRuntime(room, setUp);
}

class TypeScriptRuntime implements RoomRuntime {
  readonly manager: RoomRuntime["manager"];
  readonly codec: RoomRuntime["codec"];
  private callbacks: Record<string, ((...args: unknown[]) => unknown) | undefined> = {};

  constructor(
    private readonly room: RoomContext,
    private readonly setUp: SetUpRoom<Untyped>,
  ) {
    const { scheduler, settings, log } = room;
    const protocol = { route: (id: number) => room.game.protocol.route(id) };
    this.codec = objectCodec(settings, log);
    this.manager = new RoomManager({ protocol, codec: this.codec, scheduler, settings, log }, room);
  }

  load(start: () => void): void {
    const { room } = this;
    const { options } = room.lease;
    const members = {
      options: deserializeData(options === undefined ? undefined : Buffer.from(options, "base64")),
      saved: deserializeData(room.inherited?.saved),
      clock: this.manager.clock,
      tables: roomTables(room),
    };
    for (const service of Object.values(services)) Object.assign(members, service.typescript(room));
    room.observer.onRuntime?.();
    this.callbacks = (this.setUp(members as GameRoom) ?? {}) as typeof this.callbacks;
    start();
  }

  emit(name: string, ...args: unknown[]): void {
    void guarded(this.room.log, () => this.call(name, args));
  }

  emitAwaited(name: string, onEnded: OnEnded, ...args: unknown[]): void {
    const fail = (error: unknown): void => {
      logThrown(this.room.log, error, name.startsWith("onPlayer") ? { uid: args[0] as number } : undefined);
      onEnded(true);
    };
    const succeed = (result: unknown): void => {
      let saved: Uint8Array | undefined;
      if (name === "onStop" && args[0] === MOVING)
        void guarded(this.room.log, () => void (saved = serialize(result)));
      onEnded(false, saved);
    };
    let result: unknown;
    try {
      result = this.call(name, args);
    } catch (error) {
      return fail(error);
    }
    if (isThenable(result)) result.then(succeed, fail);
    else succeed(result);
  }

  cancel(): boolean {
    return false;
  }

  update(seconds: number): void {
    void guarded(this.room.log, () => this.callbacks.update?.(seconds));
  }

  hasUpdate(): boolean {
    return "update" in this.callbacks;
  }

  prepareReload(): undefined {}

  finishReload(takesEdit: boolean): void {
    if (takesEdit) for (const hook of this.room.hooks.onReload) hook();
  }

  dispose(): void {
    this.callbacks = {};
  }

  private call(name: string, args: unknown[]): unknown {
    const event = EVENTS.get(name);
    if (event === undefined || this.callbacks[name] === undefined) return undefined;
    const fields = event.sent ?? event.parameters ?? [];
    const values = fields.map(([, type], index) => mapData(type, args[index], deserializeData));
    let result: unknown;
    this.room.measure(name, () => (result = this.callbacks[name]!(...values)));
    return result;
  }
}
