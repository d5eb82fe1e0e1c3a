import { existsSync, readFileSync } from "node:fs";
import { answerParent } from "../lib/child.js";
import { type Places, release, startDevice } from "./actions.js";

const STATUS = "/proc/self/status";

/** On Linux, `maxRSS` starts at that of the parent. */
function peakMegabytes(): number {
  const own = existsSync(STATUS) ? /VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, "utf8"))?.[1] : undefined;
  return (Number(own ?? process.resourceUsage().maxRSS) * 1024) / 1e6;
}

const ACTIONS = { release, startDevice };

const api = {
  async measure(action: keyof typeof ACTIONS, places: Places): Promise<{ ms: number; megabytes: number }> {
    const start = performance.now();
    await ACTIONS[action](places);
    return { ms: performance.now() - start, megabytes: peakMegabytes() };
  },
};

export type MeasuredApi = typeof api;
answerParent(api);
