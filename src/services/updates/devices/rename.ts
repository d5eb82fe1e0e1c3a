// On Windows a rename fails while a virus scanner, the indexer or a reader has either file open, which soon passes.

import { renameSync } from "node:fs";
import { rename } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";

const RETRY_DELAYS_MS = [10, 20, 50, 100, 200, 500, 1000, 2000];

/** Returns how long to wait before the next try, or throws the error if there is to be none. */
function delayAfter(error: unknown, failures: number): number {
  const isBusy = ["EPERM", "EACCES", "EBUSY"].includes((error as NodeJS.ErrnoException).code ?? "");
  if (!isBusy || failures >= RETRY_DELAYS_MS.length) throw error;
  return RETRY_DELAYS_MS[failures];
}

export async function renameWithRetries(from: string, to: string): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      return await rename(from, to);
    } catch (error) {
      await setTimeout(delayAfter(error, failures));
    }
  }
}

export function renameWithRetriesSync(from: string, to: string): void {
  for (let failures = 0; ; failures++) {
    try {
      return renameSync(from, to);
    } catch (error) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayAfter(error, failures));
    }
  }
}
