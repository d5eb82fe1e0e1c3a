import { validateHeaderName, validateHeaderValue } from "node:http";
import { InputError } from "../../core/js/input-error.js";
import { type Game, playerFiles } from "../../game/game.js";
import { expectService } from "../../server/kinds.js";
import type { RoomContext } from "../../server/room/context.js";
import { METHODS } from "./declaration.js";
import { CALL_ROUTE, LIST_ROUTES, type RouteAnswer, type RouteRequest } from "./routes.js";

/** The function that it may return is called if the request times out. */
export type RunRoute = (request: RouteRequest, reply: (answer: RouteAnswer) => void) => (() => void) | void;

const OWN_PATHS = /^\/(index\.html|healthz|readyz|tidewire\/.*)?$/;
/** The server frames each answer itself. */
const OWN_HEADERS = new Set(["content-length", "transfer-encoding", "connection"]);

function isSitePath(game: Game, path: string): boolean {
  return (
    OWN_PATHS.test(path) ||
    [...playerFiles(game).keys()].some((file) => `/${file.replace(/^client\//, "")}` === path)
  );
}

/** One service's routes, in either language. */
export class ServiceRoutes {
  private readonly routes = new Map<string, { path: string; run: RunRoute }>();

  constructor(private readonly room: RoomContext) {
    const { inbox, hooks } = room;
    inbox.handle(LIST_ROUTES, (_, reply) => reply([...this.routes.keys()]));
    inbox.handle(CALL_ROUTE, (request, reply) => {
      const route = this.routes.get(`${request.method} ${request.path}`);
      return route === undefined ? reply(undefined) : route.run(request, reply);
    });
    hooks.checkReload.push((game) => {
      const hidden = [...this.routes.values()].find(({ path }) => isSitePath(game, path));
      return (
        hidden &&
        `A new file of the site has the path of the route ${hidden.path}. Rename the file, or first remove the route.`
      );
    });
  }

  check(method: string, path: string): void {
    const { game, lease } = this.room;
    expectService(game.settings, lease.kind, "a route");
    if (!METHODS.includes(method as never))
      throw new InputError(`the method must be one of ${METHODS.join(", ")}, not ${method}`);
    if (!/^\/[\w.~/-]{0,255}$/.test(path))
      throw new InputError(
        `a route's path is a / and at most 255 letters, digits, or any of _ . ~ / -, not ${JSON.stringify(path)}`,
      );
    if (isSitePath(game, path))
      throw new InputError(`${path} is a path of the game's site, so give the route another`);
  }

  add(method: string, path: string, run: RunRoute): void {
    this.check(method, path);
    if (this.routes.has(`${method} ${path}`))
      throw new InputError(`there is a route ${method} ${path} already`);
    this.routes.set(`${method} ${path}`, { path, run });
  }

  remove(method: string, path: string): void {
    this.routes.delete(`${method} ${path}`);
  }

  /** Makes an answer of what a handler has returned, or throws an `InputError`. */
  toAnswer(
    status: number | undefined,
    given: Record<string, string>,
    body: Uint8Array | undefined,
  ): RouteAnswer {
    const { bodyBytes } = this.room.game.settings.http;
    if (status !== undefined && !(Number.isInteger(status) && status >= 200 && status <= 599))
      throw new InputError(`the status must be from 200 to 599, not ${status}`);
    if (body !== undefined && body.length > bodyBytes)
      throw new InputError(`the body has more than ${bodyBytes} bytes (http.bodyBytes)`);
    const headers: Record<string, string> = { "content-type": "text/plain; charset=utf-8" };
    for (const [name, value] of Object.entries(given)) {
      try {
        validateHeaderName(name);
        validateHeaderValue(name, value);
      } catch (error) {
        throw new InputError((error as Error).message);
      }
      if (!OWN_HEADERS.has(name.toLowerCase())) headers[name.toLowerCase()] = value;
    }
    return { status: status ?? 200, headers, body: body ?? new Uint8Array() };
  }
}
