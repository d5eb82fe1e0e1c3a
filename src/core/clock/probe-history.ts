import { zeros } from "../collections.js";

const MOST_PROBES = 256;
/** Keeps the logarithm of the quickest probe's wait finite. */
const LEAST_WAIT_MS = 0.05;

/**
 * The latest answered probes. Index 0 is the newest. The offset is the server's time minus the client's.
 * No message arrives before it is sent, so each probe gives an upper bound on the offset, and its answer a lower bound.
 */
export class ProbeHistory {
  size = 0;
  private added = 0;
  private readonly times = zeros(MOST_PROBES);
  private readonly upperBounds = zeros(MOST_PROBES);
  private readonly lowerBounds = zeros(MOST_PROBES);

  add(sentAt: number, upperBound: number, lowerBound: number): void {
    const slot = this.added % MOST_PROBES;
    this.times[slot] = sentAt;
    this.upperBounds[slot] = upperBound;
    this.lowerBounds[slot] = lowerBound;
    this.added++;
    this.size = Math.min(this.size + 1, MOST_PROBES);
  }

  keepLatest(count: number): void {
    this.size = Math.min(this.size, count);
  }

  sentAt(index: number): number {
    return this.times[(this.added - 1 - index) % MOST_PROBES];
  }

  upperBound(index: number): number {
    return this.upperBounds[(this.added - 1 - index) % MOST_PROBES];
  }

  lowerBound(index: number): number {
    return this.lowerBounds[(this.added - 1 - index) % MOST_PROBES];
  }

  /** The tightest upper bound that the `latest` probes give for `time`, if the offset grows at the rate `drift`. */
  lowestUpperBound(latest: number, time: number, drift: number): number {
    let lowest = Infinity;
    for (let index = 0; index < Math.min(latest, this.size); index++) {
      lowest = Math.min(lowest, this.upperBound(index) + drift * (time - this.sentAt(index)));
    }
    return lowest;
  }

  highestLowerBound(latest: number, time: number, drift: number): number {
    let highest = -Infinity;
    for (let index = 0; index < Math.min(latest, this.size); index++) {
      highest = Math.max(highest, this.lowerBound(index) + drift * (time - this.sentAt(index)));
    }
    return highest;
  }

  /** Finds the median by counting, since a sort would allocate. For an even count it is the lower of the two. */
  medianRoundTrip(latest: number): number {
    const count = Math.min(latest, this.size);
    let median = Infinity;
    for (let index = 0; index < count; index++) {
      const candidate = this.roundTrip(index);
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
    for (let index = 0; index < count; index++) quickest = Math.min(quickest, this.roundTrip(index));
    let sum = 0;
    for (let index = 0; index < count; index++)
      sum += Math.log(this.roundTrip(index) - quickest + LEAST_WAIT_MS);
    return Math.exp(sum / count);
  }

  private roundTrip(index: number): number {
    return this.upperBound(index) - this.lowerBound(index);
  }
}
