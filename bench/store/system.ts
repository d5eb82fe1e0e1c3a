import type { Contender } from "../lib/contenders.js";
import type { Buy, Profile } from "./rules.js";

/** Starts a server on an SQLite file or a `postgres://` address, and returns its port. */
export type Listen = (location: string) => Promise<number>;

export interface Connection {
  /** Resolves with the gold that is left. */
  buy(buy: Buy): Promise<number>;
  /** Resolves with the profile that the database has. */
  audit(key: string): Promise<Profile>;
  rank?(key: number): Promise<number>;
}

export type Join = (port: number, room: string) => Promise<Connection>;

export type System = Contender<Listen, Join>;
