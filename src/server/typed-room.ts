import type { Clock } from "../core/clock/clock.js";
import type { Route } from "../core/codec/protocol.js";
import {
  guarded,
  logThrown,
  type MessageTypes,
  type NameOf,
  objectCodec,
  RequestError,
  routeFinder,
  settle,
  type Untyped,
} from "../core/js/typed.js";
import { TOO_MANY_HANDLERS } from "../core/rpc/calls.js";
import { DsManager, type Request } from "../core/rpc/ds-manager.js";
import { SUCCESS } from "../core/rpc/net-error.js";
import type { CreateLogic, RoomHost, RoomLogic } from "./logic.js";
import { States } from "./world/states.js";
import { RoomWorld } from "./world/typed-world.js";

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

type ReplyOf<P extends MessageTypes<P>, Reply> = Reply extends keyof P ? P[Reply]["write"] : unknown;

/** One room, as its TypeScript logic sees it. A send returns 0, or a `NetError` code if it cannot go. */
export interface GameRoom<P extends MessageTypes<P> = Untyped> {
  readonly name: string;
  /** The time that the clients keep. */
  readonly clock: Clock;
  readonly world: RoomWorld;
  /** The UIDs, in order of joining. */
  players(): number[];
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
  kick(uid: number, reason?: string): boolean;
  /** Ends every player's session, and then the room. */
  close(reason?: string): void;
}

export interface RoomCallbacks {
  /** `account` is what `authenticate` gave. */
  onPlayerJoin?: (uid: number, account: unknown) => unknown;
  onPlayerAway?: (uid: number) => unknown;
  onPlayerBack?: (uid: number) => unknown;
  onPlayerLeave?: (uid: number, reason: string) => unknown;
  update?: (seconds: number) => unknown;
  onStop?: (reason: string) => unknown;
}

/** Runs once in each room, as `server/main.lua` would. */
export type SetUpRoom<P extends MessageTypes<P>> = (room: GameRoom<P>) => RoomCallbacks | void;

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

export function typedLogic(setUp: SetUpRoom<Untyped>): CreateLogic {
  return (host) => new TypedRoom(host, setUp);
}

class TypedRoom implements RoomLogic {
  readonly manager: DsManager<unknown, Uint8Array>;
  private readonly route: (name: string) => Route;
  private readonly world: RoomWorld;
  private callbacks: RoomCallbacks = {};
  /** By UID, the handlers of messages without a callback that have not ended. Nothing else bounds those. */
  private readonly running = new Map<number, number>();

  constructor(
    private readonly host: RoomHost,
    private readonly setUp: SetUpRoom<Untyped>,
  ) {
    const codec = objectCodec(host.settings, host.log);
    this.manager = new DsManager({ ...host, protocol: host.game.protocol, codec });
    this.world = new RoomWorld(host.world, new States(() => host.game.protocol, codec, host.settings.limits));
    this.route = routeFinder(host.game.protocol);
  }

  start(done: () => void): void {
    const { manager, route, host } = this;
    const room: GameRoom = {
      name: host.name,
      clock: manager.clock,
      world: this.world,
      players: () => manager.uids(),
      handle: (name, handler, options = {}) => this.handle(name, handler, options),
      unhandle: (name) => manager.unregister(route(name).id),
      send: (uid, name, message, options) =>
        settle(manager.send(uid, route(name), message, options?.unreliable === true)),
      broadcast: (name, message, options) =>
        settle(manager.broadcast(route(name), message, options?.unreliable === true)),
      multicast: (uids, name, message, options) =>
        settle(manager.multicast(uids, route(name), message, options?.unreliable === true)),
      close: (reason = "the room has closed") => host.close(reason),
      kick: (uid, reason = "kicked") => host.kick(uid, reason),
    };
    this.callbacks = this.setUp(room) ?? {};
    done();
  }

  tick(seconds: number): void {
    void guarded(this.host.log, () => this.callbacks.update?.(seconds));
  }

  join(uid: number, account: unknown, done: () => void): void {
    this.callAndReport(() => this.callbacks.onPlayerJoin?.(uid, account), done);
  }

  away(uid: number): void {
    void guarded(this.host.log, () => this.callbacks.onPlayerAway?.(uid));
  }

  back(uid: number): void {
    void guarded(this.host.log, () => this.callbacks.onPlayerBack?.(uid));
  }

  leave(uid: number, reason: string, done: () => void): void {
    this.callAndReport(() => this.callbacks.onPlayerLeave?.(uid, reason), done);
  }

  stop(reason: string, done: () => void): void {
    this.callAndReport(() => this.callbacks.onStop?.(reason), done);
  }

  dispose(): void {
    this.callbacks = {};
  }

  private callAndReport(callback: () => unknown, done: () => void): void {
    const running = guarded(this.host.log, callback);
    if (running === undefined) done();
    else void running.finally(done);
  }

  private handle(name: string, handler: AnyHandler, options: HandlerOptions<string | undefined>): boolean {
    const { warnAfter, timeout } = options;
    if (!((warnAfter ?? 1) > 0 && (timeout ?? 1) > 0))
      throw new RangeError("warnAfter and timeout must be above 0");
    const reply = options.reply === undefined ? undefined : this.route(options.reply);
    // The error's own line, this method, and the room's `handle` come before the caller.
    const place = new Error().stack?.split("\n")[3]?.replace(/^\s*at /, "") ?? "an unknown place";
    const run = (request: Request, message: unknown): void => this.run(handler, reply, request, message);
    return this.manager.register(this.route(name), {
      place,
      concurrent: options.concurrent === true,
      warnAfter,
      timeout,
      run,
    });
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
    this.manager.startReleased();
  }

  private countRunning(uid: number, change: number): void {
    const count = (this.running.get(uid) ?? 0) + change;
    if (count === 0) this.running.delete(uid);
    else this.running.set(uid, count);
    if (count > this.host.game.settings.limits.runningHandlers) this.host.kick(uid, TOO_MANY_HANDLERS);
  }

  private answer(request: Request, code: number, route: Route | undefined, message: unknown): void {
    settle(this.manager.reply(request.uid, request.replyId, request.ticket, code, route, message));
  }

  private reject(request: Request, thrown: unknown): void {
    try {
      if (!(thrown instanceof RequestError) || (thrown.code | 0) !== thrown.code) throw thrown;
      // A handler that gives up on its aborted signal has nothing more to say.
      if (request.abandonedWith === thrown.code) return;
      const body = thrown.reply;
      this.answer(request, thrown.code, body && this.route(body.name), body?.message);
    } catch (error) {
      logThrown(this.host.log, error);
      this.manager.fail(request.uid, request.replyId, request.ticket);
    }
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
