import { answerParent } from "../../lib/child.js";
import type { Figures } from "../../lib/rounds.js";
import { cpuSeconds } from "../../lib/usage.js";
import type { Workloads } from "./workloads.js";

const BATCH = 2000;

let workloads: Workloads;

function nanosecondsEach(name: string, seconds: number): number {
  const start = cpuSeconds();
  let count = 0;
  let spent: number;
  do {
    const sum = workloads[name](BATCH);
    if (sum !== BATCH) throw new Error(`${name} summed to ${sum}, not ${BATCH}`);
    count += BATCH;
    spent = cpuSeconds() - start;
  } while (spent < seconds);
  return (spent / count) * 1e9;
}

const api = {
  async load(system: string): Promise<void> {
    const address = new URL(`${system}.js`, import.meta.url).href;
    workloads = await (await import(address)).default();
  },
  measure: (seconds: number): Figures =>
    Object.fromEntries(Object.keys(workloads).map((name) => [name, nanosecondsEach(name, seconds)])),
};

export type Api = typeof api;

answerParent(api);
