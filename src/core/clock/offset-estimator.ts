import { LowerHull } from "./lower-hull.js";
import { History } from "./history.js";

/** Drifts from -300 to 300 ppm are tried; those of real crystals are within about 100. */
const DRIFT_STEPS = 30;
const DRIFT_STEP = 0.00001;
const USUAL_DRIFT = 0.0001;
/** The error bound holds up to this drift, which is the most that NTP slews a clock by. */
const MOST_DRIFT = 0.0005;
/** Drift itself wanders, so an old probe's bounds are loosened by this share of its age. */
const AGEING = 0.000005;
/** A browser rounds its clock, by up to this much. */
const CLOCK_GRAIN_MS = 1;
/** A smaller change in a leg's least delay passes for noise. */
const LEAST_CHANGE_MS = 4;
const RECENT_PROBES = 32;
const LATEST_PROBES = 8;
/** After so long without an answer the device may have slept, on another crystal. */
const LONGEST_SILENCE_MS = 30_000;

/**
 * Estimates the offset as the middle between the lowest ceiling and the highest floor. Unlike a filter
 * that picks the quickest round trip, it needs no probe to be quick both ways. Times are in milliseconds.
 */
export class OffsetEstimator {
  roundTrip = 0;
  /** How fast the offset grows. */
  drift = 0;
  /** The rest are as of this time. */
  private time = 0;
  private offset = 0;
  private width = 0;
  private jitter = 0;
  private sureCeiling = 0;
  private sureFloor = 0;
  private readonly history = new History();
  private readonly ceilings = new LowerHull();
  /** Upside down, so that the lowest is the highest. */
  private readonly floors = new LowerHull();

  clear(): void {
    this.history.keepLatest(0);
  }

  /** Returns false if it had to start afresh from this probe. */
  add(sentAt: number, serverTime: number, now: number): boolean {
    const { history } = this;
    const ceiling = serverTime - sentAt;
    const floor = serverTime - now;
    const follows =
      history.size > 0 && now - this.time < LONGEST_SILENCE_MS && !this.hasJumped(ceiling, floor, now);
    if (!follows) this.clear();
    history.add(sentAt, ceiling, floor);
    this.jitter = history.jitter(RECENT_PROBES);
    // The old route's ceiling and floor would expire at different times, and leave the middle lopsided.
    if (this.isRouteLonger(now)) history.keepLatest(RECENT_PROBES);
    this.time = now;
    this.roundTrip = history.medianRoundTrip(LATEST_PROBES);
    this.sureCeiling = history.lowestCeiling(LATEST_PROBES, now, MOST_DRIFT);
    this.sureFloor = history.highestFloor(LATEST_PROBES, now, -MOST_DRIFT);
    this.fit();
    return follows;
  }

  offsetAt(now: number): number {
    return this.offset + this.drift * (now - this.time);
  }

  /** The furthest that `offset` can be from the truth, however the delay is split between the two legs. */
  errorBound(offset: number, now: number): number {
    const furthest = Math.max(this.sureCeiling - offset, offset - this.sureFloor, 0);
    return furthest + MOST_DRIFT * (now - this.time) + CLOCK_GRAIN_MS;
  }

  /** A queue only ever adds delay. One leg quicker than ever, and the other slower, is a clock that has moved. */
  private hasJumped(ceiling: number, floor: number, now: number): boolean {
    const { size } = this.history;
    const middle = this.offsetAt(now);
    const ceilingRise = ceiling - (middle + this.width / 2);
    const floorRise = floor - (middle - this.width / 2);
    const noise = size < LATEST_PROBES ? Infinity : LEAST_CHANGE_MS + (4 * this.jitter) / Math.sqrt(size);
    const tolerance = Math.min(noise, Math.max(this.width, 0) + 2 * CLOCK_GRAIN_MS);
    return Math.min(ceilingRise, floorRise) > tolerance || Math.max(ceilingRise, floorRise) < -tolerance;
  }

  private isRouteLonger(now: number): boolean {
    const { history, drift } = this;
    if (history.size <= RECENT_PROBES) return false;
    const middle = this.offsetAt(now);
    const tolerance = this.width / 2 + LEAST_CHANGE_MS + this.jitter / 2;
    return (
      history.lowestCeiling(RECENT_PROBES, now, drift) - middle > tolerance &&
      middle - history.highestFloor(RECENT_PROBES, now, drift) > tolerance
    );
  }

  /** A wrong drift tilts the offset estimator and so narrows it. Each drift counts by the width that it leaves. */
  private fit(): void {
    const { history, ceilings, floors } = this;
    ceilings.clear();
    floors.clear();
    for (let back = history.size - 1; back >= 0; back--) {
      const sentAt = history.sentAt(back);
      ceilings.add(sentAt, history.ceiling(back));
      floors.add(sentAt, -history.floor(back));
    }
    let widest = -Infinity;
    for (let step = -DRIFT_STEPS; step <= DRIFT_STEPS; step++) {
      widest = Math.max(widest, this.ceilingWith(step * DRIFT_STEP) - this.floorWith(step * DRIFT_STEP));
    }
    // About how far the quickest of so many probes is from the least delay that is possible.
    const slack = (2.5 * this.jitter) / history.size;
    let weights = 0;
    let drifts = 0;
    for (let step = -DRIFT_STEPS; step <= DRIFT_STEPS; step++) {
      const drift = step * DRIFT_STEP;
      const narrowing = widest - (this.ceilingWith(drift) - this.floorWith(drift));
      const weight = Math.exp(-narrowing / slack - (drift / USUAL_DRIFT) ** 2 / 2);
      weights += weight;
      drifts += weight * drift;
    }
    this.drift = drifts / weights;
    const floor = this.floorWith(this.drift);
    this.width = this.ceilingWith(this.drift) - floor;
    this.offset = floor + this.width / 2;
  }

  private ceilingWith(drift: number): number {
    return this.ceilings.lowest(this.time, drift + AGEING);
  }

  private floorWith(drift: number): number {
    return -this.floors.lowest(this.time, AGEING - drift);
  }
}
