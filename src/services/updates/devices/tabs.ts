// What has become of another tab. Plain http has no Web Locks, so an open database stands in for one:
// it cannot be deleted while its tab lives, and the browser closes it however the tab ends.

import { deleteDB, openDB } from "idb";
import type { Fate } from "../../../core/update/host.js";

/** A tab that is busy or frozen holds the answer up, and so does an earlier question. */
const ANSWER_TIMEOUT_MS = 1000;
/** What one tab writes to `localStorage` takes a moment to reach another. */
const NOTE_DELAY_MS = 200;
const NOTE_PREFIX = "tidewire-left-";
const MOST_NOTES = 32;

/** A connection that is collected as garbage closes. */
const held: unknown[] = [];

const lockName = (runId: string): string => `tidewire-tab-${runId}`;

/** Storage can be full or forbidden. The tab then looks as if it had crashed. */
function withNotes<Result>(use: (notes: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** A page that is going away can count only on storage that is synchronous. Each tab has its own key, as that has no locks. */
function noteLeaving(runId: string): void {
  withNotes((notes) => {
    const keys = Object.keys(notes).filter((key) => key.startsWith(NOTE_PREFIX));
    keys.sort((first, second) => Number(notes.getItem(second)) - Number(notes.getItem(first)));
    for (const key of keys.slice(MOST_NOTES)) notes.removeItem(key);
    notes.setItem(NOTE_PREFIX + runId, String(Date.now()));
  });
}

function hasLeft(runId: string): boolean {
  return typeof withNotes((notes) => notes.getItem(NOTE_PREFIX + runId)) === "string";
}

export async function announceTab(runId: string): Promise<void> {
  // A phone ends a hidden tab without a `pagehide`.
  document.addEventListener("visibilitychange", () => {
    if (document.hidden) noteLeaving(runId);
    else withNotes((notes) => notes.removeItem(NOTE_PREFIX + runId));
  });
  const lock = await openDB(lockName(runId));
  held.push(lock);
  addEventListener("pagehide", () => {
    noteLeaving(runId);
    lock.close();
    indexedDB.deleteDatabase(lockName(runId));
  });
}

export async function fateOfTab(runId: string): Promise<Fate> {
  const hasEnded = await new Promise<boolean>((resolve, reject) => {
    setTimeout(() => resolve(false), ANSWER_TIMEOUT_MS);
    deleteDB(lockName(runId), { blocked: () => resolve(false) }).then(() => resolve(true), reject);
  });
  if (!hasEnded) return "running";
  if (!hasLeft(runId)) await new Promise((resolve) => setTimeout(resolve, NOTE_DELAY_MS));
  return hasLeft(runId) ? "closed" : "died";
}
