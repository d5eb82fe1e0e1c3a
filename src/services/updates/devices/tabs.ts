// Tells whether another tab is running, was closed or has crashed. Plain http has no Web Locks, so an open database is the lock:
// it cannot be deleted while its tab lives, and the browser closes it however the tab ends.

import { deleteDB, openDB } from "idb";
import type { RunStatus } from "../../../core/update/host.js";

/** A busy or frozen tab delays the answer to `deleteDB`, and so does another tab's earlier request to delete. */
const ANSWER_TIMEOUT_MS = 1000;
/** What one tab writes to `localStorage` takes a moment to reach another. */
const STORAGE_DELAY_MS = 200;
const CLOSED_PREFIX = "tidewire-left-";
const MOST_CLOSED_KEYS = 32;

/** Keeps the connections reachable, since one that is collected as garbage closes. */
const openLocks: unknown[] = [];

const lockName = (runId: string): string => `tidewire-tab-${runId}`;

/** Storage can be full or forbidden. The tab then looks as if it had crashed. */
function withLocalStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** A closing page can rely only on synchronous storage. Each tab has its own key, since `localStorage` has no transactions. */
function markClosed(runId: string): void {
  withLocalStorage((storage) => {
    const keys = Object.keys(storage).filter((key) => key.startsWith(CLOSED_PREFIX));
    keys.sort((first, second) => Number(storage.getItem(second)) - Number(storage.getItem(first)));
    for (const key of keys.slice(MOST_CLOSED_KEYS)) storage.removeItem(key);
    storage.setItem(CLOSED_PREFIX + runId, String(Date.now()));
  });
}

function isMarkedClosed(runId: string): boolean {
  return typeof withLocalStorage((storage) => storage.getItem(CLOSED_PREFIX + runId)) === "string";
}

export async function registerTab(runId: string): Promise<void> {
  // A phone ends a hidden tab without a `pagehide`.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) markClosed(runId);
    else withLocalStorage((storage) => storage.removeItem(CLOSED_PREFIX + runId));
  });
  const lock = await openDB(lockName(runId));
  openLocks.push(lock);
  addEventListener("pagehide", () => {
    markClosed(runId);
    lock.close();
    indexedDB.deleteDatabase(lockName(runId));
  });
}

export async function statusOfTab(runId: string): Promise<RunStatus> {
  const hasEnded = await new Promise<boolean>((resolve, reject) => {
    setTimeout(() => resolve(false), ANSWER_TIMEOUT_MS);
    deleteDB(lockName(runId), { blocked: () => resolve(false) }).then(() => resolve(true), reject);
  });
  if (!hasEnded) return "running";
  if (!isMarkedClosed(runId)) await new Promise((resolve) => setTimeout(resolve, STORAGE_DELAY_MS));
  return isMarkedClosed(runId) ? "closed" : "crashed";
}
