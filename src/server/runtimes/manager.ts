import type { Route } from "../../core/codec/protocol.js";
import { type Environment, LARGE_MESSAGE_BYTES } from "../../core/rpc/calls.js";
import { DsManager, type Handler } from "../../core/rpc/ds-manager.js";
import { ACK_ALONE_BYTES } from "../../core/link/link.js";
import type { Script } from "../../script/script.js";
import { heapBytesOf } from "../../vm/wasmoon/state-layout.js";
import type { RoomContext } from "../room/context.js";

/** The most that a unit of the decoder's work and a byte take. A longer time means that the system held the process up. */
const MOST_MS_PER_UNIT = 0.000_1;
const MOST_MS_PER_BYTE = 0.000_05;
/** A player's requests wait while this share of `limits.unsentBytes` is on its way to it. */
const MOST_UNREAD_SHARE = 1 / 8;

/** The manager of a room that shares its process with others, and whose observer may want its handlers timed. */
export class RoomManager<Value> extends DsManager<Value, Uint8Array> {
  /** The room's scheduler can give way to other rooms only between two tasks. */
  protected override readonly startsPerTask = 1;

  constructor(
    environment: Environment<Value, Uint8Array>,
    private readonly room: RoomContext,
  ) {
    super(environment);
  }

  override register(route: Route, handler: Handler<Value>): boolean {
    const { onRun } = this.room.observer;
    if (onRun === undefined) return super.register(route, handler);
    return super.register(route, {
      ...handler,
      run: (request, message) => {
        const startedAt = performance.now();
        handler.run(request, message);
        onRun(request.route.constant, performance.now() - startedAt, handler.place);
      },
    });
  }

  protected override isBehind(uid: number): boolean {
    const { members, settings } = this.room;
    // A client may take two seconds to acknowledge less than ACK_ALONE_BYTES.
    return (
      members.unsentBytesOf(uid) > Math.max(MOST_UNREAD_SHARE * settings.limits.unsentBytes, ACK_ALONE_BYTES)
    );
  }

  protected override hasStoppedSince(time: number): boolean {
    return this.room.server.stops.hasStoppedSince(time);
  }

  protected override decode(uid: number, route: Route, bytes: Uint8Array): Value | undefined {
    if (bytes.length < LARGE_MESSAGE_BYTES) return super.decode(uid, route, bytes);
    const { server } = this.room;
    const startedAt = server.scheduler.now();
    const message = super.decode(uid, route, bytes);
    const mostMs = this.environment.codec.decodeWork() * MOST_MS_PER_UNIT + bytes.length * MOST_MS_PER_BYTE;
    server.noteDecode(uid, Math.min(server.scheduler.now() - startedAt, mostMs));
    return message;
  }
}

/** The manager of a Lua room, which tells its script what each message has caused, and refuses one that would cause too much. */
export class LuaManager extends RoomManager<number> {
  /** The memory that the last decoded message takes, if it was a large one. */
  private decodedBytes = 0;

  constructor(
    private readonly script: Script,
    room: RoomContext,
  ) {
    super(script.environment, room);
  }

  override register(route: Route, handler: Handler<number>): boolean {
    const { pendingWork } = this.script;
    return super.register(route, {
      ...handler,
      run: (request, message) => {
        pendingWork.startMessage(request.uid, route.id, this.decodedBytes);
        handler.run(request, message);
        pendingWork.endMessage();
      },
    });
  }

  protected override refusalOf(uid: number, id: number, bytes: Uint8Array): string | undefined {
    return this.script.pendingWork.refusalOf(uid, id, bytes.length);
  }

  protected override decode(uid: number, route: Route, bytes: Uint8Array): number | undefined {
    this.decodedBytes = 0;
    if (bytes.length < LARGE_MESSAGE_BYTES) return super.decode(uid, route, bytes);
    const { api, L } = this.script.vm;
    const before = heapBytesOf(api, L);
    const message = super.decode(uid, route, bytes);
    // The collector may have freed more in the meantime than the message has taken.
    this.decodedBytes = Math.max(heapBytesOf(api, L) - before, bytes.length);
    return message;
  }
}
