import { createHash } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { extname } from "node:path";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import compressible from "compressible";
import { lookup } from "mrmime";
import type { Site } from "./site.js";

interface Resource {
  bytes: Uint8Array;
  type: string;
  etag: string;
  gzipped?: Promise<Buffer>;
}

function pathOf(request: IncomingMessage): string | undefined {
  try {
    const path = decodeURIComponent(request.url!.split("?")[0]).slice(1);
    return path === "" ? "index.html" : path;
  } catch {
    return undefined;
  }
}

/** What browsers show or play, and mrmime lacks. */
const MORE_TYPES = new Map([
  [".ico", "image/x-icon"],
  [".cur", "image/x-icon"],
  [".flac", "audio/flac"],
  [".m4v", "video/mp4"],
]);

function typeOf(path: string): string {
  const type = lookup(path) ?? MORE_TYPES.get(extname(path).toLowerCase()) ?? "application/octet-stream";
  return /^text\/|json$/.test(type) ? `${type}; charset=utf-8` : type;
}

function refuse(response: ServerResponse, status: number, text: string): void {
  response
    .writeHead(status, { "Content-Type": "text/plain; charset=utf-8", Allow: "GET, HEAD" })
    .end(`${text}\n`);
}

/** Browsers follow 20. After these, the process that had the version is taken to be gone. */
const MOST_DETOURS = 16;

/** During a rolling restart, sends a request for another version back through the proxy, on a new connection. */
function sendRoundAgain(request: IncomingMessage, response: ServerResponse, own: string): boolean {
  const [, wanted, tries = "0"] = /\?v=(\w+)(?:&try=(\d+))?$/.exec(request.url!) ?? [];
  if (own === "" || wanted === undefined || wanted === own || Number(tries) >= MOST_DETOURS) return false;
  response.writeHead(307, { Location: `?v=${wanted}&try=${Number(tries) + 1}`, Connection: "close" }).end();
  return true;
}

/** Serves files from memory. Browsers ask again each time, and are told when their copy still holds. */
export function serveSite(site: Site): RequestListener {
  const resources = new WeakMap<Uint8Array, Resource>();

  function resourceAt(path: string, bytes: Uint8Array): Resource {
    const resource = resources.get(bytes) ?? {
      bytes,
      type: typeOf(path),
      etag: `W/"${createHash("sha256").update(bytes).digest("base64url")}"`,
    };
    resources.set(bytes, resource);
    return resource;
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== "GET" && request.method !== "HEAD")
      return refuse(response, 405, "Method not allowed");
    const path = pathOf(request);
    if (path?.startsWith("tidewire/") && sendRoundAgain(request, response, site.version)) return;
    const bytes = path === undefined ? undefined : site.files.get(path);
    if (path === undefined || bytes === undefined) return refuse(response, 404, "Not found");
    const resource = resourceAt(path, bytes);
    response.setHeader("ETag", resource.etag);
    response.setHeader("Cache-Control", "no-cache");
    response.setHeader("Vary", "Accept-Encoding");
    // A TypeScript client's page often comes from another server, such as a bundler's.
    if (path === "tidewire/protocol.json") response.setHeader("Access-Control-Allow-Origin", "*");
    if (request.headers["if-none-match"]?.includes(resource.etag)) return void response.writeHead(304).end();
    let body = resource.bytes;
    const shrinks = path.startsWith("tidewire/") || compressible(resource.type);
    if (shrinks && /\bgzip\b(?!;\s*q=0(\.0*)?\s*(,|$))/.test(request.headers["accept-encoding"] ?? "")) {
      body = await (resource.gzipped ??= promisify(gzip)(resource.bytes));
      response.setHeader("Content-Encoding", "gzip");
    }
    const headers = {
      "Content-Type": resource.type,
      "Content-Length": body.length,
      "X-Content-Type-Options": "nosniff",
    };
    response.writeHead(200, headers).end(body);
  }

  return (request, response) => void respond(request, response).catch(() => response.destroy());
}
