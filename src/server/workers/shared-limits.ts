// The limits on sessions hold for the whole server, so the primary counts them. This file has both ends of that.

import type { SessionCounts, SessionLimits } from "../gateway/session-limits.js";
import type { ToPrimary, ToWorker } from "./calls.js";

/** Returns the function to call when the worker has ended. */
export function shareLimits(counts: SessionCounts, ipc: ToWorker): () => void {
  const own = new Map<string, number>();
  ipc.serve({
    enter([addressKey, isNewJoin]) {
      const limit = counts.tryToEnter(addressKey, isNewJoin);
      if (limit === undefined) own.set(addressKey, (own.get(addressKey) ?? 0) + 1);
      return limit ?? "";
    },
    leave(addressKey) {
      const left = own.get(addressKey)! - 1;
      if (left === 0) own.delete(addressKey);
      else own.set(addressKey, left);
      counts.leave(addressKey);
    },
  });
  return () => {
    for (const [addressKey, count] of own) for (let left = count; left > 0; left--) counts.leave(addressKey);
  };
}

/** Once the primary has gone, the worker is stopping, and closes the links that still wait for an answer. */
export function sharedLimits(ipc: ToPrimary): SessionLimits {
  return {
    enter: (addressKey, isNewJoin, done) =>
      ipc.call("enter", [addressKey, isNewJoin], (limit) => limit !== undefined && done(limit || undefined)),
    leave: (addressKey) => ipc.tell("leave", addressKey),
  };
}
