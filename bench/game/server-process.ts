import { existsSync, readFileSync } from "node:fs";
import { answerParent } from "../lib/child.js";
import { cpuSeconds } from "../lib/usage.js";
import { systemNamed } from "./systems/index.js";

/** Only Linux has it. */
const IO_COUNTERS = "/proc/self/io";

const api = {
  listen: async (system: string): Promise<number> => (await systemNamed(system).server()).listen(),
  usage() {
    const counters = existsSync(IO_COUNTERS) ? readFileSync(IO_COUNTERS, "utf8") : "";
    const counter = (name: string): number => Number(new RegExp(`${name}: (\\d+)`).exec(counters)?.[1] ?? 0);
    return {
      seconds: performance.now() / 1000,
      cpu: cpuSeconds(),
      reads: counter("syscr"),
      writes: counter("syscw"),
      bytes: counter("wchar"),
    };
  },
};

export type ServerApi = typeof api;

answerParent(api);
