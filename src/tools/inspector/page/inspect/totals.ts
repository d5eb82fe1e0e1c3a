import type { Update } from "../../api.js";
import { byId } from "../dom.js";
import { counted } from "../format.js";

const RATE_WINDOW_MS = 2000;

let samples: { at: number; totals: Update["totals"] }[] = [];

export function showTotals({ totals }: Update): void {
  const now = performance.now();
  samples = [...samples.filter(({ at }) => now - at < RATE_WINDOW_MS), { at: now, totals }];
  const [first] = samples;
  const rate = (name: "messages" | "bytes"): number =>
    (1000 * (totals[name] - first.totals[name])) / (now - first.at || 1);
  byId("totals").textContent = [
    counted(totals.rooms, "room"),
    counted(totals.players, "player"),
    `${counted(rate("messages"), "message")}/s`,
    `${(rate("bytes") / 1000).toFixed(1)} kB/s`,
  ].join(" · ");
}
