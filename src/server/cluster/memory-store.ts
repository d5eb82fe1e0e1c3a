import {
  type Address,
  type Answer,
  type Caller,
  type Heartbeat,
  type RoomLease,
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
}

const EMPTY: Occupancy = { players: 0, taken: 0, isLocked: false };

/** The store of a process that runs alone, whose lease never ends. Tests also share one among several processes. */
export class MemoryStore implements DirectoryStore, Operations {
  private readonly processes = new Map<string, Process>();
  private readonly rooms = new Map<string, Entry>();
  /** For each kind, the public rooms with a free seat, from the one that has had it for longest. */
  private readonly vacant = new Map<string, Set<Entry>>();
  /** When each room without an owner is to be removed. */
  private readonly unowned = new Map<Entry, number>();
  /** The reserved seats by UID, in order of expiry. */
  private readonly reservations = new Map<number, { entry: Entry; expiresAt: number }>();
  private readonly users = new Map<number, { owner: string; sessionId: string; evicts: string }>();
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
    return { hadExpired, secret: this.secret, evictions: before?.evictions ?? [] };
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
    { name, plan, mayOwn }: Request<"claimRoom">,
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
      const address = this.otherAddress(caller);
      return address === undefined ? { status: "full" } : { status: "elsewhere", address };
    }
    const epoch = (this.epoch = Math.max(this.epoch + 1, Math.floor(this.now()) * EPOCHS_PER_MS));
    const entry = this.put(name, chosen, caller.id, epoch);
    entry.needsTombstone = old === undefined ? mayHaveHadOwner : old.epoch > 0;
    entry.handoff = old?.handoff;
    entry.recoveryHandoff = old?.recoveryHandoff;
    const handoff = entry.handoff ?? entry.recoveryHandoff;
    // The room offers no seats until its owner has read the handoff and reported which seats are kept.
    entry.isLocked = handoff !== undefined;
    this.updateVacancy(entry);
    return { status: "granted", roomLease: { ...chosen, name, epoch, handoff } };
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
    this.reservations.set(uid, { entry, expiresAt: this.now() + this.leaseSeconds * 1000 });
    this.updateVacancy(entry);
    return placement;
  }

  createRoom(_: Caller, { name, plan, taken, handoff, seconds }: Request<"createRoom">): true {
    this.removeOwner(Object.assign(this.put(name, plan, undefined, 0), { taken, handoff }), seconds * 1000);
    return true;
  }

  updateRoom(
    { id }: Caller,
    { name, uid, players, taken, isLocked, recoveryHandoff }: Request<"updateRoom">,
  ): true {
    const entry = this.rooms.get(name);
    if (entry?.owner === id)
      Object.assign(entry, { players, taken, isLocked, recoveryHandoff, handoff: undefined });
    if (uid !== undefined) this.cancelReservation(uid);
    if (entry !== undefined) this.updateVacancy(entry);
    return true;
  }

  releaseRoom({ id }: Caller, { name, handoff }: Request<"releaseRoom">): true {
    const entry = this.rooms.get(name);
    if (entry?.owner !== id) return true;
    entry.handoff = handoff ?? entry.handoff;
    this.removeOwner(entry);
    if (entry.handoff !== undefined) return true;
    entry.plan = entry.recoveryHandoff = undefined;
    if (!entry.needsTombstone) this.removeRoom(entry);
    return true;
  }

  reclaimRoom(caller: Caller, request: RoomLease & Occupancy): boolean {
    const { name, epoch, kind, capacity, isPrivate, options } = request;
    const old = this.rooms.get(name);
    if (old !== undefined && old.epoch > epoch) return false;
    this.epoch = Math.max(this.epoch, epoch);
    const isDisplacing = old !== undefined && old.epoch < epoch;
    const earlierOwner = isDisplacing && old.owner !== caller.id ? this.liveProcess(old.owner) : undefined;
    if (earlierOwner !== undefined) earlierOwner.expiresAt = 0;
    this.put(name, { kind, capacity, isPrivate, options }, caller.id, epoch).needsTombstone =
      isDisplacing || (old?.needsTombstone ?? true);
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

  claimUser(
    { id }: Caller,
    { uid, sessionId, evicts }: Request<"claimUser">,
  ): "granted" | "evicting" | "taken" {
    const user = this.users.get(uid);
    const holder = this.liveProcess(user?.owner);
    if (user === undefined || holder === undefined || holder.id === id) {
      this.users.set(uid, { owner: id, sessionId, evicts });
      return "granted";
    }
    if (!mayEvict(evicts, user)) return "taken";
    if (!holder.evictions.some((eviction) => eviction.sessionId === user.sessionId))
      holder.evictions.push({ uid, sessionId: user.sessionId });
    return "evicting";
  }

  releaseUser({ id }: Caller, { uid }: Request<"releaseUser">): true {
    if (this.users.get(uid)?.owner === id) this.users.delete(uid);
    return true;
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
    };
    this.rooms.set(name, entry);
    return entry;
  }

  private removeOwner(entry: Entry, ms = UNOWNED_MS): void {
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
      for (const uid of users) this.users.delete(uid);
      this.processes.delete(process.id);
    }
    this.expireRooms();
  }

  private expireRooms(): void {
    for (const [entry, expiresAt] of this.unowned) if (expiresAt <= this.now()) this.removeRoom(entry);
  }
}
