// What has become of another tab. Plain http has no Web Locks, so an open database stands in for one:
// it cannot be deleted while its tab lives, and the browser closes it however the tab ends.

import { deleteDB, openDB } from "idb";
import type { Fate } from "../core/update/host.js";

/** A tab that is busy or frozen holds the answer up, and so does an earlier question. */
const ANSWER_TIMEOUT_MS = 300;
const CLOSED_TABS = "tidewire-closed-tabs";
const MOST_REMEMBERED = 32;

/** A connection that is collected as garbage closes. */
const held: unknown[] = [];

const lockName = (runId: string): string => `tidewire-tab-${runId}`;

function closedTabs(): string[] {
  return localStorage.getItem(CLOSED_TABS)?.split(" ") ?? [];
}

export function announceTab(runId: string): void {
  void Promise.resolve()
    .then(async () => held.push(await openDB(lockName(runId))))
    .catch(() => undefined);
  // A page that is going away can count only on storage that is synchronous.
  addEventListener("pagehide", () => {
    try {
      localStorage.setItem(CLOSED_TABS, [...closedTabs(), runId].slice(-MOST_REMEMBERED).join(" "));
      indexedDB.deleteDatabase(lockName(runId));
    } catch {
      // Then this tab will look as if it had crashed.
    }
  });
}

export async function fateOfTab(runId: string): Promise<Fate> {
  const hasEnded = await new Promise<boolean>((resolve, reject) => {
    setTimeout(() => resolve(false), ANSWER_TIMEOUT_MS);
    deleteDB(lockName(runId), { blocked: () => resolve(false) }).then(() => resolve(true), reject);
  });
  if (closedTabs().includes(runId)) return "closed";
  return hasEnded ? "died" : "running";
}
