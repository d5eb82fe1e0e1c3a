import type { Kind } from "./system.js";

export interface Effort {
  /** Of `joins`. The other workloads are steadier and much longer, and have one unless told. */
  rounds: number;
  /** That joins go into. */
  matches: number;
  /** Of joins in each way, after as many that let the compiler finish. */
  waves: number;
  /** Of each crowd's size. */
  share: number;
  /** In a full run, a whole number of the periods of both systems' heartbeats. */
  windowSeconds: number;
  roomsInRedis: number[];
  /** At each of those sizes, in each way. */
  redisWaves: number;
}

export const FULL: Effort = {
  rounds: 3,
  matches: 250,
  waves: 4,
  share: 1,
  windowSeconds: 3,
  roomsInRedis: [10, 1000, 10_000],
  redisWaves: 8,
};

export const QUICK: Effort = {
  rounds: 1,
  matches: 50,
  waves: 1,
  share: 0.05,
  windowSeconds: 0.3,
  roomsInRedis: [10, 500],
  redisWaves: 2,
};

/** Full rooms in one process, and what each player does in them. */
export interface Crowd {
  name: string;
  kind: Kind;
  rooms: number;
  traffic: "shout" | "step";
  perSecond: number;
}

export const CROWDS: Crowd[] = [
  { name: "rooms", kind: "match", rooms: 1000, traffic: "shout", perSecond: 1 },
  { name: "connections", kind: "hall", rooms: 100, traffic: "step", perSecond: 1 / 3 },
];

export const JOINS = { name: "joins" };

export const ACROSS = { name: "across" };

export const REDIS = { name: "redis" };

export const TICKETS = { name: "tickets" };
