import { type RunningLua, sampleStack } from "./stack-sample.js";

export interface HotSpot {
  path: string;
  line: number;
  ms: number;
}

const SAMPLE_MS = 1;

/** Counts time for each of the game's functions, from the readings of the clock that the guard takes anyway. */
export class HotSpots {
  /** Since `clear`. */
  totalMs = 0;
  private unsampledMs = 0;
  private byPlace: Map<string, HotSpot> | undefined = undefined;

  constructor(private readonly lua: RunningLua) {}

  /** Lua has run for this long, and is still running. A call of the library counts for the function that has made it. */
  add(ms: number): void {
    this.totalMs += ms;
    if ((this.unsampledMs += ms) < SAMPLE_MS) return;
    const sampledMs = this.unsampledMs;
    this.unsampledMs = 0;
    const innermost = sampleStack(this.lua, 1).find((fn) => "path" in fn);
    if (innermost === undefined) return;
    const place = `${innermost.path}:${innermost.line}`;
    this.byPlace ??= new Map();
    this.byPlace.set(place, { ...innermost, ms: (this.byPlace.get(place)?.ms ?? 0) + sampledMs });
  }

  hottest(): HotSpot | undefined {
    return [...(this.byPlace?.values() ?? [])].toSorted((first, second) => second.ms - first.ms).at(0);
  }

  clear(): void {
    this.totalMs = this.unsampledMs = 0;
    this.byPlace = undefined;
  }
}
