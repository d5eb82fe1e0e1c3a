// What the directory needs of its store. Each operation is atomic, and they happen in the order of asking.

/** Where clients reach one process. */
export interface Address {
  url: string;
  tcpUrl?: string;
}

export interface Asker {
  readonly id: string;
  /** Rises each time that the process has been cut off, so that what it asked before counts no more. */
  readonly term: number;
}

export interface RoomPlan {
  kind: string;
  capacity: number;
  /** Neither listed nor offered to strangers. */
  isPrivate: boolean;
  /** For `OnStart`, in base64. */
  options?: string;
}

export interface Occupancy {
  players: number;
  /** The players, and the seats that are kept. */
  taken: number;
  isLocked: boolean;
  /** The handoff of the room's next owner, should this one die. */
  will?: string;
}

/** A room that has just become the asker's. */
export interface RoomLease extends RoomPlan {
  name: string;
  epoch: number;
  /** What its creator or its last owner left for it. */
  handoff?: string;
}

export type Placement =
  | { status: "granted"; roomLease: RoomLease }
  | { status: "yours"; name: string }
  | { status: "elsewhere"; address: Address }
  /** The store has lost its data, and owners have yet to reclaim their rooms. */
  | { status: "wait" }
  /** There is no such room, and no plan for one. */
  | { status: "none" }
  /** It needs an owner, and no process takes rooms. */
  | { status: "full" };

export interface Listing extends RoomPlan, Omit<Occupancy, "will"> {
  name: string;
}

export interface Beat {
  /** The lease had run out, or the store had lost it. */
  hadLapsed: boolean;
  secret: string;
  /** The accounts that have signed in elsewhere, each with the visit that is to end. */
  evictions: { uid: number; visit: string }[];
}

/** All but `beat` give nothing, and do nothing, unless the asker holds its lease in this term. */
export interface Operations {
  /** Renews the lease, and clears up after dead processes. The first `secret` to be offered is everyone's. */
  beat(asker: Asker, request: { address: Address; takesRooms: boolean; secret: string }): Beat | undefined;
  resign(asker: Asker, request: object): true;
  isAlive(asker: Asker, request: { id: string }): boolean;
  holdings(asker: Asker, request: object): { rooms: string[]; users: number[] };

  /** A room that is not there is made from the `plan`. Without `mayOwn`, another process is named for it. */
  claimRoom(asker: Asker, request: { name: string; plan?: RoomPlan; mayOwn: boolean }): Placement;
  /** Holds a seat for one lease period: the same as before if there is one, or else in the room that has waited longest. */
  matchRoom(
    asker: Asker,
    request: { uid: number; kind: string; name: string; plan?: RoomPlan; mayOwn: boolean },
  ): Placement;
  /** It has no owner until it is claimed, and is forgotten if that takes more than `seconds`. */
  createRoom(
    asker: Asker,
    request: { name: string; plan: RoomPlan; taken: number; handoff: string; seconds: number },
  ): true;
  /** The room has started, so its handoff goes. So does the seat that was held for `uid`. */
  updateRoom(asker: Asker, request: { name: string; uid?: number } & Occupancy): true;
  /** A room with a handoff, this or an unused one, waits for its next owner. Any other ends. */
  releaseRoom(asker: Asker, request: { name: string; handoff?: string }): true;
  /** False if it has had a later owner. An earlier one that has reclaimed it first loses its lease, and so finds out. */
  reclaimRoom(asker: Asker, request: RoomLease & Occupancy): boolean;
  /** Those that strangers can be seated in come first. */
  listRooms(asker: Asker, request: { kind: string; most: number }): Listing[];

  /** If a living process has the UID, it is asked to end that visit, provided that `mayEvict`. */
  claimUser(
    asker: Asker,
    request: { uid: number; visit: string; evicts: string },
  ): "granted" | "evicting" | "taken";
  releaseUser(asker: Asker, request: { uid: number }): true;
}

export type Request<Name extends keyof Operations> = Parameters<Operations[Name]>[1];
export type Answer<Name extends keyof Operations> = ReturnType<Operations[Name]> | undefined;

export interface DirectoryStore {
  readonly leaseSeconds: number;
  /** `done` may be called at once. It gets nothing if the store is out of reach, and then the request may or may not have counted. */
  ask<Name extends keyof Operations>(
    name: Name,
    asker: Asker,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void;
}

/** `evicts` is `*` for any visit, empty for none, or one visit; which takes in those that came to evict the same. */
export function mayEvict(evicts: string, holder: { visit: string; evicts: string }): boolean {
  return evicts === "*" || (evicts !== "" && (evicts === holder.visit || evicts === holder.evicts));
}

/** A room without an owner is remembered for this long, and so is the epoch of one that has changed hands. */
export const UNOWNED_MS = 60 * 60 * 1000;

/** Epochs follow the time, so that they rise even if the store loses its count. Redis's JSON keeps 14 digits. */
export const EPOCHS_PER_MS = 10;
