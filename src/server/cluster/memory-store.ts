import {
  type Address,
  type Answer,
  type Asker,
  type Beat,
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

interface Process extends Request<"beat">, Asker {
  expiresAt: number;
  evictions: Beat["evictions"];
}

interface Entry extends Occupancy {
  readonly name: string;
  /** Nothing once the room has ended. */
  plan: RoomPlan | undefined;
  owner: string | undefined;
  epoch: number;
  /** A former owner may be alive, and try to reclaim it. */
  isContested: boolean;
  held: number;
  handoff: string | undefined;
}

const EMPTY: Occupancy = { players: 0, taken: 0, isLocked: false };

/** The store of a process that runs alone, whose lease never ends; or of several in one test. */
export class MemoryStore implements DirectoryStore, Operations {
  private readonly processes = new Map<string, Process>();
  private readonly rooms = new Map<string, Entry>();
  /** By kind, those with a seat for a stranger, in order of waiting. */
  private readonly vacant = new Map<string, Set<Entry>>();
  private readonly unowned = new Map<Entry, number>();
  /** In order of expiry. */
  private readonly holds = new Map<number, { entry: Entry; expiresAt: number }>();
  private readonly users = new Map<number, { owner: string; visit: string; evicts: string }>();
  private secret: string | undefined;
  private waitsUntil = 0;
  private epoch = 0;

  /** `now` gives Unix milliseconds. */
  constructor(
    private readonly now: () => number,
    readonly leaseSeconds = Infinity,
  ) {}

  ask<Name extends keyof Operations>(
    name: Name,
    asker: Asker,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void {
    const operation = this[name] as (asker: Asker, request: Request<Name>) => Answer<Name>;
    const mayAsk = name === "beat" || this.living(asker.id)?.term === asker.term;
    done(mayAsk ? operation.call(this, asker, request) : undefined);
  }

  beat({ id, term }: Asker, request: Request<"beat">): Beat | undefined {
    const before = this.processes.get(id);
    if (before !== undefined && before.term > term) return undefined;
    const hadLapsed = this.living(id) === undefined;
    const expiresAt = this.now() + this.leaseSeconds * 1000;
    if (this.secret === undefined && Number.isFinite(expiresAt)) this.waitsUntil = expiresAt;
    this.secret ??= request.secret;
    this.processes.set(id, { ...request, id, term, expiresAt, evictions: [] });
    if (this.now() >= this.waitsUntil) this.sweep();
    return { hadLapsed, secret: this.secret, evictions: before?.evictions ?? [] };
  }

  resign({ id }: Asker): true {
    this.processes.get(id)!.expiresAt = 0;
    return true;
  }

  isAlive(_: Asker, { id }: Request<"isAlive">): boolean {
    return this.now() < this.waitsUntil || this.living(id) !== undefined;
  }

  holdings({ id }: Asker): { rooms: string[]; users: number[] } {
    return {
      rooms: [...this.rooms].flatMap(([name, { owner }]) => (owner === id ? [name] : [])),
      users: [...this.users].flatMap(([uid, { owner }]) => (owner === id ? [uid] : [])),
    };
  }

  claimRoom(asker: Asker, request: Request<"claimRoom">): Placement {
    // After a loss of data, any name may have an owner that is still cut off.
    return this.place(asker, request, this.waitsUntil > 0 && this.now() < this.waitsUntil + UNOWNED_MS);
  }

  private place(
    asker: Asker,
    { name, plan, mayOwn }: Request<"claimRoom">,
    mayBeContested: boolean,
  ): Placement {
    const old = this.rooms.get(name);
    const owner = this.living(old?.owner);
    if (owner?.id === asker.id) return { status: "yours", name };
    if (owner !== undefined) return { status: "elsewhere", address: owner.address };
    if (this.now() < this.waitsUntil) return { status: "wait" };
    const chosen = old?.plan ?? plan;
    if (chosen === undefined) return { status: "none" };
    if (!mayOwn) {
      const address = this.spareFor(asker);
      return address === undefined ? { status: "full" } : { status: "elsewhere", address };
    }
    const epoch = (this.epoch = Math.max(this.epoch + 1, Math.floor(this.now()) * EPOCHS_PER_MS));
    const entry = this.put(name, chosen, asker.id, epoch);
    entry.isContested = old === undefined ? mayBeContested : old.epoch > 0;
    entry.handoff = old?.handoff;
    entry.will = old?.will;
    const handoff = entry.handoff ?? entry.will;
    // The seats that a handoff keeps are not known until the owner has read it.
    entry.isLocked = handoff !== undefined;
    this.index(entry);
    return { status: "granted", roomLease: { ...chosen, name, epoch, handoff } };
  }

  matchRoom(asker: Asker, request: Request<"matchRoom">): Placement {
    const { uid, kind } = request;
    this.expireHolds();
    const held = this.holds.get(uid)?.entry;
    this.dropHold(uid);
    let entry = held?.plan?.kind === kind && this.isVacant(held) ? held : undefined;
    for (const other of entry === undefined ? (this.vacant.get(kind) ?? []) : []) {
      if (this.index(other)) entry = other;
      if (entry !== undefined) break;
    }
    const name = entry?.name ?? request.name;
    const placement = this.place(asker, { ...request, name }, false);
    entry = this.rooms.get(name);
    if (entry === undefined) return placement;
    entry.held++;
    this.holds.set(uid, { entry, expiresAt: this.now() + this.leaseSeconds * 1000 });
    this.index(entry);
    return placement;
  }

  createRoom(_: Asker, { name, plan, taken, handoff, seconds }: Request<"createRoom">): true {
    this.disown(Object.assign(this.put(name, plan, undefined, 0), { taken, handoff }), seconds * 1000);
    return true;
  }

  updateRoom({ id }: Asker, { name, uid, players, taken, isLocked, will }: Request<"updateRoom">): true {
    const entry = this.rooms.get(name);
    if (entry?.owner === id) Object.assign(entry, { players, taken, isLocked, will, handoff: undefined });
    if (uid !== undefined) this.dropHold(uid);
    if (entry !== undefined) this.index(entry);
    return true;
  }

  releaseRoom({ id }: Asker, { name, handoff }: Request<"releaseRoom">): true {
    const entry = this.rooms.get(name);
    if (entry?.owner !== id) return true;
    entry.handoff = handoff ?? entry.handoff;
    this.disown(entry);
    if (entry.handoff !== undefined) return true;
    entry.plan = entry.will = undefined;
    if (!entry.isContested) this.forget(entry);
    return true;
  }

  reclaimRoom(asker: Asker, request: RoomLease & Occupancy): boolean {
    const { name, epoch, kind, capacity, isPrivate, options } = request;
    const old = this.rooms.get(name);
    if (old !== undefined && old.epoch > epoch) return false;
    this.epoch = Math.max(this.epoch, epoch);
    const isDisplacing = old !== undefined && old.epoch < epoch;
    const rival = isDisplacing && old.owner !== asker.id ? this.living(old.owner) : undefined;
    if (rival !== undefined) rival.expiresAt = 0;
    this.put(name, { kind, capacity, isPrivate, options }, asker.id, epoch).isContested =
      isDisplacing || (old?.isContested ?? true);
    return this.updateRoom(asker, request);
  }

  listRooms(_: Asker, { kind, most }: Request<"listRooms">): Listing[] {
    this.expireRooms();
    const listed = [...this.rooms.values()]
      .filter(({ plan }) => plan?.kind === kind && !plan.isPrivate)
      .filter(({ owner, epoch }) => epoch === 0 || this.living(owner) !== undefined);
    const vacant = [...(this.vacant.get(kind) ?? [])].filter((entry) => this.isVacant(entry));
    return [...new Set([...vacant, ...listed])]
      .slice(0, most)
      .map(({ name, plan, players, taken, isLocked }) => ({ ...plan!, name, players, taken, isLocked }));
  }

  claimUser({ id }: Asker, { uid, visit, evicts }: Request<"claimUser">): "granted" | "evicting" | "taken" {
    const user = this.users.get(uid);
    const holder = this.living(user?.owner);
    if (user === undefined || holder === undefined || holder.id === id) {
      this.users.set(uid, { owner: id, visit, evicts });
      return "granted";
    }
    if (!mayEvict(evicts, user)) return "taken";
    if (!holder.evictions.some((asked) => asked.visit === user.visit))
      holder.evictions.push({ uid, visit: user.visit });
    return "evicting";
  }

  releaseUser({ id }: Asker, { uid }: Request<"releaseUser">): true {
    if (this.users.get(uid)?.owner === id) this.users.delete(uid);
    return true;
  }

  private living(id: string | undefined): Process | undefined {
    const process = this.processes.get(id ?? "");
    return process !== undefined && process.expiresAt > this.now() ? process : undefined;
  }

  private spareFor({ id }: Asker): Address | undefined {
    const others = [...this.processes.keys()].filter((other) => other !== id);
    return others.map((other) => this.living(other)).find((other) => other?.takesRooms)?.address;
  }

  private put(name: string, plan: RoomPlan, owner: string | undefined, epoch: number): Entry {
    const old = this.rooms.get(name);
    if (old !== undefined) this.forget(old);
    const entry = { ...EMPTY, name, plan, owner, epoch, isContested: false, held: 0, handoff: undefined };
    this.rooms.set(name, entry);
    return entry;
  }

  private disown(entry: Entry, ms = UNOWNED_MS): void {
    entry.owner = undefined;
    this.index(entry);
    this.unowned.set(entry, this.now() + ms);
  }

  private forget(entry: Entry): void {
    entry.owner = undefined;
    this.index(entry);
    this.unowned.delete(entry);
    this.rooms.delete(entry.name);
  }

  private isVacant({ plan, owner, isLocked, taken, held }: Entry): boolean {
    if (plan === undefined || plan.isPrivate || isLocked || taken + held >= plan.capacity) return false;
    return this.living(owner) !== undefined;
  }

  /** Returns whether it is vacant. */
  private index(entry: Entry): boolean {
    const kind = entry.plan?.kind ?? "";
    if (!this.isVacant(entry)) return (this.vacant.get(kind)?.delete(entry), false);
    this.vacant.set(kind, (this.vacant.get(kind) ?? new Set<Entry>()).add(entry));
    return true;
  }

  private dropHold(uid: number): void {
    const entry = this.holds.get(uid)?.entry;
    if (entry === undefined) return;
    this.holds.delete(uid);
    entry.held--;
    this.index(entry);
  }

  private expireHolds(): void {
    for (const [uid, { expiresAt }] of this.holds) {
      if (expiresAt > this.now()) return;
      this.dropHold(uid);
    }
  }

  private sweep(): void {
    this.expireHolds();
    for (const process of this.processes.values()) {
      if (this.living(process.id) !== undefined) continue;
      const { rooms, users } = this.holdings(process);
      for (const name of rooms) this.disown(this.rooms.get(name)!);
      for (const uid of users) this.users.delete(uid);
      this.processes.delete(process.id);
    }
    this.expireRooms();
  }

  private expireRooms(): void {
    for (const [entry, expiresAt] of this.unowned) if (expiresAt <= this.now()) this.forget(entry);
  }
}
