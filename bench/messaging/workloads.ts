export interface Requests {
  senders: number;
  /** For each sender. */
  inFlight: number;
}

export interface Broadcasts {
  pushesPerTick: number;
}

/** As in a game: each player sends at a steady rate, far below what the server could take. */
export interface PacedRequests {
  players: number;
  perSecond: number;
}

export type Traffic = Requests | Broadcasts | PacedRequests;

export type TrafficWorkload = Traffic & { name: string };

/** In the room during any traffic. */
export const PLAYERS = 200;

export const TRAFFIC: TrafficWorkload[] = [
  { name: "pipelined", senders: 50, inFlight: 16 },
  { name: "single", senders: 50, inFlight: 1 },
  { name: "broadcast", pushesPerTick: 10 },
  { name: "broadcast-1", pushesPerTick: 1 },
];

export const MEMORY = { name: "memory" };

export const SIEGE = { name: "siege" };

export interface Effort {
  rounds: number;
  warmUpSeconds: number;
  windowSeconds: number;
  /** Memory is the growth from the first number of idle connections to the second. */
  idlePlayers: [number, number];
}

export const FULL: Effort = { rounds: 5, warmUpSeconds: 1, windowSeconds: 1.5, idlePlayers: [1000, 5000] };

export const QUICK: Effort = {
  rounds: 1,
  warmUpSeconds: 0.3,
  windowSeconds: 0.3,
  idlePlayers: [300, 1300],
};
