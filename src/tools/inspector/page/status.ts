// The cluster's state, which the page follows in every tab: for the header, and for the overview's charts.

import { call, type Result } from "./call.js";
import { byId } from "./dom.js";
import { ago, counted } from "./format.js";

const LEAST_GAP_MS = 1900;
export const HISTORY_MS = 300_000;

export type Status = Result<"overview"> & { at: number };

/** The latest last. */
export let history: Status[] = [];
let isOutdated = true;

export function total({ processes }: Status, name: "rooms" | "players"): number {
  return processes.reduce((sum, process) => sum + process[name], 0);
}

/** An act may have changed the state, so the next update reads it again. */
export function expireStatus(): void {
  isOutdated = true;
}

export async function updateStatus(): Promise<void> {
  if (!isOutdated && performance.now() - history.at(-1)!.at < LEAST_GAP_MS) return;
  const status = { ...(await call("overview", {})), at: performance.now() };
  const { processes, maintenance, silent } = status;
  isOutdated = false;
  history = [...history.filter(({ at }) => status.at - at < HISTORY_MS), status];
  byId("summary").textContent = [
    counted(total(status, "players"), "player"),
    counted(total(status, "rooms"), "room"),
    counted(processes.length, "process", "processes"),
  ].join(" · ");
  byId("notice").textContent = [
    maintenance === null
      ? []
      : `Maintenance began ${ago(maintenance.startedAt)}, and logins are closed${maintenance.message && `: “${maintenance.message}”`}`,
    silent.length === 0
      ? []
      : `These processes do not answer, so the lists lack what they have: ${silent.join(", ")}`,
  ]
    .flat()
    .join(" · ");
}
