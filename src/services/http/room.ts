import type { Implementation } from "../../api/implementation.js";
import { refuseInTransaction } from "../../api/typescript-methods.js";
import { InputError } from "../../core/js/input-error.js";
import { logThrown } from "../../core/js/typed.js";
import { didYouMean } from "../../core/nearest.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { readSecret } from "./access.js";
import { HttpClient, type HttpResponse, type RequestOptions } from "./client.js";
import { type METHODS, room as declaration } from "./declaration.js";
import { checkHmac, type HmacOptions } from "./hmac.js";
import { FAILED, type RouteAnswer, type RouteRequest } from "./routes.js";
import { ServiceRoutes } from "./service-routes.js";

export interface RouteResult {
  /** By default 200. */
  status?: number;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
}

export type RouteHandler = (request: RouteRequest) => RouteResult | void | PromiseLike<RouteResult | void>;

/** A room's use of HTTP, in either language. It is made at the first call. */
class RoomHttp {
  /** Each ends a request that is under way. */
  private readonly cancellers = new Set<() => void>();
  private ownRoutes: ServiceRoutes | undefined;

  constructor(private readonly room: RoomContext) {
    room.hooks.onClosed.push(() => this.cancellers.forEach((cancel) => cancel()));
  }

  get routes(): ServiceRoutes {
    return (this.ownRoutes ??= new ServiceRoutes(this.room));
  }

  request(url: string, options: RequestOptions): ReturnType<HttpClient["request"]> {
    return this.room.server.shared(HttpClient).request(url, options, this.cancellers);
  }

  /** Returns why the signature is not valid. */
  checkHmac(
    name: string,
    text: Uint8Array | string,
    signature = "",
    options?: HmacOptions,
  ): string | undefined {
    const { server, game } = this.room;
    const { secrets } = game.settings.http;
    if (!secrets.includes(name))
      throw new InputError(
        `the secret's name is not among "http.secrets" in tidewire.json${didYouMean(name, secrets)}`,
      );
    return checkHmac(
      readSecret(server.httpAccess, name),
      Buffer.from(text),
      signature,
      server.store.now(),
      options,
    );
  }
}

/** An empty Lua table reaches the host as a list. */
function toHeaders(table: unknown): Record<string, string> {
  return { ...(table as Record<string, string>) };
}

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const http = new RoomHttp(room);
  const unanswered = new Map<number, (answer: RouteAnswer) => void>();
  let lastNumber = 0;

  function reply(number: number, answer: RouteAnswer): void {
    unanswered.get(number)?.(answer);
    unanswered.delete(number);
  }

  return {
    checkRoute: (method, path) => http.routes.check(method, path),
    addRoute: (method, path, handle) =>
      http.routes.add(method, path, ({ query, headers, body, address }, done) => {
        const number = ++lastNumber;
        const request = {
          Method: method,
          Path: path,
          Query: query,
          Headers: headers,
          Body: body,
          Address: address,
        };
        unanswered.set(number, done);
        room.receive({ type: "result", handle, values: [number, request] });
        return () => void unanswered.delete(number);
      }),
    removeRoute: (method, path) => http.routes.remove(method, path),
    answer: (number, status, headers, body) =>
      reply(number, http.routes.toAnswer(status, toHeaders(headers), body)),
    fail: (number) => reply(number, FAILED),
    send: (url, method, headers, body) => http.request(url, { method, headers: toHeaders(headers), body }),
    verifyHmac(...args) {
      const problem = http.checkHmac(...args);
      return { isValid: problem === undefined, problem };
    },
  };
}

function implementForTypeScript(room: RoomContext) {
  let made: RoomHttp | undefined;
  const http = (): RoomHttp => (made ??= new RoomHttp(room));
  return {
    /** Makes a request to a host that the settings list. Any status is an answer; without one it rejects. */
    request(url: string, options: RequestOptions = {}): Promise<HttpResponse> {
      refuseInTransaction("request");
      return new Promise((resolve, reject) =>
        http().request(
          url,
          options,
        )((response, problem) => (response ? resolve(response) : reject(new Error(problem)))),
      );
    },
    /** In a service: answers HTTP requests to the server's port. If the handler throws, the answer is 500. */
    registerRoute(method: (typeof METHODS)[number], path: string, handler: RouteHandler): void {
      refuseInTransaction("registerRoute");
      const { routes } = http();
      async function answer(request: RouteRequest): Promise<RouteAnswer> {
        const { status, headers = {}, body } = (await handler(request)) ?? {};
        return routes.toAnswer(status, headers, body === undefined ? undefined : Buffer.from(body));
      }
      routes.add(method, path, (request, reply) => {
        answer(request).then(reply, (error: unknown) => (logThrown(room.log, error), reply(FAILED)));
      });
    },
    /** Whether a text was signed with the secret in an environment variable that the settings list. */
    verifyHmac: (
      secretName: string,
      text: Uint8Array | string,
      signature?: string,
      options?: HmacOptions,
    ): boolean => http().checkHmac(secretName, text, signature, options) === undefined,
  };
}

export const http = defineRoomService(declaration, implementForLua, (room) => ({
  http: implementForTypeScript(room),
}));
