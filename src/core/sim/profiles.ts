import type { Random } from "./random.js";

/** `up` is from the client to the server. */
export type Direction = "up" | "down";

/** The seconds that one packet waits, when the network is `age` seconds old. */
export type Jitter = (this: void, random: Random, age: number, direction: Direction) => number;

/** What a network does to each packet, each way. Durations are in seconds. */
export interface NetworkProfile {
  readonly delay: number;
  /** On top of `delay`. A number is the mean of an exponential distribution. */
  readonly jitter?: number | Jitter;
  /** The share of packets that are lost, from 0 to 1. */
  readonly loss?: number;
  /** The share of packets that are held back, so that later ones pass them. */
  readonly reordering?: number;
  /** For each connection, each way. */
  readonly bytesPerSecond?: number;
  /** Nothing passes for the last `lasting` seconds of `every` so many. */
  readonly cuts?: { readonly every: number; readonly lasting: number };
}

export const PROFILES = {
  lan: { delay: 0.00025, jitter: 0.0001 },
  wifi: { delay: 0.01, jitter: (random) => random.logNormal(0.002, 1.2) },
  mobile: {
    delay: 0.03,
    jitter: (random, age) => random.logNormal(0.006, 0.8) + (age % 22 >= 20 ? random.uniform(0.03, 0.15) : 0),
    loss: 0.02,
  },
  bufferbloat: {
    delay: 0.015,
    jitter: (random, age, direction) =>
      random.exponential(0.0015) + (direction === "up" && age % 30 >= 15 ? random.uniform(0.08, 0.25) : 0),
  },
  reroute: { delay: 0.01, jitter: (random, age) => random.logNormal(0.002, 1.2) + (age >= 300 ? 0.025 : 0) },
} satisfies Record<string, NetworkProfile>;

/** One of the profiles above, or a steady round trip such as `120ms`. */
export type ProfileName = keyof typeof PROFILES | `${number}ms`;

export const PROFILE_NAMES = `${Object.keys(PROFILES).join(", ")}, or a round trip such as 120ms`;

const LONGEST_ROUND_TRIP_MS = 5000;

export function profileNamed(name: string): NetworkProfile | undefined {
  if (Object.keys(PROFILES).includes(name)) return PROFILES[name as keyof typeof PROFILES];
  const digits = name.endsWith("ms") ? name.slice(0, -2).trim() : "";
  const roundTrip = digits === "" ? NaN : Number(digits);
  return roundTrip >= 0 && roundTrip <= LONGEST_ROUND_TRIP_MS ? { delay: roundTrip / 2000 } : undefined;
}
