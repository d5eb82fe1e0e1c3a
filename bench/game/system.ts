import type { Contender } from "../lib/contenders.js";
import type { Input, Kind, Move, Place } from "./rules.js";

/** Starts a server with all three kinds of room, and returns its port. */
export type Listen = () => Promise<number>;

/** The newest that a client has been sent of a hero, before any interpolation. */
export interface Sighting extends Place {
  heading: number;
}

export interface Seat {
  room: string;
  /** By which the others in the room know this player's hero. */
  id: string | number;
  /** In the arena, this sends one input. In the town it is one frame, which sends the inputs that are due. */
  act(): void;
  move(move: Move): void;
  hero(id: Seat["id"]): Sighting | undefined;
  /** Where all that is in view is, heroes included. */
  places(): Place[];
}

export interface SeatEvents {
  sample: () => Input;
  /** The server has sent a part of the world. The parts of one tick have the same number. */
  onUpdate: (tick: number) => void;
  onMoved: (move: Move) => void;
  onLost: (reason: string) => void;
}

/** Without a room's name, it opens a new room. */
export type Join = (port: number, kind: Kind, room: string | undefined, events: SeatEvents) => Promise<Seat>;

export type System = Contender<Listen, Join>;
