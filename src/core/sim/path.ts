import type { Scheduler } from "../time/scheduler.js";
import type { Direction, NetworkProfile } from "./profiles.js";
import type { Random } from "./random.js";

/** What all the paths of one network share. Times are in milliseconds. */
export interface Conditions {
  readonly scheduler: Scheduler;
  readonly profile: NetworkProfile;
  readonly startedAt: number;
  /** The first moment, from `time` on, at which the network is not cut. */
  nextUpTime(time: number): number;
}

/** The least that a reordered packet is held back, so that others overtake it on a short path too. */
const LEAST_HOLD_MS = 10;

/**
 * One direction of one connection. It decides when each packet arrives, and whether it is lost. Times are in
 * milliseconds.
 */
export class Path {
  /** When the last packet will have left. */
  busyUntil = -Infinity;

  constructor(
    readonly conditions: Conditions,
    private readonly direction: Direction,
    readonly random: Random,
  ) {}

  /** Queues this many bytes, and returns when they will have left. */
  depart(size: number): number {
    const { scheduler, profile } = this.conditions;
    const start = this.conditions.nextUpTime(Math.max(scheduler.now(), this.busyUntil));
    this.busyUntil = start + (size * 1000) / (profile.bytesPerSecond ?? Infinity);
    return this.busyUntil;
  }

  isLost(): boolean {
    return this.random.chance(this.conditions.profile.loss ?? 0);
  }

  arrival(departure: number): number {
    const { profile, startedAt } = this.conditions;
    const { delay, jitter = 0, reordering = 0 } = profile;
    const wait =
      typeof jitter === "number"
        ? this.random.exponential(jitter)
        : jitter(this.random, (departure - startedAt) / 1000, this.direction);
    const hold = this.random.chance(reordering)
      ? Math.max(delay * 1000, LEAST_HOLD_MS) * this.random.uniform(1, 2)
      : 0;
    return departure + (delay + wait) * 1000 + hold;
  }
}
