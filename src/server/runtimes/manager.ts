import type { Route } from "../../core/codec/protocol.js";
import { type Environment, LARGE_MESSAGE_BYTES } from "../../core/rpc/calls.js";
import { DsManager, type Handler } from "../../core/rpc/ds-manager.js";
import type { RoomContext } from "../room/context.js";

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

  protected override decode(uid: number, route: Route, bytes: Uint8Array): Value | undefined {
    if (bytes.length < LARGE_MESSAGE_BYTES) return super.decode(uid, route, bytes);
    const { server } = this.room;
    const startedAt = server.scheduler.now();
    const message = super.decode(uid, route, bytes);
    server.noteDecode(uid, server.scheduler.now() - startedAt);
    return message;
  }
}
