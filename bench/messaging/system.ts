import type { Move, Pose, Tick } from "./rules.js";

export const HOST = "127.0.0.1";

/** Starts a server with one room, and returns its port. */
export type Listen = (game?: string) => Promise<number>;

export interface Connection {
  move(move: Move): Promise<Pose>;
  tick(tick: Tick): void;
}

export interface ConnectionEvents {
  onPush: (pose: Pose) => void;
  onLost: (reason: string) => void;
}

/** Resolves once the client is in the room. */
export type Join = (port: number, events: ConnectionEvents) => Promise<Connection>;

/** Its code is loaded on demand, so that no process holds another system's. */
export interface System {
  name: string;
  role: "ours" | "peer" | "reference";
  server: () => Promise<{ listen: Listen }>;
  client: () => Promise<{ join: Join }>;
}
