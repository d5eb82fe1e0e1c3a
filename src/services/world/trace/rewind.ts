import type { Point } from "../navigation/types.js";
import type { Body } from "../replication/body.js";

interface Sample extends Point {
  readonly time: number;
  readonly jumps: number;
}

/** Where some bodies were at each recent tick. Times are the shared clock's, as the ticks were stamped for clients. */
export class Rewind {
  /** A body has a sample for each tick that moved it, and one for the tick before each such run. */
  private readonly histories = new Map<Body, Sample[]>();
  private lastTick = -Infinity;

  constructor(readonly longestMs: number) {}

  track(body: Body): void {
    if (!this.histories.has(body)) this.histories.set(body, []);
  }

  isTracked(body: Body): boolean {
    return this.histories.has(body);
  }

  forget(body: Body): void {
    this.histories.delete(body);
  }

  endTick(time: number, period: number): void {
    for (const [{ x, y, z, jumps }, samples] of this.histories) {
      const last = samples.at(-1);
      if (last?.x === x && last.y === y && last.z === z) continue;
      if (last !== undefined && last.time < time - 1.5 * period)
        samples.push({ ...last, time: time - period });
      samples.push({ x, y, z, time, jumps });
      while (samples.length > 2 && samples[1].time < time - this.longestMs) samples.shift();
    }
    this.lastTick = time;
  }

  /** Between two ticks it interpolates, as a client does. After the last tick it is the present position. */
  positionAt(body: Body, time: number): Point {
    const samples = this.histories.get(body)!;
    if (time > this.lastTick || samples.length === 0) return body;
    let index = samples.length - 1;
    while (index > 0 && samples[index].time > time) index--;
    const [from, to] = [samples[index], samples.at(index + 1)];
    if (to === undefined || time <= from.time || to.jumps !== from.jumps) return from;
    const fraction = (time - from.time) / (to.time - from.time);
    const between = (start: number, end: number): number => start + (end - start) * fraction;
    return { x: between(from.x, to.x), y: between(from.y, to.y), z: between(from.z, to.z) };
  }
}
