import { zeros } from "../collections.js";

const MOST_PROBES = 256;
/** Keeps the logarithm of the quickest probe's wait finite. */
const LEAST_WAIT_MS = 0.05;

/**
 * The latest answered probes, each known by how many came after it. The offset is the server's time less
 * ours. No message arrives before it is sent, so each probe puts a ceiling on it, and its answer a floor.
 */
export class History {
  size = 0;
  private added = 0;
  private readonly times = zeros(MOST_PROBES);
  private readonly ceilings = zeros(MOST_PROBES);
  private readonly floors = zeros(MOST_PROBES);

  add(sentAt: number, ceiling: number, floor: number): void {
    const slot = this.added % MOST_PROBES;
    this.times[slot] = sentAt;
    this.ceilings[slot] = ceiling;
    this.floors[slot] = floor;
    this.added++;
    this.size = Math.min(this.size + 1, MOST_PROBES);
  }

  keepLatest(count: number): void {
    this.size = Math.min(this.size, count);
  }

  sentAt(back: number): number {
    return this.times[(this.added - 1 - back) % MOST_PROBES];
  }

  ceiling(back: number): number {
    return this.ceilings[(this.added - 1 - back) % MOST_PROBES];
  }

  floor(back: number): number {
    return this.floors[(this.added - 1 - back) % MOST_PROBES];
  }

  /** Of the `latest` probes, if the offset has grown by `drift` of the time since each. */
  lowestCeiling(latest: number, time: number, drift: number): number {
    let lowest = Infinity;
    for (let back = 0; back < Math.min(latest, this.size); back++) {
      lowest = Math.min(lowest, this.ceiling(back) + drift * (time - this.sentAt(back)));
    }
    return lowest;
  }

  highestFloor(latest: number, time: number, drift: number): number {
    let highest = -Infinity;
    for (let back = 0; back < Math.min(latest, this.size); back++) {
      highest = Math.max(highest, this.floor(back) + drift * (time - this.sentAt(back)));
    }
    return highest;
  }

  /** Found by counting, since a sort would allocate. Of two middles it is the lower. */
  medianRoundTrip(latest: number): number {
    const count = Math.min(latest, this.size);
    let median = Infinity;
    for (let back = 0; back < count; back++) {
      const candidate = this.roundTrip(back);
      let notLonger = 0;
      for (let other = 0; other < count; other++) if (this.roundTrip(other) <= candidate) notLonger++;
      if (notLonger * 2 >= count) median = Math.min(median, candidate);
    }
    return median;
  }

  /** How much longer than the quickest a probe takes: the geometric mean, which a few stalls hardly move. */
  jitter(latest: number): number {
    const count = Math.min(latest, this.size);
    let quickest = Infinity;
    for (let back = 0; back < count; back++) quickest = Math.min(quickest, this.roundTrip(back));
    let sum = 0;
    for (let back = 0; back < count; back++) sum += Math.log(this.roundTrip(back) - quickest + LEAST_WAIT_MS);
    return Math.exp(sum / count);
  }

  private roundTrip(back: number): number {
    return this.ceiling(back) - this.floor(back);
  }
}
