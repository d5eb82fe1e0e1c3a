import { createHash, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import type { IncomingMessage, RequestListener } from "node:http";
import { text as readText } from "node:stream/consumers";
import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import { logThrown } from "../../core/js/typed.js";
import type { Log } from "../../core/log.js";
import { MinuteCount } from "../../core/time/minute-count.js";
import { describeAtPath } from "../../game/json-file.js";
import { Refused } from "../../services/accounts/refusal.js";
import { StoreError } from "../../services/store/store-error.js";
import { builtFile } from "../../vm/node.js";
import { normalizeAddress } from "../http/client-address.js";
import { type Caller, describeStoreProblem, Unavailable } from "./route.js";

/** This is enough for the largest message under the default limits, written in hexadecimal. */
const LARGEST_REQUEST_BYTES = 8 * 2 ** 20;

const LONGEST_OPERATOR = 64;

const HEADERS = {
  "Cache-Control": "no-store",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  // With `no-referrer` the page's own requests could have the origin `null`.
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
};

interface Answer {
  status: number;
  body: string;
  headers?: Record<string, string>;
}

export interface HttpOptions {
  token: string;
  /** Under `dev` the API runs code, so it also answers only its own page, and that page only with the token. */
  isDev: boolean;
  log: Log;
  /** Undefined if there is no such route. */
  find(
    name: string,
  ): ((input: unknown, caller: Pick<Caller, "operator" | "address">) => Promise<unknown>) | undefined;
}

/** Serves the page, which has no data in it, and the API to whoever has the token. */
export function serveAdmin(options: HttpOptions): RequestListener {
  const wrongTokens = new MinuteCount();
  const onWrongToken = (address: string): void => {
    if (wrongTokens.add(performance.now()) === 1)
      options.log("warn", `A request from ${address} to the admin API has a wrong token`);
  };
  return (request, response) =>
    void answer(request, options, onWrongToken)
      .catch((error: Error) => describeFailure(error, options.log))
      .then(({ status, body, headers }) =>
        response.writeHead(status, { ...HEADERS, "Content-Type": "application/json", ...headers }).end(body),
      );
}

function failure(status: number, error: string): Answer {
  return { status, body: JSON.stringify({ error }) };
}

function describeFailure(error: Error, log: Log): Answer {
  if (error instanceof z.ZodError) return failure(400, error.issues.map(describeAtPath).join("; "));
  if (error instanceof InputError || error instanceof Refused) return failure(400, error.message);
  if (error instanceof Unavailable) return failure(503, error.message);
  if (error instanceof StoreError) return failure(503, describeStoreProblem(error));
  logThrown(log, error);
  return failure(500, error.message);
}

/** A name that someone else's DNS points at loopback would make their page this page's origin. */
function refuseForeign({ headers, socket }: IncomingMessage): Answer | undefined {
  const own = ["127.0.0.1", "localhost"]
    .map((name) => new URL(`http://${name}:${socket.localPort}`))
    .find(({ host }) => host === headers.host);
  if (own === undefined) return failure(403, "The inspector answers only as 127.0.0.1 or localhost.");
  if ((headers.origin ?? own.origin) !== own.origin)
    return failure(403, "The inspector answers only its own page.");
  return undefined;
}

async function answer(
  request: IncomingMessage,
  options: HttpOptions,
  onWrongToken: (address: string) => void,
): Promise<Answer> {
  const { token, isDev } = options;
  const { method, headers } = request;
  const foreign = isDev ? refuseForeign(request) : undefined;
  if (foreign !== undefined) return foreign;
  const [path, query = ""] = request.url!.split("?");
  const isPage = path === "/" && method === "GET";
  if (isPage && !isDev) return page();

  const address = normalizeAddress(request.socket.remoteAddress) ?? "";
  // The token is never a cookie: cookies ignore the port, so the game's page would share it.
  const given = isPage
    ? new URLSearchParams(query).get("token")
    : headers.authorization?.replace(/^Bearer /i, "");
  if (!timingSafeEqual(digest(given ?? ""), digest(token))) {
    if (isDev)
      return failure(
        403,
        "Open the address that `tidewire dev` has printed. Its token is new at each start.",
      );
    if (given !== undefined) onWrongToken(address);
    const refusal = failure(
      401,
      "Give the server's TIDEWIRE_ADMIN_TOKEN in the header Authorization: Bearer.",
    );
    return { ...refusal, headers: { "WWW-Authenticate": "Bearer" } };
  }
  if (isPage) return page();

  const run = path.startsWith("/api/") ? options.find(path.slice("/api/".length)) : undefined;
  if (run === undefined) return failure(404, "There is no such call.");
  if (method !== "POST") return { ...failure(405, "Every call is a POST."), headers: { Allow: "POST" } };
  if (headers["transfer-encoding"] !== undefined || Number(headers["content-length"]) > LARGEST_REQUEST_BYTES)
    return failure(413, `A request states its length, which is at most ${LARGEST_REQUEST_BYTES} bytes.`);
  const result = await run(await readInput(request), { operator: operatorOf(request), address });
  return { status: 200, body: JSON.stringify(result ?? null) };
}

async function readInput(request: IncomingMessage): Promise<unknown> {
  try {
    return JSON.parse((await readText(request)) || "{}");
  } catch (error) {
    throw new InputError(`The request is not JSON: ${(error as Error).message}`);
  }
}

/** Node reads a header as Latin-1, and the name is in UTF-8. */
function operatorOf({ headers }: IncomingMessage): string {
  const name = Buffer.from(String(headers["x-operator"] ?? ""), "latin1").toString();
  return name.slice(0, LONGEST_OPERATOR).toWellFormed() || "unnamed";
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

/** The style and the script are inlined, so that nothing else has to be served. */
function page(): Answer {
  const [html, style, script] = ["index.html", "style.css", "main.js"].map((name) =>
    // A browser hashes the text after it has normalised the line ends.
    readFileSync(builtFile(`inspector/${name}`), "utf8").replaceAll("\r\n", "\n"),
  );
  const allow = (text: string): string => `'sha256-${digest(text).toString("base64")}'`;
  const policy = [
    "default-src 'none'",
    `script-src ${allow(script)}`,
    `style-src ${allow(style)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ];
  return {
    status: 200,
    body: html.replace(
      "</head>",
      () => `<style>${style}</style><script type="module">${script}</script></head>`,
    ),
    headers: { "Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": policy.join("; ") },
  };
}
