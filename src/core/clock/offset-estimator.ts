import { LowerHull } from "./lower-hull.js";
import { ProbeHistory } from "./probe-history.js";

/** Drifts from -300 to 300 ppm are tried; those of real crystals are within about 100. */
const DRIFT_STEPS = 30;
const DRIFT_STEP = 0.00001;
const USUAL_DRIFT = 0.0001;
/** The error bound holds up to this drift, which is the most that NTP slews a clock by. */
const MOST_DRIFT = 0.0005;
/** Drift itself wanders, so an old probe's bounds are loosened by this share of its age. */
const AGEING = 0.000005;
/** A browser rounds its clock, by up to this much. */
const CLOCK_RESOLUTION_MS = 1;
/** A smaller change in a leg's least delay counts as noise. */
const LEAST_CHANGE_MS = 4;
const RECENT_PROBES = 32;
const LATEST_PROBES = 8;
/** After so long without an answer the device may have slept, on another crystal. */
const LONGEST_SILENCE_MS = 30_000;

/**
 * Estimates the offset as the middle between the lowest upper bound and the highest lower bound. Unlike a filter
 * that picks the quickest round trip, it needs no probe to be quick both ways. Times are in milliseconds.
 */
export class OffsetEstimator {
  roundTrip = 0;
  /** How fast the offset grows. */
  drift = 0;
  /** The time of the last answer. The fields below hold their values for that time. */
  private time = 0;
  private offset = 0;
  private width = 0;
  private jitter = 0;
  private certainUpperBound = 0;
  private certainLowerBound = 0;
  private readonly history = new ProbeHistory();
  private readonly upperBounds = new LowerHull();
  /** The values are negated, so that the hull's lowest point is the highest lower bound. */
  private readonly lowerBounds = new LowerHull();

  clear(): void {
    this.history.keepLatest(0);
  }

  /** Returns false if it had to start afresh from this probe. */
  add(sentAt: number, serverTime: number, now: number): boolean {
    const { history } = this;
    const upperBound = serverTime - sentAt;
    const lowerBound = serverTime - now;
    const isContinuous =
      history.size > 0 &&
      now - this.time < LONGEST_SILENCE_MS &&
      !this.hasJumped(upperBound, lowerBound, now);
    if (!isContinuous) this.clear();
    history.add(sentAt, upperBound, lowerBound);
    this.jitter = history.jitter(RECENT_PROBES);
    // The old route's two bounds would expire at different times, which would bias the middle.
    if (this.isRouteLonger(now)) history.keepLatest(RECENT_PROBES);
    this.time = now;
    this.roundTrip = history.medianRoundTrip(LATEST_PROBES);
    this.certainUpperBound = history.lowestUpperBound(LATEST_PROBES, now, MOST_DRIFT);
    this.certainLowerBound = history.highestLowerBound(LATEST_PROBES, now, -MOST_DRIFT);
    this.fit();
    return isContinuous;
  }

  offsetAt(now: number): number {
    return this.offset + this.drift * (now - this.time);
  }

  /** The furthest that `offset` can be from the truth, however the delay is split between the two legs. */
  errorBound(offset: number, now: number): number {
    const furthest = Math.max(this.certainUpperBound - offset, offset - this.certainLowerBound, 0);
    return furthest + MOST_DRIFT * (now - this.time) + CLOCK_RESOLUTION_MS;
  }

  /** Queueing only adds delay. So if one direction seems quicker than ever and the other slower, a clock has jumped. */
  private hasJumped(upperBound: number, lowerBound: number, now: number): boolean {
    const { size } = this.history;
    const middle = this.offsetAt(now);
    const upperBoundRise = upperBound - (middle + this.width / 2);
    const lowerBoundRise = lowerBound - (middle - this.width / 2);
    const noise = size < LATEST_PROBES ? Infinity : LEAST_CHANGE_MS + (4 * this.jitter) / Math.sqrt(size);
    const tolerance = Math.min(noise, Math.max(this.width, 0) + 2 * CLOCK_RESOLUTION_MS);
    return (
      Math.min(upperBoundRise, lowerBoundRise) > tolerance ||
      Math.max(upperBoundRise, lowerBoundRise) < -tolerance
    );
  }

  private isRouteLonger(now: number): boolean {
    const { history, drift } = this;
    if (history.size <= RECENT_PROBES) return false;
    const middle = this.offsetAt(now);
    const tolerance = this.width / 2 + LEAST_CHANGE_MS + this.jitter / 2;
    return (
      history.lowestUpperBound(RECENT_PROBES, now, drift) - middle > tolerance &&
      middle - history.highestLowerBound(RECENT_PROBES, now, drift) > tolerance
    );
  }

  /**
   * Estimates the drift. A wrong drift narrows the gap between the two bounds, so each candidate is weighted by
   * the gap that it leaves.
   */
  private fit(): void {
    const { history, upperBounds, lowerBounds } = this;
    upperBounds.clear();
    lowerBounds.clear();
    for (let index = history.size - 1; index >= 0; index--) {
      const sentAt = history.sentAt(index);
      upperBounds.add(sentAt, history.upperBound(index));
      lowerBounds.add(sentAt, -history.lowerBound(index));
    }
    let widest = -Infinity;
    for (let step = -DRIFT_STEPS; step <= DRIFT_STEPS; step++) {
      widest = Math.max(
        widest,
        this.upperBoundWith(step * DRIFT_STEP) - this.lowerBoundWith(step * DRIFT_STEP),
      );
    }
    // This is about how far the quickest of so many probes is from the least delay that is possible.
    const slack = (2.5 * this.jitter) / history.size;
    let weights = 0;
    let drifts = 0;
    for (let step = -DRIFT_STEPS; step <= DRIFT_STEPS; step++) {
      const drift = step * DRIFT_STEP;
      const narrowing = widest - (this.upperBoundWith(drift) - this.lowerBoundWith(drift));
      const weight = Math.exp(-narrowing / slack - (drift / USUAL_DRIFT) ** 2 / 2);
      weights += weight;
      drifts += weight * drift;
    }
    this.drift = drifts / weights;
    const lowerBound = this.lowerBoundWith(this.drift);
    this.width = this.upperBoundWith(this.drift) - lowerBound;
    this.offset = lowerBound + this.width / 2;
  }

  private upperBoundWith(drift: number): number {
    return this.upperBounds.lowest(this.time, drift + AGEING);
  }

  private lowerBoundWith(drift: number): number {
    return -this.lowerBounds.lowest(this.time, AGEING - drift);
  }
}
