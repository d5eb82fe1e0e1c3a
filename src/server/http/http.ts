import { createHash } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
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

/** Types that browsers show or play, and that mrmime lacks. */
const MORE_TYPES = new Map([
  [".ico", "image/x-icon"],
  [".cur", "image/x-icon"],
  [".flac", "audio/flac"],
  [".m4v", "video/mp4"],
]);

/** Browsers follow 20 redirects. After this many, the process that had the wanted version is taken to be gone. */
const MOST_REDIRECTS = 16;

/**
 * A download ends when the socket has taken nothing for this long. The system buffers megabytes, and takes more only
 * when a third of them have gone, so a slow and steady reader looks stalled for a long time.
 */
const STALLED_DOWNLOAD_MS = 120_000;

/** TLS copies what is written, so a large file that was written whole would be in memory once for each slow reader. */
const CHUNK_BYTES = 256 * 1024;

function pathOf(request: IncomingMessage): string | undefined {
  try {
    const path = decodeURIComponent(request.url!.split("?")[0]).slice(1);
    return path === "" ? "index.html" : path;
  } catch {
    return undefined;
  }
}

function typeOf(path: string): string {
  const type = lookup(path) ?? MORE_TYPES.get(extname(path).toLowerCase()) ?? "application/octet-stream";
  return /^text\/|json$/.test(type) ? `${type}; charset=utf-8` : type;
}

function refuse(response: ServerResponse, status: number, text: string): void {
  response
    .writeHead(status, { "Content-Type": "text/plain; charset=utf-8", Allow: "GET, HEAD" })
    .end(`${text}\n`);
}

/** During a rolling restart, sends a request for another version back through the proxy, on a new connection. */
function redirectOtherVersion(request: IncomingMessage, response: ServerResponse, own: string): boolean {
  const [, wanted, tries = "0"] = /\?v=(\w+)(?:&try=(\d+))?$/.exec(request.url!) ?? [];
  if (own === "" || wanted === undefined || wanted === own || Number(tries) >= MOST_REDIRECTS) return false;
  response.writeHead(307, { Location: `?v=${wanted}&try=${Number(tries) + 1}`, Connection: "close" }).end();
  return true;
}

/**
 * The one range that a request asks for, with `end` excluded. It is empty if it lies outside the file.
 * RFC 9110 lets a server answer anything else, such as several ranges, with the whole file.
 */
function rangeOf(
  { method, headers }: IncomingMessage,
  { bytes: { length }, etag }: Resource,
): { start: number; end: number } | undefined {
  const match = /^bytes=(?:(\d+)-(\d*)|-(\d+))$/i.exec(headers.range ?? "");
  if (match === null || method !== "GET" || length === 0 || (headers["if-range"] ?? etag) !== etag)
    return undefined;
  if (match.at(3) !== undefined) return { start: Math.max(length - Number(match[3]), 0), end: length };
  const [first, last] = [Number(match[1]), match[2] === "" ? Infinity : Number(match[2])];
  return last < first ? undefined : { start: first, end: Math.min(last + 1, length) };
}

function* chunksOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield bytes.subarray(start, start + CHUNK_BYTES);
}

async function send(response: ServerResponse, status: number, type: string, body: Uint8Array): Promise<void> {
  response.setTimeout(STALLED_DOWNLOAD_MS);
  response.writeHead(status, {
    "Content-Type": type,
    "Content-Length": body.length,
    "Accept-Ranges": "bytes",
    "X-Content-Type-Options": "nosniff",
  });
  if (body.length <= CHUNK_BYTES || response.req.method === "HEAD") response.end(body);
  else await pipeline(chunksOf(body), response);
}

/** Whether `serveSite` answers this request with a file, or with a way to one. */
export function isForSite(site: Site, request: IncomingMessage): boolean {
  const path = pathOf(request);
  return path === undefined || path.startsWith("tidewire/") || site.files.has(path);
}

/** Serves files from memory. A browser revalidates its cached copy each time that it needs the file. */
export function serveSite(site: Site): RequestListener {
  const resources = new WeakMap<Uint8Array, Resource>();

  function resourceAt(path: string, bytes: Uint8Array): Resource {
    const resource = resources.get(bytes) ?? {
      bytes,
      type: typeOf(path),
      etag: `"${createHash("sha256").update(bytes).digest("base64url")}"`,
    };
    resources.set(bytes, resource);
    return resource;
  }

  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.method !== "GET" && request.method !== "HEAD")
      return refuse(response, 405, "Method not allowed");
    const path = pathOf(request);
    if (path?.startsWith("tidewire/") && redirectOtherVersion(request, response, site.version)) return;
    const bytes = path === undefined ? undefined : site.files.get(path);
    if (path === undefined || bytes === undefined) return refuse(response, 404, "Not found");
    const resource = resourceAt(path, bytes);
    const range = rangeOf(request, resource);
    const isGzipped =
      range === undefined &&
      (path.startsWith("tidewire/") || compressible(resource.type) === true) &&
      /\bgzip\b(?!;\s*q=0(\.0*)?\s*(,|$))/.test(request.headers["accept-encoding"] ?? "");
    // A strong tag promises the same bytes, and a client may resume a download by it.
    response.setHeader("ETag", isGzipped ? `W/${resource.etag}` : resource.etag);
    response.setHeader("Cache-Control", "no-cache");
    response.setHeader("Vary", "Accept-Encoding");
    // A TypeScript client's page often comes from another server, such as a bundler's.
    if (path === "tidewire/protocol.json") response.setHeader("Access-Control-Allow-Origin", "*");
    if (request.headers["if-none-match"]?.includes(resource.etag)) return void response.writeHead(304).end();

    if (isGzipped) {
      response.setHeader("Content-Encoding", "gzip");
      return send(response, 200, resource.type, await (resource.gzipped ??= promisify(gzip)(bytes)));
    }
    if (range === undefined) return send(response, 200, resource.type, bytes);
    const { start, end } = range;
    response.setHeader("Content-Range", `bytes ${start < end ? `${start}-${end - 1}` : "*"}/${bytes.length}`);
    if (start >= end) return refuse(response, 416, "Range not satisfiable");
    return send(response, 206, resource.type, bytes.subarray(start, end));
  }

  return (request, response) => void respond(request, response).catch(() => response.destroy());
}
