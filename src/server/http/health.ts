import type { RequestListener } from "node:http";

/** Answers `/healthz` and `/readyz`, and passes every other request on. */
export function withHealth(isReady: () => boolean, others: RequestListener): RequestListener {
  return (request, response) => {
    const [path] = request.url!.split("?", 1);
    if (path !== "/healthz" && path !== "/readyz") return others(request, response);
    const isWell = path === "/healthz" || isReady();
    response
      .writeHead(isWell ? 200 : 503, { "Content-Type": "text/plain", "Cache-Control": "no-store" })
      .end(isWell ? "ok\n" : "not ready\n");
  };
}
