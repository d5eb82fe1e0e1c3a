// Takes HTTP requests to the services that have routes for them, from whichever process they have reached.

import type { Subject } from "../../server/cluster/bus.js";
import type { ServerContext } from "../../server/context.js";
import { servicesOf } from "../../server/kinds.js";
import type { RoomOutcome } from "../../server/room-router.js";
import type { Body } from "./body.js";

export interface RouteRequest {
  method: string;
  path: string;
  /** Of a name that is there twice, the last value. */
  query: Record<string, string>;
  /** The names are in lower case. */
  headers: Record<string, string>;
  /** Exactly as it was sent. */
  body: Body;
  /** The sender's IP address. */
  address: string;
}

export interface RouteAnswer {
  status: number;
  /** The names are in lower case. */
  headers: Record<string, string>;
  body: Uint8Array;
}

/** A request whose body has yet to be read, which happens only if it has a route. */
export interface Incoming extends Pick<RouteRequest, "method" | "headers" | "address"> {
  /** The path and the query. */
  target: string;
  /** Resolves with an answer in place of a body that it cannot take. */
  readBody(): Promise<Body | RouteAnswer>;
}

/** Each route is its method, a space and its path. */
export const LIST_ROUTES: Subject<undefined, string[]> = "http.listRoutes";
/** There is no answer if the service no longer has the route. */
export const CALL_ROUTE: Subject<RouteRequest, RouteAnswer | undefined> = "http.callRoute";

/** A service that is down delays the first request for each other service's route by this part of `http.timeout`. */
const LISTING_SHARE = 1 / 5;

export function plainAnswer(status: number, text: string): RouteAnswer {
  return { status, headers: { "content-type": "text/plain; charset=utf-8" }, body: Buffer.from(`${text}\n`) };
}

export const UNAVAILABLE = plainAnswer(503, "Service unavailable");
export const FAILED = plainAnswer(500, "Internal server error");
export const TOO_LARGE = plainAnswer(413, "Content too large");

export class Routes {
  /** The service that last had each route. */
  private readonly owners = new Map<string, string>();
  /** Requests for unknown paths share one round of questions, so that a flood of them costs the services little. */
  private listing: Promise<Map<string, string[] | undefined>> | undefined;

  constructor(private readonly server: ServerContext) {}

  /** Resolves with nothing if no service has such a route. */
  async answer({
    method,
    target,
    headers,
    address,
    ...incoming
  }: Incoming): Promise<RouteAnswer | undefined> {
    const [path] = target.split("?", 1);
    const route = `${method} ${path}`;
    const known = this.owners.get(route);
    const service = known ?? (await this.findOwner(route));
    if (typeof service !== "string") return service;
    const body = await incoming.readBody();
    if (!(body instanceof Uint8Array)) return body;
    const query = Object.fromEntries(new URLSearchParams(target.slice(path.length)));
    const { timeout } = this.server.game.settings.http;
    const outcome = await this.ask(
      service,
      CALL_ROUTE,
      { method, path, query, headers, body, address },
      timeout,
    );
    if (outcome.failure === "timeout") {
      this.server.log(
        "warn",
        `The route ${route} of ${service} has not answered in ${timeout} s (http.timeout)`,
      );
      return plainAnswer(504, "Gateway timeout");
    }
    if (outcome.failure !== undefined && outcome.failure !== "unhandled") return UNAVAILABLE;
    if (outcome.failure === undefined && outcome.answer !== undefined) return outcome.answer;
    // An edit or a deploy has removed the route, or has given it to another service.
    this.owners.delete(route);
    const readBody = (): Promise<Buffer> => Promise.resolve(body);
    return known === undefined ? undefined : this.answer({ method, target, headers, address, readBody });
  }

  private async findOwner(route: string): Promise<string | RouteAnswer | undefined> {
    const lists = await (this.listing ??= this.listRoutes().finally(() => (this.listing = undefined)));
    const owners = [...lists].filter(([, routes]) => routes?.includes(route)).map(([service]) => service);
    if (owners.length > 1) {
      this.server.log("error", `The route ${route} is in more than one service: ${owners.join(", ")}`);
      return FAILED;
    }
    if (owners.length === 1) this.owners.set(route, owners[0]);
    // A sender tries again after a 503, and may not after a 404.
    return owners.at(0) ?? ([...lists.values()].includes(undefined) ? UNAVAILABLE : undefined);
  }

  /** Each service's routes, or undefined for one that has not answered. */
  private async listRoutes(): Promise<Map<string, string[] | undefined>> {
    const { settings } = this.server.game;
    const lists = servicesOf(settings).map(async (service) => {
      const outcome = await this.ask(service, LIST_ROUTES, undefined, settings.http.timeout * LISTING_SHARE);
      const routes =
        outcome.failure === undefined ? outcome.answer : outcome.failure === "unhandled" ? [] : undefined;
      return [service, routes] as [string, string[] | undefined];
    });
    return new Map(await Promise.all(lists));
  }

  private ask<Message, Answer>(
    service: string,
    subject: Subject<Message, Answer>,
    message: Message,
    seconds: number,
  ): Promise<RoomOutcome<Answer>> {
    return new Promise((resolve) => this.server.router.request(service, subject, message, resolve, seconds));
  }
}
