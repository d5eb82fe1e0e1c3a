import { median } from "../lib/statistics.js";
import type { Checker } from "./checker.js";

const KIB = 1024;

/** What each may gain, which is a few times what it wanders by as bots and rooms come and go. */
const GAUGES = [
  { key: "heap", name: "JavaScript heap", allowed: 2048 * KIB },
  { key: "whole", name: "The heap and all that is resident outside it", allowed: 16_384 * KIB },
  { key: "lua", name: "Lua's heap in the room main", allowed: 128 * KIB },
] as const;

export type Sample = Record<(typeof GAUGES)[number]["key"], number>;

/** Compares the run's second quarter, by when all is warm, with its last. Returns a line for each gauge. */
export function judgeMemory(samples: Sample[], checker: Checker): string[] {
  const quarter = Math.max(Math.floor(samples.length / 4), 1);
  return GAUGES.map(({ key, name, allowed }) => {
    const values = samples.map((sample) => sample[key]);
    const [early, late] = [median(values.slice(quarter, 2 * quarter)), median(values.slice(-quarter))];
    const line = `${name}: ${mebibytes(early)}, then ${mebibytes(late)}; it may gain ${mebibytes(allowed)}`;
    checker.expect("memory", late - early <= allowed, line);
    return line;
  });
}

export function mebibytes(bytes: number): string {
  return `${(bytes / KIB / KIB).toFixed(2)} MiB`;
}
