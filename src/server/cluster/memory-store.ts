import {
  type Address,
  type Answer,
  type Caller,
  type Heartbeat,
  type RoomLease,
  type RoomLocation,
  EPOCHS_PER_MS,
  type Listing,
  mayEvict,
  type Occupancy,
  type Operations,
  type Placement,
  type Request,
  type RoomPlan,
  type DirectoryStore,
  UNOWNED_MS,
  type UserClaim,
} from "./store.js";

interface Process extends Request<"heartbeat">, Caller {
  expiresAt: number;
  evictions: Heartbeat["evictions"];
}

interface Entry extends Occupancy {
  readonly name: string;
  /** Undefined in a tombstone, which is the entry of a room that has ended. */
  plan: RoomPlan | undefined;
  owner: string | undefined;
  epoch: number;
  /** A former owner may still be alive, so the room's epoch must outlast the room in order to refuse that owner's reclaim. */
  needsTombstone: boolean;
  /** The seats that matchmaking has reserved for players on their way. */
  reserved: number;
  handoff: string | undefined;
  handoffEpoch: number;
}

interface User {
  owner: string;
  sessionId: string;
  evicts: string;
  epoch: number;
  room?: string;
}

/** Where leases never end, a seat is reserved for this long. Its player may have gone on the way to another worker. */
const RESERVATION_SECONDS = 5;

const EMPTY: Occupancy = { players: 0, taken: 0, isLocked: false };

/** The store of a server that runs alone, whose leases never end. Tests also share one among several processes. */
export class MemoryStore implements DirectoryStore, Operations {
  private readonly processes = new Map<string, Process>();
  private readonly rooms = new Map<string, Entry>();
  /** For each kind, the public rooms with a free seat, from the one that has had it for longest. */
  private readonly vacant = new Map<string, Set<Entry>>();
  /** When each room without an owner is to be removed. */
  private readonly unowned = new Map<Entry, number>();
  /** The reserved seats by UID, in order of expiry. */
  private readonly reservations = new Map<number, { entry: Entry; expiresAt: number }>();
  private readonly users = new Map<number, User>();
  /** For each UID, the epoch of the last session that has ended. */
  private readonly endedSessions = new Map<number, number>();
  private secret: string | undefined;
  /** A new store grants no room until then, so that running rooms can be reclaimed first. */
  private recoveryEndsAt = 0;
  private epoch = 0;

  /** `now` gives Unix milliseconds. */
  constructor(
    private readonly now: () => number,
    readonly leaseSeconds = Infinity,
  ) {}

  execute<Name extends keyof Operations>(
    name: Name,
    caller: Caller,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void {
    const operation = this[name] as (caller: Caller, request: Request<Name>) => Answer<Name>;
    const hasLease = name === "heartbeat" || this.liveProcess(caller.id)?.term === caller.term;
    done(hasLease ? operation.call(this, caller, request) : undefined);
  }

  heartbeat({ id, term }: Caller, request: Request<"heartbeat">): Heartbeat | undefined {
    const before = this.processes.get(id);
    if (before !== undefined && before.term > term) return undefined;
    const hadExpired = this.liveProcess(id) === undefined;
    const expiresAt = this.now() + this.leaseSeconds * 1000;
    if (this.secret === undefined && Number.isFinite(expiresAt)) this.recoveryEndsAt = expiresAt;
    this.secret ??= request.secret;
    this.processes.set(id, { ...request, id, term, expiresAt, evictions: [] });
    if (this.now() >= this.recoveryEndsAt) this.sweep();
    this.epoch = Math.max(this.epoch, request.epoch);
    return {
      hadExpired,
      secret: this.secret,
      epoch: this.epoch,
      isFull: false,
      evictions: before?.evictions ?? [],
    };
  }

  /** Whether the process's next heartbeat will tell it to end a session. */
  hasEvictions(id: string): boolean {
    return (this.processes.get(id)?.evictions.length ?? 0) > 0;
  }

  releaseLease({ id }: Caller): true {
    this.processes.get(id)!.expiresAt = 0;
    return true;
  }

  isAlive(_: Caller, { id }: Request<"isAlive">): boolean {
    return this.now() < this.recoveryEndsAt || this.liveProcess(id) !== undefined;
  }

  listOwned({ id }: Caller): { rooms: string[]; users: number[] } {
    return {
      rooms: [...this.rooms].flatMap(([name, { owner }]) => (owner === id ? [name] : [])),
      users: [...this.users].flatMap(([uid, { owner }]) => (owner === id ? [uid] : [])),
    };
  }

  listProcesses(): ReturnType<Operations["listProcesses"]> {
    const live = [...this.processes.keys()].sort().flatMap((id) => this.liveProcess(id) ?? []);
    const processes = live.map(({ id, address, takesRooms }) => ({ id, address, takesRooms }));
    return { processes, isComplete: this.now() >= this.recoveryEndsAt };
  }

  findRoom(_: Caller, { name }: Request<"findRoom">): RoomLocation {
    const entry = this.rooms.get(name);
    const owner = this.liveProcess(entry?.owner);
    if (owner === undefined && this.now() < this.recoveryEndsAt) return { status: "wait" };
    if (entry?.plan === undefined) return { status: "none" };
    const room = { kind: entry.plan.kind, epoch: entry.epoch };
    return owner === undefined
      ? { status: "unowned", ...room }
      : { status: "running", process: owner.id, ...room };
  }

  findRooms(caller: Caller, { names }: Request<"findRooms">): { rooms: RoomLocation[] } {
    return { rooms: names.map((name) => this.findRoom(caller, { name })) };
  }

  findUsers(_: Caller, { uids }: Request<"findUsers">): ReturnType<Operations["findUsers"]> {
    const users = uids.flatMap((uid) => {
      const { owner, room } = this.users.get(uid) ?? {};
      return room === undefined || this.liveProcess(owner) === undefined
        ? []
        : { uid, process: owner!, room };
    });
    return { users, isComplete: this.now() >= this.recoveryEndsAt };
  }

  claimRoom(caller: Caller, request: Request<"claimRoom">): Placement {
    // After a loss of data, any name may have an owner that has not reconnected yet.
    return this.place(
      caller,
      request,
      this.recoveryEndsAt > 0 && this.now() < this.recoveryEndsAt + UNOWNED_MS,
    );
  }

  private place(
    caller: Caller,
    { name, plan, mayOwn, instead }: Request<"claimRoom">,
    mayHaveHadOwner: boolean,
  ): Placement {
    const old = this.rooms.get(name);
    const owner = this.liveProcess(old?.owner);
    if (owner?.id === caller.id) return { status: "yours", name };
    if (owner !== undefined) return { status: "elsewhere", address: owner.address };
    if (this.now() < this.recoveryEndsAt) return { status: "wait" };
    const chosen = old?.plan ?? plan;
    if (chosen === undefined) return { status: "none" };
    if (!mayOwn) {
      const address = instead ?? this.otherAddress(caller);
      return address === undefined ? { status: "full" } : { status: "elsewhere", address };
    }
    const epoch = this.nextEpoch();
    const entry = this.put(name, chosen, caller.id, epoch);
    entry.needsTombstone = old === undefined ? mayHaveHadOwner : old.epoch > 0;
    entry.handoff = old?.handoff;
    entry.handoffEpoch = (old?.handoff === undefined ? old?.handoffEpoch : old.epoch) ?? 0;
    entry.recoveryHandoff = old?.recoveryHandoff;
    const handoff = entry.handoff ?? entry.recoveryHandoff;
    // The room offers no seats until its owner has read the handoff and reported which seats are kept.
    entry.isLocked = handoff !== undefined;
    this.updateVacancy(entry);
    return {
      status: "granted",
      roomLease: { ...chosen, name, epoch, handoff, handoffEpoch: entry.handoffEpoch },
    };
  }

  matchRoom(caller: Caller, request: Request<"matchRoom">): Placement {
    const { uid, kind } = request;
    this.expireReservations();
    const reservedIn = this.reservations.get(uid)?.entry;
    this.cancelReservation(uid);
    let entry = reservedIn?.plan?.kind === kind && this.isVacant(reservedIn) ? reservedIn : undefined;
    for (const other of entry === undefined ? (this.vacant.get(kind) ?? []) : []) {
      if (this.updateVacancy(other)) entry = other;
      if (entry !== undefined) break;
    }
    const name = entry?.name ?? request.name;
    const placement = this.place(caller, { ...request, name }, false);
    entry = this.rooms.get(name);
    if (entry === undefined) return placement;
    entry.reserved++;
    const seconds = Number.isFinite(this.leaseSeconds) ? this.leaseSeconds : RESERVATION_SECONDS;
    this.reservations.set(uid, { entry, expiresAt: this.now() + seconds * 1000 });
    this.updateVacancy(entry);
    return placement;
  }

  createRoom(_: Caller, { name, plan, taken, handoff, seconds }: Request<"createRoom">): true {
    this.removeOwner(Object.assign(this.put(name, plan, undefined, 0), { taken, handoff }), seconds * 1000);
    return true;
  }

  updateRoom({ id }: Caller, request: Request<"updateRoom">): true {
    const { name, uid, players, taken, isLocked, recoveryHandoff, keepsHandoff } = request;
    const entry = this.rooms.get(name);
    const handoff = keepsHandoff === true ? entry?.handoff : undefined;
    if (entry?.owner === id) Object.assign(entry, { players, taken, isLocked, recoveryHandoff, handoff });
    if (uid !== undefined) this.cancelReservation(uid);
    const user = request.isSeated === true ? this.users.get(uid!) : undefined;
    if (user?.owner === id) user.room = name;
    if (entry !== undefined) this.updateVacancy(entry);
    return true;
  }

  releaseRoom({ id }: Caller, { name }: Request<"releaseRoom">): true {
    const entry = this.rooms.get(name);
    if (entry?.owner !== id) return true;
    this.removeOwner(entry);
    if (entry.handoff !== undefined) return true;
    entry.plan = entry.recoveryHandoff = undefined;
    if (!entry.needsTombstone) this.removeRoom(entry);
    return true;
  }

  storeHandoff(caller: Caller, request: RoomLease): ReturnType<Operations["storeHandoff"]> {
    const { name, epoch, handoff } = request;
    const old = this.rooms.get(name);
    if (old !== undefined && old.epoch > epoch)
      return handoff === undefined || old.handoffEpoch >= epoch ? "taken" : "superseded";
    if (handoff === undefined) return old?.epoch === epoch ? "stored" : "missing";
    this.removeOwner(this.restore(caller, request, old));
    return "stored";
  }

  reclaimRoom(caller: Caller, request: RoomLease & Occupancy): boolean {
    const old = this.rooms.get(request.name);
    if (old !== undefined && old.epoch > request.epoch) return false;
    this.restore(caller, request, old);
    return this.updateRoom(caller, request);
  }

  listRooms(_: Caller, { kind, most }: Request<"listRooms">): Listing[] {
    this.expireRooms();
    const listed = [...this.rooms.values()]
      .filter(({ plan }) => plan?.kind === kind && !plan.isPrivate)
      .filter(({ owner, epoch }) => epoch === 0 || this.liveProcess(owner) !== undefined);
    const vacant = [...(this.vacant.get(kind) ?? [])].filter((entry) => this.isVacant(entry));
    return [...new Set([...vacant, ...listed])]
      .slice(0, most)
      .map(({ name, plan, players, taken, isLocked }) => ({ ...plan!, name, players, taken, isLocked }));
  }

  claimUser({ id }: Caller, { uid, sessionId, evicts, isNew }: Request<"claimUser">): UserClaim {
    const user = this.users.get(uid);
    const holder = this.liveProcess(user?.owner);
    if (user !== undefined && holder !== undefined && holder.id !== id) {
      if (!mayEvict(evicts, user)) return { status: "taken" };
      if (!holder.evictions.some((eviction) => eviction.sessionId === user.sessionId))
        holder.evictions.push({ uid, sessionId: user.sessionId });
      return { status: "evicting" };
    }
    if (this.now() < this.recoveryEndsAt && isNew !== true) return { status: "wait" };
    const epoch = this.nextEpoch();
    this.putUser(uid, { owner: id, sessionId, evicts, epoch });
    return { status: "granted", epoch };
  }

  reclaimUser({ id }: Caller, { uid, sessionId, epoch, room }: Request<"reclaimUser">): boolean {
    const user = this.users.get(uid);
    if (Math.max(user?.epoch ?? 0, this.endedSessions.get(uid) ?? 0) > epoch) return false;
    this.displace(user?.owner, id);
    this.epoch = Math.max(this.epoch, epoch);
    this.putUser(uid, { owner: id, sessionId, evicts: "", epoch, room });
    return true;
  }

  releaseUser({ id }: Caller, { uid, wasUnused }: Request<"releaseUser">): true {
    if (this.users.get(uid)?.owner === id) this.removeUser(uid, wasUnused === true);
    return true;
  }

  private nextEpoch(): number {
    return (this.epoch = Math.max(this.epoch + 1, Math.floor(this.now()) * EPOCHS_PER_MS));
  }

  /** Ends the lease of an earlier owner, so that it reclaims again and is refused. */
  private displace(owner: string | undefined, successor: string): void {
    const process = owner === successor ? undefined : this.liveProcess(owner);
    if (process !== undefined) process.expiresAt = 0;
  }

  /** Replaces a room's entry with the caller's own record of it. */
  private restore({ id }: Caller, lease: RoomLease, old: Entry | undefined): Entry {
    const { name, epoch, kind, capacity, isPrivate, options, handoff, handoffEpoch } = lease;
    this.epoch = Math.max(this.epoch, epoch);
    const isDisplacing = old !== undefined && old.epoch < epoch;
    if (isDisplacing) this.displace(old.owner, id);
    const needsTombstone = isDisplacing || (old?.needsTombstone ?? true);
    const entry = this.put(name, { kind, capacity, isPrivate, options }, id, epoch);
    return Object.assign(entry, { needsTombstone, handoff, handoffEpoch });
  }

  private putUser(uid: number, user: User): void {
    const old = this.users.get(uid);
    // A session that is claimed again has not ended.
    if (old !== undefined) this.removeUser(uid, old.sessionId === user.sessionId);
    this.users.set(uid, user);
  }

  private removeUser(uid: number, wasUnused: boolean): void {
    const epoch = Math.max(this.users.get(uid)!.epoch, this.endedSessions.get(uid) ?? 0);
    // A lease that never ends is never reclaimed, and nothing would sweep these epochs.
    if (!wasUnused && Number.isFinite(this.leaseSeconds)) this.endedSessions.set(uid, epoch);
    this.users.delete(uid);
  }

  private liveProcess(id: string | undefined): Process | undefined {
    const process = this.processes.get(id ?? "");
    return process !== undefined && process.expiresAt > this.now() ? process : undefined;
  }

  private otherAddress({ id }: Caller): Address | undefined {
    const others = [...this.processes.keys()].filter((other) => other !== id);
    return others.map((other) => this.liveProcess(other)).find((other) => other?.takesRooms)?.address;
  }

  private put(name: string, plan: RoomPlan, owner: string | undefined, epoch: number): Entry {
    const old = this.rooms.get(name);
    if (old !== undefined) this.removeRoom(old);
    const entry = {
      ...EMPTY,
      name,
      plan,
      owner,
      epoch,
      needsTombstone: false,
      reserved: 0,
      handoff: undefined,
      handoffEpoch: 0,
    };
    this.rooms.set(name, entry);
    return entry;
  }

  private removeOwner(entry: Entry, ms = UNOWNED_MS): void {
    // A lease that never ends has no heartbeats, and so no sweeps.
    if (!Number.isFinite(this.leaseSeconds)) this.expireRooms();
    entry.owner = undefined;
    this.updateVacancy(entry);
    this.unowned.set(entry, this.now() + ms);
  }

  private removeRoom(entry: Entry): void {
    entry.owner = undefined;
    this.updateVacancy(entry);
    this.unowned.delete(entry);
    this.rooms.delete(entry.name);
  }

  private isVacant({ plan, owner, isLocked, taken, reserved }: Entry): boolean {
    if (plan === undefined || plan.isPrivate || isLocked || taken + reserved >= plan.capacity) return false;
    return this.liveProcess(owner) !== undefined;
  }

  /** Adds the room to `vacant` or removes it, and returns whether it is vacant. */
  private updateVacancy(entry: Entry): boolean {
    const kind = entry.plan?.kind ?? "";
    if (!this.isVacant(entry)) return (this.vacant.get(kind)?.delete(entry), false);
    this.vacant.set(kind, (this.vacant.get(kind) ?? new Set<Entry>()).add(entry));
    return true;
  }

  private cancelReservation(uid: number): void {
    const entry = this.reservations.get(uid)?.entry;
    if (entry === undefined) return;
    this.reservations.delete(uid);
    entry.reserved--;
    this.updateVacancy(entry);
  }

  private expireReservations(): void {
    for (const [uid, { expiresAt }] of this.reservations) {
      if (expiresAt > this.now()) return;
      this.cancelReservation(uid);
    }
  }

  private sweep(): void {
    this.expireReservations();
    for (const process of this.processes.values()) {
      if (this.liveProcess(process.id) !== undefined) continue;
      const { rooms, users } = this.listOwned(process);
      for (const name of rooms) this.removeOwner(this.rooms.get(name)!);
      for (const uid of users) this.removeUser(uid, false);
      this.processes.delete(process.id);
    }
    for (const [uid, epoch] of this.endedSessions)
      if (epoch <= (this.now() - UNOWNED_MS) * EPOCHS_PER_MS) this.endedSessions.delete(uid);
    this.expireRooms();
  }

  private expireRooms(): void {
    for (const [entry, expiresAt] of this.unowned) if (expiresAt <= this.now()) this.removeRoom(entry);
  }
}
