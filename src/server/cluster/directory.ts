import type { Log } from "../../core/log.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type {
  Address,
  Answer,
  Asker,
  Beat,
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
  visits(): { uid: number; visit: string }[];
  /** Another process has had the room since this one did. */
  onRoomLost(name: string): void;
  /** The account has signed in elsewhere. */
  onEvicted(uid: number, visit: string): void;
  /** The lease has been renewed. */
  onBeat(): void;
}

export interface DirectoryOptions {
  store: DirectoryStore;
  /** Nothing for a process that runs alone. */
  address: Address | undefined;
  scheduler: Scheduler;
  log: Log;
  /** Unguessable text of about this many bits. */
  randomText: (bits: number) => string;
}

const BEATS_PER_LEASE = 5;
const SECONDS_BETWEEN_TRIES = 0.2;

/** One process's view of which process has each room and each account: keeps its lease, and mends what an outage has undone. */
export class Directory {
  readonly id: string;
  readonly address: Address | undefined;
  /** The same in every process. */
  secret: string;
  private state: "cut off" | "reclaiming" | "in touch" | "resigned" = "cut off";
  private cutOffAt: number;
  private asker: Asker;
  private localProcess: LocalProcess | undefined;
  private timer: Timer | undefined;
  private isBeating = false;
  private hasWarned = false;

  constructor(private readonly options: DirectoryOptions) {
    this.id = options.randomText(48);
    this.secret = options.randomText(128);
    this.address = options.address;
    this.asker = { id: this.id, term: 0 };
    this.cutOffAt = options.scheduler.now();
  }

  /** Whether other processes use the same store. */
  get isShared(): boolean {
    return this.address !== undefined;
  }

  get isInTouch(): boolean {
    return this.state === "in touch";
  }

  secondsCutOff(): number {
    return this.isInTouch ? 0 : (this.options.scheduler.now() - this.cutOffAt) / 1000;
  }

  start(localProcess: LocalProcess): void {
    this.localProcess = localProcess;
    this.beat();
  }

  /** For a request that gains something. `done` gets nothing while the process is out of touch. */
  ask<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
  ): void {
    if (this.isInTouch) this.tell(name, request, done);
    else done(undefined);
  }

  /** For news that may be lost, since all is put right after an outage. */
  tell<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
    done?: (answer: Answer<Name>) => void,
  ): void {
    const { asker } = this;
    if (this.state === "cut off" || this.state === "resigned") return done?.(undefined);
    this.options.store.ask(name, asker, request, (answer) => {
      if (answer === undefined && asker === this.asker) this.cutOff();
      done?.(answer);
    });
  }

  /** As `ask`, and tries again for one lease period. */
  insist<Name extends keyof Operations>(
    name: Name,
    request: Request<Name>,
    done: (answer: Answer<Name>) => void,
    until = this.options.scheduler.now() + this.options.store.leaseSeconds * 1000,
  ): void {
    const { scheduler } = this.options;
    this.ask(name, request, (answer) => {
      if (answer !== undefined || scheduler.now() > until || this.state === "resigned") return done(answer);
      scheduler.after(SECONDS_BETWEEN_TRIES, () => this.insist(name, request, done, until));
    });
  }

  /** Renews the lease now, and so tells the others whether this process takes rooms. */
  beat(): void {
    const { store, scheduler } = this.options;
    if (this.isBeating || this.state === "resigned") return;
    scheduler.cancel(this.timer);
    this.isBeating = true;
    if (this.state === "cut off") this.asker = { id: this.id, term: this.asker.term + 1 };
    const wasCutOff = this.state === "cut off";
    const request = {
      address: this.address ?? { url: "" },
      takesRooms: this.localProcess!.takesRooms(),
      secret: this.secret,
    };
    store.ask("beat", this.asker, request, (beat) => {
      this.isBeating = false;
      if (this.state === "resigned") return;
      if (beat === undefined) this.cutOff();
      else this.readBeat(beat, wasCutOff);
      this.beatLater();
    });
  }

  /** Gives up the lease, so that nobody waits for it to run out. */
  resign(done: () => void): void {
    this.tell("resign", {}, () => done());
    this.state = "resigned";
    this.options.scheduler.cancel(this.timer);
  }

  private beatLater(): void {
    const { store, scheduler } = this.options;
    const period = store.leaseSeconds / BEATS_PER_LEASE;
    const seconds = this.state === "cut off" ? Math.min(SECONDS_BETWEEN_TRIES, period) : period;
    scheduler.cancel(this.timer);
    if (Number.isFinite(seconds)) this.timer = scheduler.after(seconds, () => this.beat());
  }

  private readBeat({ secret, evictions, hadLapsed }: Beat, wasCutOff: boolean): void {
    this.secret = secret;
    for (const { uid, visit } of evictions) this.localProcess!.onEvicted(uid, visit);
    // A request that failed while this beat was on its way needs a new term.
    if (this.state === "cut off" && !wasCutOff) return;
    if (wasCutOff || hadLapsed) this.reclaim();
    else if (this.isInTouch) this.localProcess!.onBeat();
  }

  private cutOff(): void {
    if (this.state === "cut off" || this.state === "resigned") return;
    this.loseTouch("cut off");
    this.beatLater();
  }

  private loseTouch(state: "cut off" | "reclaiming"): void {
    if (this.isInTouch) {
      this.cutOffAt = this.options.scheduler.now();
      this.hasWarned = true;
      this.options.log("warn", "Out of touch with the directory: rooms play on, and nobody new is admitted");
    }
    this.state = state;
  }

  /** Makes the store agree with what this process has. */
  private reclaim(): void {
    const { asker } = this;
    const localProcess = this.localProcess!;
    this.loseTouch("reclaiming");
    for (const room of localProcess.rooms()) {
      this.tell("reclaimRoom", room, (isKept) => isKept === false && localProcess.onRoomLost(room.name));
    }
    for (const { uid, visit } of localProcess.visits()) {
      this.tell(
        "claimUser",
        { uid, visit, evicts: "" },
        (answer) => answer === "taken" && localProcess.onEvicted(uid, visit),
      );
    }
    this.tell("holdings", {}, (held) => {
      if (held === undefined || asker !== this.asker || this.state !== "reclaiming") return;
      const rooms = new Set(localProcess.rooms().map(({ name }) => name));
      const users = new Set(localProcess.visits().map(({ uid }) => uid));
      for (const name of held.rooms) if (!rooms.has(name)) this.tell("releaseRoom", { name });
      for (const uid of held.users) if (!users.has(uid)) this.tell("releaseUser", { uid });
      if (this.state !== "reclaiming") return;
      this.state = "in touch";
      if (this.hasWarned) this.options.log("info", "In touch with the directory again");
      localProcess.onBeat();
    });
  }
}
