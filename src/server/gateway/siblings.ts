import type { Socket } from "../../core/link/socket.js";
import type { SessionLimits } from "./session-limits.js";

/** A connection in the middle of its handshake, on its way to another worker. */
export interface Transfer {
  address: string;
  isTcp: boolean;
  /** The client's Hello or Resume. A client sends nothing more until that is answered, so the stream is between frames. */
  greeting: Uint8Array;
  /** How often the connection has been transferred, this time included. */
  hops: number;
  /** Whether the join has been counted and has found its room. Otherwise the worker is only to look for a session. */
  isUnderWay: boolean;
  /** Set if the client is changing rooms. */
  changeKey: string | undefined;
  /** The player, serialized. With it `authenticate` runs once for each join, as it does without workers. */
  player: Uint8Array | undefined;
}

/** Workers that have different news of the rooms could pass a client round for ever. */
export const MOST_HOPS = 8;

/** The workers of one server, as one of them sees them. */
export interface Siblings {
  /** This worker's id in the directory. */
  readonly id: string;
  readonly count: number;
  readonly limits: SessionLimits;
  readonly placement: {
    /** Whether the worker is running. */
    has(id: string): boolean;
    /** The least busy worker that takes rooms, which is then counted as having one more. */
    choose(except?: string): string | undefined;
    takeBack(id: string): void;
  };
  /** Whether a process's id, or a session's key, is that of one of these workers, running or not. */
  isOfThisServer(id: string): boolean;
  /** For a worker that is stopping and has only services left. `done` is called when that is true of all. */
  whenOnlyServicesRun(done: () => void): void;
  transfer(socket: Socket<Uint8Array>, worker: string, transfer: Transfer): void;
}
