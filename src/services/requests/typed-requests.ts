import { refuseInTransaction } from "../../api/typescript-methods.js";
import {
  findRoute,
  isThenable,
  logThrown,
  type MessageTypes,
  type Named,
  type NameOf,
  RequestError,
  routeFinder,
  type Untyped,
} from "../../core/js/typed.js";
import { NetError, SUCCESS } from "../../core/rpc/net-error.js";
import type { RoomContext } from "../../server/room/context.js";
import { decode, encodeByName } from "../messaging/encoded.js";
import type { ReplyOf } from "../messaging/typed-messaging.js";
import {
  handleRequests,
  LONGEST_TIMEOUT_SECONDS,
  type Reply,
  type Request,
  sendRequest,
} from "./exchange.js";

export interface RoomRequestOptions {
  /** In seconds; by default the setting `requestTimeout`. */
  timeout?: number;
}

interface Handler {
  readonly body: (message: never, context: { from: string }) => unknown;
  readonly reply: string | undefined;
}

/** A TypeScript room's requests to and from other rooms. */
export class RoomRequests<P extends MessageTypes<P> = Untyped> {
  readonly #room: RoomContext;
  #handlers: Map<string, Handler> | undefined;

  constructor(room: RoomContext) {
    this.#room = room;
  }

  /**
   * Answers other rooms' requests with this message, which no player can reach. The handler throws a `RequestError` to
   * send a code. Returns false if the message has a handler already, which is kept.
   */
  handle<Name extends NameOf<P>, Answer extends NameOf<P> | undefined = undefined>(
    name: Name,
    handler: (
      message: P[Name]["read"],
      context: { from: string },
    ) => NoInfer<ReplyOf<P, Answer> | Promise<ReplyOf<P, Answer>>>,
    options: { reply?: Answer } = {},
  ): boolean {
    for (const used of [name, options.reply ?? name]) routeFinder(this.#room.game.protocol)(used);
    if (this.#handlers === undefined)
      handleRequests(this.#room, (request, reply) => this.#start(request, reply));
    this.#handlers ??= new Map();
    if (this.#handlers.has(name)) return false;
    this.#handlers.set(name, { body: handler, reply: options.reply });
    return true;
  }

  unhandle(name: NameOf<P>): void {
    this.#handlers?.delete(name);
  }

  /** Asks a room or a service in whichever process. Resolves with the reply that is named, and rejects with a `RequestError` for any code but 0. */
  request<Name extends NameOf<P>, Answer extends NameOf<P>>(
    room: string,
    name: Name,
    message: P[Name]["write"],
    options: RoomRequestOptions & { reply: Answer },
  ): Promise<P[Answer]["read"]>;
  /** Resolves with whichever reply comes, or with nothing if it has no body. */
  request<Name extends NameOf<P>>(
    room: string,
    name: Name,
    message: P[Name]["write"],
    options?: RoomRequestOptions,
  ): Promise<Named<P> | undefined>;
  request(
    room: string,
    name: string,
    message: unknown,
    options: RoomRequestOptions & { reply?: string } = {},
  ): Promise<unknown> {
    const { timeout, reply: expected } = options;
    if (expected !== undefined) routeFinder(this.#room.game.protocol)(expected);
    refuseInTransaction("A request to a room");
    if (typeof room !== "string") throw new TypeError("expected a room's name first");
    if (timeout !== undefined && !(timeout > 0 && timeout <= LONGEST_TIMEOUT_SECONDS))
      throw new RangeError(`timeout must be above 0 and at most ${LONGEST_TIMEOUT_SECONDS} seconds`);
    const encoded = encodeByName(this.#room, name, message);
    return new Promise((resolve, reject) => {
      if (encoded === undefined) return reject(new RequestError(NetError.E_TOO_LARGE));
      sendRequest(this.#room, room, encoded, timeout, (reply) => {
        const body = reply.name === undefined ? undefined : this.#read(reply.name, reply.bytes!);
        if (reply.name !== undefined && body === undefined) reject(new RequestError(NetError.E_BAD_REPLY));
        else if (reply.code !== SUCCESS) reject(new RequestError(reply.code, body));
        else if (expected === undefined) resolve(body);
        else if (body?.name === expected) resolve(body.message);
        else {
          const text = `expected the reply ${expected}, got ${body?.name ?? "one without a body"}`;
          reject(new RequestError(NetError.E_BAD_REPLY, body, text));
        }
      });
    });
  }

  #read(name: string, bytes: Uint8Array): { name: string; message: unknown } | undefined {
    const route = findRoute(this.#room.game.protocol, name);
    const message = route && decode(this.#room, route, bytes);
    return message === undefined ? undefined : { name, message };
  }

  #start({ from, name, bytes }: Request, reply: (reply: Reply) => void): void {
    const handler = this.#handlers!.get(name);
    if (handler === undefined) return reply({ code: NetError.E_NO_HANDLER });
    const body = this.#read(name, bytes);
    if (body === undefined) return reply({ code: NetError.E_BAD_MESSAGE });
    const succeed = (result: unknown): void => reply(this.#write(SUCCESS, handler.reply, result));
    const fail = (thrown: unknown): void => reply(this.#writeFailure(thrown));
    try {
      const result = handler.body(body.message as never, { from });
      if (isThenable(result)) Promise.resolve(result).then(succeed).catch(fail);
      else succeed(result);
    } catch (error) {
      fail(error);
    }
  }

  #write(code: number, name: string | undefined, message: unknown): Reply {
    if (name === undefined || message === undefined) return { code };
    const encoded = encodeByName(this.#room, name, message);
    return encoded === undefined ? { code: NetError.E_TOO_LARGE } : { code, ...encoded };
  }

  #writeFailure(thrown: unknown): Reply {
    try {
      if (!(thrown instanceof RequestError) || (thrown.code | 0) !== thrown.code) throw thrown;
      return this.#write(thrown.code, thrown.reply?.name, thrown.reply?.message);
    } catch (error) {
      logThrown(this.#room.log, error);
      return { code: NetError.E_HANDLER_ERROR };
    }
  }
}
