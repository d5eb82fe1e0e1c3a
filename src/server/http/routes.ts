import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { type RouteAnswer, Routes, TOO_LARGE, UNAVAILABLE } from "../../services/http/routes.js";
import type { ServerContext } from "../context.js";
import { forwardedAddress } from "./client-address.js";

export interface RouteOptions {
  /** Undefined until the rooms have started. */
  server: () => ServerContext | undefined;
  hasFile: (request: IncomingMessage) => boolean;
  proxyHops: number;
}

/** The limit on all the bodies that a process is reading, or has passed on and has no answer for. */
const MOST_HELD_BYTES = 64 * 1024 * 1024;

function keepOpen(): void {}

/** Offers each request that the site has no file for to the services' routes, and passes every other on. */
export function withRoutes(
  { server, hasFile, proxyHops }: RouteOptions,
  others: RequestListener,
): RequestListener {
  let heldBytes = 0;

  async function answer(context: ServerContext, request: IncomingMessage): Promise<RouteAnswer | undefined> {
    const { bodyBytes } = context.game.settings.http;
    let size = 0;
    async function readBody(): Promise<Buffer | RouteAnswer> {
      if (Number(request.headers["content-length"]) > bodyBytes) return TOO_LARGE;
      const chunks: Buffer[] = [];
      // The socket has to outlive a refusal, in order to carry it.
      for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
        size += chunk.length;
        heldBytes += chunk.length;
        if (size > bodyBytes) return TOO_LARGE;
        if (heldBytes > MOST_HELD_BYTES) return UNAVAILABLE;
        chunks.push(chunk);
      }
      return Buffer.concat(chunks);
    }
    const headers = Object.entries(request.headersDistinct).map(
      ([name, values]) => [name, values!.join(", ")] as const,
    );
    try {
      return await context.shared(Routes).answer({
        method: request.method!,
        target: request.url!,
        headers: Object.fromEntries(headers),
        address: forwardedAddress(request, proxyHops) ?? request.socket.remoteAddress ?? "",
        readBody,
      });
    } finally {
      heldBytes -= size;
    }
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const context = server();
    // The port ends a socket that is silent for `connectTimeout`, unless this has a listener. A route may take longer.
    response.on("timeout", keepOpen);
    const found = context === undefined ? UNAVAILABLE : await answer(context, request);
    response.off("timeout", keepOpen);
    // Node reads and drops the rest of a body by itself only if none of it has been read.
    request.resume();
    if (found === undefined) return others(request, response);
    const headers = { "cache-control": "no-store", "x-content-type-options": "nosniff", ...found.headers };
    for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
    response.statusCode = found.status;
    response.end(found.body);
  }

  return (request, response) =>
    hasFile(request)
      ? others(request, response)
      : void respond(request, response).catch(() => response.destroy());
}
