import { deserialize, serialize } from "node:v8";
import type { Route } from "../../core/codec/protocol.js";
import {
  guarded,
  isThenable,
  logThrown,
  objectCodec,
  RequestError,
  routeFinder,
  checkOutcome,
  type Untyped,
} from "../../core/js/typed.js";
import { TOO_MANY_HANDLERS } from "../../core/rpc/calls.js";
import { DsManager, type Request } from "../../core/rpc/ds-manager.js";
import { SUCCESS } from "../../core/rpc/net-error.js";
import type { GameRoom, HandlerOptions, RequestContext, RoomCallbacks, SetUpRoom } from "./game-room.js";
import type { CreateLogic, RoomHost, RoomLogic } from "./logic.js";
import { States } from "../../services/world/states.js";
import { RoomWorld } from "../../services/world/typed-world.js";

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
  private resultOfStop: unknown;
  /** By UID, the handlers of messages without a callback that have not ended. Nothing else bounds those. */
  private readonly running = new Map<number, number>();

  constructor(
    private readonly host: RoomHost,
    private readonly setUp: SetUpRoom<Untyped>,
  ) {
    const codec = objectCodec(host.settings, host.log);
    this.manager = new DsManager({ ...host, protocol: host.game.protocol, codec });
    this.world = new RoomWorld(
      host.world,
      new States(() => host.game.protocol, codec, host.settings.limits, host.world.markChanged),
    );
    this.route = routeFinder(host.game.protocol);
  }

  start(done: (hasFailed: boolean) => void): void {
    const { manager, route, host } = this;
    const room: GameRoom = {
      name: host.name,
      kind: host.kind,
      epoch: host.epoch,
      options: unwrap(host.options),
      saved: unwrap(host.saved()),
      createRoom: (kind, options, terms = {}) =>
        new Promise((resolve, reject) => {
          const order = {
            kind,
            options: serialize(options),
            seats: terms.seats ?? [],
            isPublic: terms.public === true,
          };
          host.lobby.createRoom(order, (name, problem) =>
            name === undefined ? reject(new Error(problem)) : resolve(name),
          );
        }),
      listRooms: (kind, most) =>
        new Promise((resolve, reject) =>
          host.lobby.listRooms(kind, most, (rooms, problem) => {
            if (problem !== undefined) reject(new Error(problem));
            else resolve(rooms.map((listed) => ({ ...listed, options: unwrap(listed.options) })));
          }),
        ),
      lock: () => host.lock(true),
      unlock: () => host.lock(false),
      clock: manager.clock,
      world: this.world,
      players: () => manager.uids(),
      handle: (name, handler, options = {}) => this.handle(name, handler, options),
      unhandle: (name) => manager.unregister(route(name).id),
      send: (uid, name, message, options) =>
        checkOutcome(manager.send(uid, route(name), message, options?.unreliable === true)),
      broadcast: (name, message, options) =>
        checkOutcome(manager.broadcast(route(name), message, options?.unreliable === true)),
      multicast: (uids, name, message, options) =>
        checkOutcome(manager.multicast(uids, route(name), message, options?.unreliable === true)),
      close: (reason = "the room has closed") => host.close(reason),
      kick: (uid, reason = "kicked") => host.kick(uid, reason),
    };
    this.callbacks = this.setUp(room) ?? {};
    done(false);
  }

  tick(seconds: number): void {
    void guarded(this.host.log, () => this.callbacks.update?.(seconds));
  }

  needsTicks(): boolean {
    return "update" in this.callbacks;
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
    this.callAndReport(() => {
      const result = this.callbacks.onStop?.(reason);
      if (isThenable(result)) return result.then((value) => (this.resultOfStop = value));
      return void (this.resultOfStop = result);
    }, done);
  }

  saved(): Uint8Array | undefined {
    let bytes: Uint8Array | undefined;
    void guarded(this.host.log, () => void (bytes = serialize(this.resultOfStop)));
    return bytes;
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
      logThrown(this.host.log, error);
      this.manager.fail(request.uid, request.replyId, request.ticket);
    }
  }
}

function unwrap(bytes: Uint8Array | undefined): unknown {
  return bytes && deserialize(bytes);
}
