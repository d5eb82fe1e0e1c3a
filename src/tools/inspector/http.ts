import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";
import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import { builtFile } from "../../vm/node.js";
import type { Api } from "./api.js";
import { REQUESTS } from "./requests.js";

/** This is enough for the largest message under the default limits, written in hexadecimal. */
const LARGEST_REQUEST_BYTES = 8 * 2 ** 20;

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

export interface Listening {
  /** The address includes the token. */
  readonly url: string;
  close(): Promise<void>;
}

/** Serves the page and its API on loopback, to whoever has the token. */
export async function listen(api: Api, port: number): Promise<Listening> {
  const token = randomBytes(24).toString("base64url");
  const server = createServer((request, response) => {
    void answer(request, api, token)
      .catch((error: Error): Answer => ({
        status: 400,
        body: error instanceof z.ZodError ? z.prettifyError(error) : error.message,
      }))
      .then(({ status, body, headers }) =>
        response
          .writeHead(status, { ...HEADERS, "Content-Type": "text/plain; charset=utf-8", ...headers })
          .end(body),
      );
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((error: Error) => {
    throw new InputError(
      `The inspector cannot have port ${port}; choose another with --inspector-port (${error.message})`,
    );
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

async function answer(request: IncomingMessage, api: Api, token: string): Promise<Answer> {
  const { method, headers, socket } = request;
  // A name that someone else's DNS points at loopback would make their page this page's origin.
  const own = ["127.0.0.1", "localhost"]
    .map((name) => new URL(`http://${name}:${socket.localPort}`))
    .find(({ host }) => host === headers.host);
  if (own === undefined)
    return { status: 403, body: "The inspector answers only as 127.0.0.1 or localhost." };
  if ((headers.origin ?? own.origin) !== own.origin)
    return { status: 403, body: "The inspector answers only its own page." };

  const { pathname, searchParams } = new URL(request.url!, own);
  // The token is never a cookie: cookies ignore the port, so the game's page would share it.
  const given = pathname === "/" ? searchParams.get("token") : headers.authorization?.replace(/^Bearer /, "");
  if (!timingSafeEqual(digest(given ?? ""), digest(token)))
    return {
      status: 403,
      body: "Open the address that `tidewire dev` has printed. Its token is new at each start.",
    };
  if (pathname === "/" && method === "GET") return page();

  const name = pathname.replace(/^\/api\//, "") as keyof Api;
  if (method !== "POST" || !Object.hasOwn(REQUESTS, name)) return { status: 404, body: "Not found." };
  if (!(Number(headers["content-length"]) <= LARGEST_REQUEST_BYTES))
    return {
      status: 413,
      body: `A request states its length, which is at most ${LARGEST_REQUEST_BYTES} bytes.`,
    };
  const result = api[name](REQUESTS[name].parse(JSON.parse(await readText(request))) as never);
  return { status: 200, body: JSON.stringify(result), headers: { "Content-Type": "application/json" } };
}

function digest(text: string): Buffer {
  return createHash("sha256").update(text).digest();
}

/** The style and the script are inlined, so that nothing has to be served without the token. */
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
