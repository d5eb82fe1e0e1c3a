import type { Log } from "../../core/log.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type {
  Address,
  Answer,
  Caller,
  ClaimedSession,
  Heartbeat,
  RoomLease,
  Occupancy,
  Operations,
  Request,
  DirectoryStore,
} from "./store.js";

/** What the directory needs to know of its own process. */
export interface LocalProcess {
  takesRooms(): boolean;
  rooms(): (RoomLease & Occupancy)[];
  sessions(): ClaimedSession[];
  /** The store may have lost its data. What the process sends from here runs before it gives up anything. */
  onReclaiming(): void;
  /** Gives up what has had a later owner that the store may have forgotten. If it cannot tell yet, it never calls `done`. */
  dropSuperseded(done: () => void): void;
  /** The room has had a later owner. */
  onRoomLost(name: string): void;
  /** The session's UID has had a later session, which did not wait for this one to be saved. */
  onSessionLost(uid: number, sessionId: string): void;
  /** The session's account has signed in at another process. */
  onEvicted(uid: number, sessionId: string): void;
  /** The lease has been renewed. */
  onHeartbeat(): void;
}

export interface DirectoryOptions {
  store: DirectoryStore;
  /** Undefined for a process that runs alone. */
  address: Address | undefined;
  scheduler: Scheduler;
  log: Log;
  /** Returns unguessable text of about this many bits. */
  randomText: (bits: number) => string;
}

const HEARTBEATS_PER_LEASE = 5;
const RETRY_SECONDS = 0.2;

/** A process's client of the store. It renews the process's lease, and reclaims the process's rooms and UIDs after an outage. */
export class Directory {
  readonly id: string;
  readonly address: Address | undefined;
  /** Signs guests' passes. It is the same in every process. */
  secret: string;
  private state: "disconnected" | "reclaiming" | "connected" | "closed" = "disconnected";
  private disconnectedAt: number;
  private caller: Caller;
  private localProcess: LocalProcess | undefined;
  private timer: Timer | undefined;
  private isHeartbeatPending = false;
  private hasWarned = false;
  private isStoreFull = false;
  private highestEpoch = 0;
  /** By this process's clock. It counts from when a heartbeat was sent, so it is never later than the store's. */
  private leaseEndsAt = -Infinity;

  constructor(private readonly options: DirectoryOptions) {
    this.id = options.address?.worker ?? options.randomText(48);
    this.secret = options.randomText(128);
    this.address = options.address;
    this.caller = { id: this.id, term: 0 };
    this.disconnectedAt = options.scheduler.now();
  }

  /** Whether other processes use the same store. */
  get isShared(): boolean {
    return this.address !== undefined;
  }

  /** Whether some of those may be other servers than this one, which go on when it stops. Its own workers do not. */
  get hasOtherServers(): boolean {
    return this.address !== undefined && this.address.url !== "";
  }

  get isConnected(): boolean {
    return this.state === "connected";
  }

  get isClosed(): boolean {
    return this.state === "closed";
  }

  /** While this is true, no other process can have been given any of this one's rooms or UIDs. */
  hasLease(): boolean {
    return this.options.scheduler.now() < this.leaseEndsAt;
  }

  secondsDisconnected(): number {
    return this.isConnected ? 0 : (this.options.scheduler.now() - this.disconnectedAt) / 1000;
  }

  start(localProcess: LocalProcess): void {
    this.localProcess = localProcess;
    this.heartbeat();
  }

  /** For an operation whose answer matters. `done` gets undefined unless the process is connected and has reclaimed what it owns. */
  request<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void {
    if (this.isConnected) this.notify(name, request, done);
    else done(undefined);
  }

  /** For an update that may be lost, because `reclaim` makes up for it after an outage. */
  notify<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
    done?: (answer: Answer<Name>) => void,
  ): void {
    const { caller } = this;
    if (this.state === "disconnected" || this.state === "closed") return done?.(undefined);
    this.options.store.execute(name, caller, request, (answer) => {
      if (answer === undefined && caller === this.caller) this.disconnect();
      done?.(answer);
    });
  }

  /** Like `request`, but tries again for one lease period. */
  requestWithRetries<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
    until = this.options.scheduler.now() + this.options.store.leaseSeconds * 1000,
  ): void {
    const { scheduler } = this.options;
    this.request(name, request, (answer) => {
      if (answer !== undefined || scheduler.now() > until || this.state === "closed") return done(answer);
      scheduler.after(RETRY_SECONDS, () => this.requestWithRetries(name, request, done, until));
    });
  }

  /** Renews the lease now, and so tells the others whether this process takes rooms. */
  heartbeat(): void {
    const { store, scheduler } = this.options;
    if (this.isHeartbeatPending || this.state === "closed") return;
    scheduler.cancel(this.timer);
    this.isHeartbeatPending = true;
    if (this.state === "disconnected") this.caller = { id: this.id, term: this.caller.term + 1 };
    const wasDisconnected = this.state === "disconnected";
    const request = {
      address: this.address ?? { url: "" },
      takesRooms: this.localProcess!.takesRooms(),
      secret: this.secret,
      epoch: this.highestEpoch,
    };
    const leaseEndsAt = scheduler.now() + store.leaseSeconds * 1000;
    store.execute("heartbeat", this.caller, request, (heartbeat) => {
      this.isHeartbeatPending = false;
      if (this.state === "closed") return;
      if (heartbeat === undefined) this.disconnect();
      else this.readHeartbeat(heartbeat, wasDisconnected, leaseEndsAt);
      this.scheduleHeartbeat();
    });
  }

  /** Gives up the lease, so that other processes need not wait for it to expire. */
  releaseLease(done: () => void): void {
    this.notify("releaseLease", {}, () => done());
    this.state = "closed";
    this.options.scheduler.cancel(this.timer);
  }

  private scheduleHeartbeat(): void {
    const { store, scheduler } = this.options;
    const period = store.leaseSeconds / HEARTBEATS_PER_LEASE;
    const seconds = this.state === "disconnected" ? Math.min(RETRY_SECONDS, period) : period;
    scheduler.cancel(this.timer);
    if (Number.isFinite(seconds)) this.timer = scheduler.after(seconds, () => this.heartbeat());
  }

  private readHeartbeat(heartbeat: Heartbeat, wasDisconnected: boolean, leaseEndsAt: number): void {
    const { evictions, hadExpired, isFull } = heartbeat;
    this.secret = heartbeat.secret;
    this.highestEpoch = heartbeat.epoch;
    if (isFull && !this.isStoreFull)
      this.options.log("warn", "Redis has reached its maxmemory, so scripts cannot create rooms. Raise it.");
    this.isStoreFull = isFull;
    for (const { uid, sessionId } of evictions) this.localProcess!.onEvicted(uid, sessionId);
    // A request has failed while this heartbeat was on its way, so the next heartbeat must begin a new term.
    if (this.state === "disconnected" && !wasDisconnected) return;
    if (wasDisconnected || hadExpired || !this.hasLease()) return this.reclaim(leaseEndsAt);
    this.leaseEndsAt = leaseEndsAt;
    this.localProcess!.onHeartbeat();
  }

  private disconnect(): void {
    if (this.state === "disconnected" || this.state === "closed") return;
    this.suspend("disconnected");
    this.scheduleHeartbeat();
  }

  private suspend(state: "disconnected" | "reclaiming"): void {
    if (this.isConnected) {
      this.disconnectedAt = this.options.scheduler.now();
      this.hasWarned = true;
      const cause =
        state === "disconnected" ? "The directory is unreachable" : "This process's lease has expired";
      this.options.log("warn", `${cause}: rooms play on, and nobody new is admitted`);
    }
    this.state = state;
  }

  /** Makes the store agree with what this process has. */
  private reclaim(leaseEndsAt: number): void {
    const { caller } = this;
    const localProcess = this.localProcess!;
    this.suspend("reclaiming");
    this.leaseEndsAt = -Infinity;
    localProcess.onReclaiming();
    for (const room of localProcess.rooms()) {
      this.notify("reclaimRoom", room, (isKept) => isKept === false && localProcess.onRoomLost(room.name));
    }
    for (const session of localProcess.sessions()) {
      const { uid, sessionId } = session;
      this.notify(
        "reclaimUser",
        session,
        (isKept) => isKept === false && localProcess.onSessionLost(uid, sessionId),
      );
    }
    localProcess.dropSuperseded(() => this.finishReclaim(caller, leaseEndsAt));
  }

  private finishReclaim(caller: Caller, leaseEndsAt: number): void {
    const localProcess = this.localProcess!;
    this.notify("listOwned", {}, (owned) => {
      if (owned === undefined || caller !== this.caller || this.state !== "reclaiming") return;
      const rooms = new Set(localProcess.rooms().map(({ name }) => name));
      const users = new Set(localProcess.sessions().map(({ uid }) => uid));
      for (const name of owned.rooms) if (!rooms.has(name)) this.notify("releaseRoom", { name });
      for (const uid of owned.users) if (!users.has(uid)) this.notify("releaseUser", { uid });
      if (this.state !== "reclaiming") return;
      this.state = "connected";
      this.leaseEndsAt = leaseEndsAt;
      if (this.hasWarned) this.options.log("info", "This process has its lease again");
      localProcess.onHeartbeat();
    });
  }
}
