// Requests from scripts to the hosts that the settings list.

import type { Later } from "../../api/implementation.js";
import { InputError } from "../../core/js/input-error.js";
import type { ServerContext } from "../../server/context.js";
import type { Body } from "./body.js";
import { readSecret } from "./access.js";
import { type HttpSettings, readHost } from "./settings.js";

export interface RequestOptions {
  /** By default GET, or POST if there is a body. */
  method?: string;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
}

export interface HttpResponse {
  status: number;
  /** The names are in lower case. */
  headers: Record<string, string>;
  body: Body;
}

interface Hop {
  url: URL;
  /** The addresses that have redirected to this one. */
  via: URL[];
  method: string;
  headers: Headers;
  body: Uint8Array | string | undefined;
}

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MOST_REDIRECTS = 5;
/** Each takes a socket, and a host that is slow must not use up those that players need. */
const MOST_AT_ONCE = 1000;

function isOnHost(url: URL, host: string): boolean {
  const { origin, isWildcard } = readHost(host);
  const listed = new URL(origin);
  const isNamed = isWildcard
    ? url.hostname.endsWith(`.${listed.hostname}`)
    : url.hostname === listed.hostname;
  return isNamed && url.protocol === listed.protocol && url.port === listed.port;
}

/** The headers that the settings add for this address, or undefined if they do not list its host. */
function findHost({ hosts }: HttpSettings, url: URL, via: URL[] = []): Record<string, string> | undefined {
  const matches = hosts.flatMap((entry) => {
    const { host, headers } = typeof entry === "string" ? { host: entry, headers: {} } : entry;
    if (!isOnHost(url, host)) return [];
    // Otherwise any listed host could have the server call another one with that one's credentials.
    return [via.every((earlier) => isOnHost(earlier, host)) ? headers : {}];
  });
  return matches.length === 0 ? undefined : (Object.assign({}, ...matches) as Record<string, string>);
}

/** The next request after a redirect, as the Fetch standard makes it, but another origin gets none of the headers. */
function redirect({ url, via, method, headers, body }: Hop, status: number, location: string): Hop {
  const next = new URL(location, url);
  const becomesGet = status === 303 ? method !== "HEAD" : status <= 302 && method === "POST";
  const kept = new Headers(next.origin === url.origin ? headers : {});
  const type = headers.get("content-type");
  if (becomesGet || type === null) kept.delete("content-type");
  else kept.set("content-type", type);
  return {
    url: next,
    via: [...via, url],
    headers: kept,
    ...(becomesGet ? { method: "GET", body: undefined } : { method, body }),
  };
}

async function readBody(response: Response, most: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  // The chunks are decompressed already, so a small download cannot grow past the limit.
  for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    if ((size += chunk.length) > most)
      throw new Error(`the answer has more than ${most} bytes (http.bodyBytes)`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Makes the requests of one process. */
export class HttpClient {
  private running = 0;

  constructor(private readonly server: ServerContext) {}

  /** `roomClosed` ends the request early. */
  request(address: string, options: RequestOptions, roomClosed: Set<() => void>): Later<HttpResponse> {
    const { timeout } = this.settings;
    const first = this.check(address, options);
    return (done) => {
      if (this.running >= MOST_AT_ONCE)
        return done(undefined, `${MOST_AT_ONCE} requests are under way already`);
      const { scheduler } = this.server;
      const controller = new AbortController();
      const end = (response?: HttpResponse, problem?: string): void => {
        if (!roomClosed.delete(cancel)) return;
        this.running--;
        scheduler.cancel(timer);
        controller.abort();
        done(response, problem);
      };
      const cancel = (): void => end(undefined, "the room has closed");
      const timer = scheduler.after(timeout, () =>
        end(undefined, `${first.url.host} has not answered in ${timeout} s (http.timeout)`),
      );
      this.running++;
      roomClosed.add(cancel);
      // Node's `fetch` says only "fetch failed", and has the reason as the cause.
      this.follow(first, controller.signal).then(end, (error: Error) => {
        const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
        end(undefined, message || code);
      });
    };
  }

  private get settings(): HttpSettings {
    return this.server.game.settings.http;
  }

  private check(address: string, { method, headers, body }: RequestOptions): Hop {
    const { bodyBytes } = this.settings;
    if (!URL.canParse(address)) throw new InputError("the address must be like https://api.example.com/path");
    const url = new URL(address);
    if (findHost(this.settings, url) === undefined)
      throw new InputError(`${url.protocol}//${url.host} is not among "http.hosts" in tidewire.json`);
    if (body !== undefined && Buffer.byteLength(body) > bodyBytes)
      throw new InputError(`the body has more than ${bodyBytes} bytes (http.bodyBytes)`);
    try {
      const verb = (method ?? (body === undefined ? "GET" : "POST")).toUpperCase();
      const hop = { url, via: [], method: verb, headers: new Headers(headers), body };
      this.toRequest(hop);
      return hop;
    } catch (error) {
      throw new InputError((error as Error).message);
    }
  }

  /** Adds the listed host's own headers, which no script ever sees. */
  private toRequest({ url, via, method, headers, body }: Hop, signal?: AbortSignal): Request {
    const added = findHost(this.settings, url, via);
    if (added === undefined)
      throw new Error(`a redirect leads to ${url.protocol}//${url.host}, which is not among "http.hosts"`);
    const request = new Request(url, { method, headers, body: body as string, signal, redirect: "manual" });
    for (const [name, template] of Object.entries(added)) {
      const value = template.replaceAll(/\$\{(\w+)\}/g, (_, variable: string) =>
        readSecret(this.server.httpAccess, variable),
      );
      // The error that `set` would throw quotes the value.
      if (/[^\t -~]/.test(value))
        throw new Error(`the header ${name} in "http.hosts" is not one line of ASCII`);
      request.headers.set(name, value);
    }
    return request;
  }

  private async follow(first: Hop, signal: AbortSignal): Promise<HttpResponse> {
    for (let hop = first, redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
      const response = await this.server.httpAccess.fetch(this.toRequest(hop, signal), signal);
      const { status, headers } = response;
      const location = headers.get("location");
      if (location === null || !REDIRECTS.has(status)) {
        const body = await readBody(response, this.settings.bodyBytes);
        const names = [...headers.keys()];
        return { status, headers: Object.fromEntries(names.map((name) => [name, headers.get(name)!])), body };
      }
      await response.body?.cancel();
      hop = redirect(hop, status, location);
    }
    throw new Error(`there were more than ${MOST_REDIRECTS} redirects`);
  }
}
