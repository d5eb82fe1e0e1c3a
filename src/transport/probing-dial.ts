// Firefox delays each new WebSocket to an address whose last one failed: half as long again after each failure, up to
// a minute. A client that tried every second would so be kept out for long after an outage. HTTP has no such delay.

import type { Dial } from "../core/link/socket.js";
import { dialAfter } from "./deferred-dial.js";

/** Firefox's delay after this many failures is still under a second. */
const FAILURES_BEFORE_PROBING = 2;
const SHORTEST_UNPROBED_GAP_MS = 4000;

/** Every server answers this to any origin. A proxy's error page lacks the CORS header, and so fails too. */
async function probe(url: string, signal: AbortSignal): Promise<void> {
  const address = new URL(url.replace(/^ws/, "http"));
  address.pathname = address.pathname.replace(/\/?$/, "/tidewire/protocol.json");
  const { ok } = await fetch(address, { method: "HEAD", cache: "no-store", signal });
  if (!ok) throw new Error("the server is not there");
}

/**
 * After repeated failures, opens a WebSocket to `url` only when the server answers over HTTP. A proxy or the page's
 * CSP may block that request for good, so it still tries without an answer, at intervals that double.
 */
export function probingDial(url: string, dial: Dial<Uint8Array>): Dial<Uint8Array> {
  let failures = 0;
  let firstTryAt = 0;
  let latestTryAt = 0;

  const countingDial: Dial<Uint8Array> = (listener) => {
    latestTryAt = performance.now();
    if (failures++ === 0) firstTryAt = latestTryAt;
    const opened = (): void => {
      failures = 0;
      listener.opened();
    };
    return dial({ ...listener, opened });
  };
  const dialIfAnswered = dialAfter(
    (signal) => probe(url, signal),
    countingDial,
    `could not connect to ${url}`,
  );

  return (listener) => {
    const gap = Math.max(latestTryAt - firstTryAt, SHORTEST_UNPROBED_GAP_MS);
    const isDue = failures < FAILURES_BEFORE_PROBING || performance.now() - latestTryAt >= gap;
    return (isDue ? countingDial : dialIfAnswered)(listener);
  };
}
