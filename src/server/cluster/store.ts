// What the directory needs of its store. Each operation is atomic, and one process's operations run in the order of its requests.

/** Where clients reach one process. */
export interface Address {
  /** Empty for the workers of a server that is in no cluster. */
  url: string;
  tcpUrl?: string;
  /** The workers of one server share their URLs. This is the worker's id. */
  worker?: string;
}

/** The process that makes a request. */
export interface Caller {
  readonly id: string;
  /** Rises at each reconnection, so that the store ignores a request that was delayed in an earlier connection. */
  readonly term: number;
}

/** What is needed to start a room. It stays the same from one owner to the next. */
export interface RoomPlan {
  kind: string;
  capacity: number;
  /** A private room is not listed, and matchmaking does not offer it. */
  isPrivate: boolean;
  /** The first argument of `OnStart`, in base64. */
  options?: string;
}

export interface Occupancy {
  players: number;
  /** The players, and the seats that are kept. */
  taken: number;
  isLocked: boolean;
  /** The handoff that the room's next owner gets if the present owner dies. It has only the seats. */
  recoveryHandoff?: string;
  /** The room may not have read its handoff yet, so the store keeps it for the next owner. */
  keepsHandoff?: boolean;
}

/** A room that has just been granted to the caller. */
export interface RoomLease extends RoomPlan {
  name: string;
  epoch: number;
  /** What the room's creator or its last owner left for it. */
  handoff?: string;
  /** The epoch of the last owner whose handoff has reached the room, or 0. */
  handoffEpoch: number;
}

export interface RoomClaim {
  name: string;
  plan?: RoomPlan;
  mayOwn: boolean;
  instead?: Address;
}

export type UserClaim =
  | { status: "granted"; epoch: number }
  /** The UID's process has been asked to end its session. */
  | { status: "evicting" }
  /** The UID has a session that this one may not end. */
  | { status: "taken" }
  /** The store has lost its data, and running sessions have yet to be reclaimed. */
  | { status: "wait" };

export type Placement =
  | { status: "granted"; roomLease: RoomLease }
  | { status: "yours"; name: string }
  | { status: "elsewhere"; address: Address }
  /** The store has lost its data, and owners have yet to reclaim their rooms. */
  | { status: "wait" }
  /** There is no such room, and no plan for one. */
  | { status: "none" }
  /** The room needs an owner, and no process takes rooms. */
  | { status: "full" };

export interface ClaimedSession {
  uid: number;
  sessionId: string;
  epoch: number;
  /** Undefined until the session has a seat. */
  room?: string;
}

export type RoomLocation =
  | { status: "running"; process: string; kind: string; epoch: number }
  /** The room waits for its first owner, whose epoch is 0, or for its next one. */
  | { status: "unowned"; kind: string; epoch: number }
  /** The store has lost its data, and owners have yet to reclaim their rooms. */
  | { status: "wait" }
  | { status: "none" };

export interface UserLocation {
  uid: number;
  process: string;
  room: string;
}

export interface LiveProcess {
  id: string;
  address: Address;
  takesRooms: boolean;
}

export interface Listing extends RoomPlan, Omit<Occupancy, "recoveryHandoff" | "keepsHandoff"> {
  name: string;
}

export interface Heartbeat {
  /** The lease had run out, or the store had lost it. */
  hadExpired: boolean;
  /** Signs guests' passes. It is the same in every process. */
  secret: string;
  /** The highest epoch so far. */
  epoch: number;
  /** The store has reached its memory limit. */
  isFull: boolean;
  /** The caller's sessions that must end, because their accounts have signed in at another process. */
  evictions: { uid: number; sessionId: string }[];
}

/** Each operation but `heartbeat` does nothing and answers undefined, unless the caller has a lease in its present term. */
export interface Operations {
  /**
   * Renews the lease, and removes what dead processes owned. The store keeps the first `secret` that it is offered.
   * `epoch` is the highest that the caller knows of, so that epochs rise even if the store loses its data and its clock goes back.
   */
  heartbeat(
    caller: Caller,
    request: { address: Address; takesRooms: boolean; secret: string; epoch: number },
  ): Heartbeat | undefined;
  releaseLease(caller: Caller, request: object): true;
  isAlive(caller: Caller, request: { id: string }): boolean;
  listOwned(caller: Caller, request: object): { rooms: string[]; users: number[] };
  /** Lists the processes that have a lease, by id. For one lease after a loss of data, the list is not complete. */
  listProcesses(caller: Caller, request: object): { processes: LiveProcess[]; isComplete: boolean };
  /** Finds a room, and does not claim it. */
  findRoom(caller: Caller, request: { name: string }): RoomLocation;
  /** The same for many rooms, in the order of their names. */
  findRooms(caller: Caller, request: { names: string[] }): { rooms: RoomLocation[] };
  /** Finds those of the UIDs that have a seat in a room. `isComplete` is as for `listProcesses`. */
  findUsers(caller: Caller, request: { uids: number[] }): { users: UserLocation[]; isComplete: boolean };

  /**
   * Finds a room's owner, or makes the caller its owner. An unknown room is made from `plan`. If `mayOwn` is false, the
   * answer names `instead`, or else another process that can start the room.
   */
  claimRoom(caller: Caller, request: RoomClaim): Placement;
  /**
   * Reserves a seat for one lease period: in the room of the player's last reservation, or else in the room that has
   * had a free seat for longest, or else in a new room called `name`.
   */
  matchRoom(caller: Caller, request: RoomClaim & { uid: number; kind: string }): Placement;
  /** Adds a room without an owner. The room is removed unless a process claims it within `seconds`. A full store answers false. */
  createRoom(
    caller: Caller,
    request: { name: string; plan: RoomPlan; taken: number; handoff: string; seconds: number },
  ): boolean;
  /**
   * Stores a running room's occupancy, and deletes a handoff that the room has read. Frees the seat that was reserved for
   * `uid`, and records the room as that player's if it `isSeated`.
   */
  updateRoom(caller: Caller, request: { name: string; uid?: number; isSeated?: boolean } & Occupancy): true;
  /** Gives up a room. If the store still has a handoff for it, the room waits for its next owner. Otherwise it ends. */
  releaseRoom(caller: Caller, request: { name: string }): true;
  /**
   * Gives up a room and leaves a handoff for its next owner, even if the store has lost the room. A later owner has
   * either "taken" the handoff or "superseded" it. A request without a handoff only checks on one that was stored.
   */
  storeHandoff(caller: Caller, request: RoomLease): "stored" | "taken" | "superseded" | "missing";
  /**
   * Takes a running room back after the caller's lease has expired. Answers false if the room has had a later owner. If
   * an earlier owner has reclaimed it first, that process's lease is ended, so that it reclaims again and is refused.
   */
  reclaimRoom(caller: Caller, request: RoomLease & Occupancy): boolean;
  /** Lists the public rooms of a kind. Those with a free seat come first. */
  listRooms(caller: Caller, request: { kind: string; most: number }): Listing[];

  /**
   * Gives a UID to a session. If another live process has the UID and `mayEvict` allows it, that process is asked to
   * end its session. A UID that `isNew` cannot have a session to reclaim, so its claim never waits.
   */
  claimUser(
    caller: Caller,
    request: { uid: number; sessionId: string; evicts: string; isNew?: boolean },
  ): UserClaim;
  /** Like `reclaimRoom`, for a session. Answers false if the UID has had a later session, even one that has ended. */
  reclaimUser(caller: Caller, request: ClaimedSession): boolean;
  /** The store remembers the session's epoch, unless the session `wasUnused`: it never reached a room. */
  releaseUser(caller: Caller, request: { uid: number; wasUnused?: boolean }): true;
}

export type Request<Name extends keyof Operations> = Parameters<Operations[Name]>[1];
export type Answer<Name extends keyof Operations> = ReturnType<Operations[Name]> | undefined;

export interface DirectoryStore {
  readonly leaseSeconds: number;
  /** `done` may be called at once. It gets undefined if the store is unreachable, and then the operation may or may not have run. */
  execute<Name extends keyof Operations>(
    name: Name,
    caller: Caller,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void;
}

/**
 * Whether a new session may end the session that holds its UID. `evicts` is `*` for any session, empty for none, or the id
 * of the session that the client has lost. That id also matches the client's earlier tries to replace the same session.
 */
export function mayEvict(evicts: string, holder: { sessionId: string; evicts: string }): boolean {
  return evicts === "*" || (evicts !== "" && (evicts === holder.sessionId || evicts === holder.evicts));
}

/** The store keeps a room without an owner for this long, and also the epoch of a room or a session that has ended. */
export const UNOWNED_MS = 60 * 60 * 1000;

/** Epochs follow the time, so that they rise even if the store loses its count. Redis's JSON keeps 14 digits. */
export const EPOCHS_PER_MS = 10;
