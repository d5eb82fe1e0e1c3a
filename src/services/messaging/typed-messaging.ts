import { refuseInTransaction } from "../../api/typescript-methods.js";
import type { Route } from "../../core/codec/protocol.js";
import {
  checkOutcome,
  isThenable,
  logThrown,
  type MessageTypes,
  type NameOf,
  RequestError,
  routeFinder,
  type Untyped,
} from "../../core/js/typed.js";
import { TOO_MANY_HANDLERS } from "../../core/rpc/calls.js";
import type { DsManager, Handler, Request } from "../../core/rpc/ds-manager.js";
import { SUCCESS } from "../../core/rpc/net-error.js";
import type { Game } from "../../game/game.js";
import type { RoomContext } from "../../server/room/context.js";

export interface RequestContext {
  readonly uid: number;
  /** Aborted when the request times out or its player leaves. */
  readonly signal: AbortSignal;
}

export interface HandlerOptions<Reply> {
  /** The message that the handler returns. Without this, a reply has no body. */
  reply?: Reply;
  /** Its requests hold up no later ones. */
  concurrent?: boolean;
  /** In seconds. */
  warnAfter?: number;
  /** In seconds. */
  timeout?: number;
}

export interface PushOptions {
  /** The message may be lost or come late. */
  unreliable?: boolean;
}

export type ReplyOf<P extends MessageTypes<P>, Reply> = Reply extends keyof P ? P[Reply]["write"] : unknown;

/** A TypeScript room's messages. A send returns 0, or a `NetError` code if it cannot go. */
export interface Messaging<P extends MessageTypes<P> = Untyped> {
  /** Returns false if the message has a handler already, which is kept. */
  handle<Name extends NameOf<P>, Reply extends NameOf<P> | undefined = undefined>(
    name: Name,
    handler: (
      message: P[Name]["read"],
      context: RequestContext,
    ) => NoInfer<ReplyOf<P, Reply> | Promise<ReplyOf<P, Reply>>>,
    options?: HandlerOptions<Reply>,
  ): boolean;
  unhandle(name: NameOf<P>): void;
  send<Name extends NameOf<P>>(
    uid: number,
    name: Name,
    message: P[Name]["write"],
    options?: PushOptions,
  ): number;
  broadcast<Name extends NameOf<P>>(name: Name, message: P[Name]["write"], options?: PushOptions): number;
  multicast<Name extends NameOf<P>>(
    uids: readonly number[],
    name: Name,
    message: P[Name]["write"],
    options?: PushOptions,
  ): number;
}

type AnyHandler = (message: unknown, context: RequestContext) => unknown;

/** An `AbortController` costs more than a whole request, so one is made only for a handler that asks. */
class Context implements RequestContext {
  readonly uid: number;
  #controller: AbortController | undefined;
  readonly #request: Request;

  constructor(request: Request) {
    this.uid = request.uid;
    this.#request = request;
  }

  get signal(): AbortSignal {
    if (this.#controller === undefined) {
      const controller = (this.#controller = new AbortController());
      const request = this.#request;
      request.onAbandoned = () => controller.abort(new RequestError(request.abandonedWith!));
      if (request.abandonedWith !== undefined) request.onAbandoned();
    }
    return this.#controller.signal;
  }
}

export function typedMessaging(room: RoomContext): Messaging {
  const { manager } = room.runtime;
  const handlers = new Handlers(room);
  const routeOf = (name: string): Route => (refuseInTransaction("Sending a message"), handlers.route(name));
  return {
    handle: (name, handler, options = {}) => handlers.add(name, handler, options),
    unhandle: (name) => handlers.remove(name),
    send: (uid, name, message, options) =>
      checkOutcome(manager.send(uid, routeOf(name), message, options?.unreliable === true)),
    broadcast: (name, message, options) =>
      checkOutcome(manager.broadcast(routeOf(name), message, options?.unreliable === true)),
    multicast: (uids, name, message, options) =>
      checkOutcome(manager.multicast(uids, routeOf(name), message, options?.unreliable === true)),
  };
}

interface NamedHandler extends Omit<Handler<unknown>, "run"> {
  readonly body: AnyHandler;
  readonly reply: string | undefined;
}

/** A room's handlers by their messages' names, which stay what they are when a reload changes the ids. */
class Handlers {
  route: (name: string) => Route;
  private readonly manager: DsManager<unknown, Uint8Array>;
  private readonly byName = new Map<string, NamedHandler>();
  /** By UID, the handlers of messages without a callback that have not ended. Nothing else bounds those. */
  private readonly running = new Map<number, number>();

  constructor(private readonly room: RoomContext) {
    this.manager = room.runtime.manager;
    this.route = routeFinder(room.game.protocol);
    room.hooks.checkReload.push((game) => this.findMissing(game));
    room.hooks.onReload.push(() => {
      for (const name of this.byName.keys()) this.manager.unregister(this.route(name).id);
      this.route = routeFinder(room.game.protocol);
      for (const [name, handler] of this.byName) this.register(name, handler);
    });
  }

  add(name: string, body: AnyHandler, options: HandlerOptions<string | undefined>): boolean {
    const { reply, warnAfter, timeout } = options;
    if (!((warnAfter ?? 1) > 0 && (timeout ?? 1) > 0))
      throw new RangeError("warnAfter and timeout must be above 0");
    // The error's own line, this method, and the room's `handle` come before the caller.
    const place = new Error().stack?.split("\n")[3]?.replace(/^\s*at /, "") ?? "an unknown place";
    const handler = { body, reply, place, concurrent: options.concurrent === true, warnAfter, timeout };
    const isFirst = this.register(name, handler);
    if (isFirst) this.byName.set(name, handler);
    return isFirst;
  }

  remove(name: string): void {
    this.manager.unregister(this.route(name).id);
    this.byName.delete(name);
  }

  private register(name: string, handler: NamedHandler): boolean {
    const { body } = handler;
    const reply = handler.reply === undefined ? undefined : this.route(handler.reply);
    const run = (request: Request, message: unknown): void => this.run(body, reply, request, message);
    return this.manager.register(this.route(name), { ...handler, run });
  }

  private findMissing({ protocol }: Game): string | undefined {
    const names = new Set(protocol.schema.ids.map(({ constant }) => constant));
    for (const [name, { reply = name, place }] of this.byName) {
      const missing = [name, reply].find((used) => !names.has(used));
      if (missing !== undefined)
        return `the handler at ${place} needs ${missing}, which the protocol no longer has. Change the TypeScript, and start the server again.`;
    }
    return undefined;
  }

  private run(handler: AnyHandler, reply: Route | undefined, request: Request, message: unknown): void {
    try {
      const result = handler(message, new Context(request));
      if (isThenable(result)) void this.finishLater(request, reply, result);
      else this.answer(request, SUCCESS, reply, result);
    } catch (error) {
      this.reject(request, error);
    }
  }

  private async finishLater(
    request: Request,
    reply: Route | undefined,
    result: PromiseLike<unknown>,
  ): Promise<void> {
    if (request.replyId === 0) this.countRunning(request.uid, 1);
    try {
      this.answer(request, SUCCESS, reply, await result);
    } catch (error) {
      this.reject(request, error);
    }
    if (request.replyId === 0) this.countRunning(request.uid, -1);
    // At once, so that a player's next requests are answered in the same batch.
    this.manager.startReleased(request.uid);
  }

  private countRunning(uid: number, change: number): void {
    const count = (this.running.get(uid) ?? 0) + change;
    if (count === 0) this.running.delete(uid);
    else this.running.set(uid, count);
    if (count > this.room.game.settings.limits.runningHandlers)
      this.room.members.kick(uid, TOO_MANY_HANDLERS, "limit");
  }

  private answer(request: Request, code: number, route: Route | undefined, message: unknown): void {
    checkOutcome(this.manager.reply(request.uid, request.replyId, request.ticket, code, route, message));
  }

  private reject(request: Request, thrown: unknown): void {
    try {
      if (!(thrown instanceof RequestError) || (thrown.code | 0) !== thrown.code) throw thrown;
      // A handler that gives up on its aborted signal has nothing more to say.
      if (request.abandonedWith === thrown.code) return;
      const body = thrown.reply;
      this.answer(request, thrown.code, body && this.route(body.name), body?.message);
    } catch (error) {
      logThrown(this.room.log, error, { uid: request.uid, message: request.route.constant });
      this.manager.fail(request.uid, request.replyId, request.ticket);
    }
  }
}
