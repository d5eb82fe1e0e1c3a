// The page asks for each update when it has drawn the last, so a slow or hidden tab makes nothing pile up anywhere.

import { byId } from "./dom.js";

const RETRY_MS = 3000;

let hasChanged = false;
let endWait: (() => void) | undefined;

/** Whether the reader has changed something since the present update was asked for. */
export function isStale(): boolean {
  return hasChanged;
}

/** Asks for the next update now. */
export function refresh(): void {
  hasChanged = true;
  endWait?.();
}

/** `update` resolves with the milliseconds until the next one. */
export async function poll(update: () => Promise<number>): Promise<never> {
  for (;;) {
    hasChanged = false;
    let problem = "";
    const gap = await update().catch((error: Error) => ((problem = error.message), RETRY_MS));
    byId("problem").textContent = problem;
    document.body.classList.toggle("offline", problem !== "");
    if (isStale()) continue;
    await new Promise<void>((resolve) => {
      endWait = resolve;
      // A hidden tab has no frames, and so stops asking.
      requestAnimationFrame(() => setTimeout(resolve, gap));
    });
  }
}
