import type { Authenticate } from "../api/host/sign-in.js";
import { byteTools } from "../core/js/bytes.js";
import type { AnswerOffer } from "../core/link/channel.js";
import { LinkContext } from "../core/link/context.js";
import type { Socket, SocketListener } from "../core/link/socket.js";
import type { Log, LogFields, LogLevel } from "../core/log.js";
import type { ClientSettings } from "../core/settings.js";
import { FairQueue, Share } from "../core/time/fair-queue.js";
import type { Scheduler, Timer } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import { PlayerAccess } from "../services/admin/access.js";
import { type HttpAccess, REAL_ACCESS } from "../services/http/access.js";
import { Matchmaker } from "../services/matchmaker/matchmaker.js";
import { Store } from "../services/store/store.js";
import { Bus, type Subject } from "./cluster/bus.js";
import { ActivityLog } from "./activity-log.js";
import { Directory } from "./cluster/directory.js";
import { MemoryStore } from "./cluster/memory-store.js";
import type { Cluster } from "./cluster/options.js";
import type { Owned } from "./cluster/stored-epochs.js";
import { PendingHandoffs } from "./cluster/pending-handoffs.js";
import type { RoomLease } from "./cluster/store.js";
import { DebuggerStops } from "./debugger-stops.js";
import type { ServerContext } from "./context.js";
import { Counters } from "./counters.js";
import { ErrorGroups } from "./error-groups.js";
import { AddressCounts } from "./gateway/addresses.js";
import { Gateway } from "./gateway/gateway.js";
import type { JoinServer } from "./gateway/join.js";
import type { Session } from "./gateway/session.js";
import type { Siblings, Transfer } from "./gateway/siblings.js";
import { explainUnknownKind, findKind, isAlwaysOpen, isService, MAIN, planOf, servicesOf } from "./kinds.js";
import { PlayerRouter } from "./player-router.js";
import { randomTexts } from "./random-text.js";
import { ClientErrors } from "./client-errors.js";
import { ClientReloads } from "./reload/client-reloads.js";
import { reloadRemaining, reloadFirstBatch } from "./reload/reload-rooms.js";
import { RestartBackoff } from "./restart-backoff.js";
import { RoomRouter } from "./room-router.js";
import { announceClosing } from "./room-watcher.js";
import type { CreateRuntime } from "./room/context.js";
import { MOVING, type StopEvent } from "./room/events.js";
import { type Observe, Room, type RoomEnd, type RoomOptions } from "./room/room.js";

export interface RoomsOptions {
  game: Game;
  scheduler: Scheduler;
  log: Log;
  createRuntime: CreateRuntime;
  observers?: Observe[];
  /** Gives a room that is to be recorded its recorder. */
  record?: (options: RoomOptions) => RoomOptions;
  authenticate?: Authenticate;
  /** Makes the channels for unreliable pushes. */
  answerOffer?: AnswerOffer<Uint8Array>;
  /** An unguessable integer from 0 to 2^31-1. */
  random: () => number;
  isDev: boolean;
  /** Off in a test, whose clients log their errors themselves. */
  logsClientErrors?: boolean;
  /** Whether joins, leaves, refusals, rooms that open and close, and the stop go to the log. */
  logActivity?: boolean;
  cluster?: Cluster;
  siblings?: Siblings;
  /** By default an empty one in memory, as for a test. */
  store?: Store;
  /** By default the real network and environment. */
  httpAccess?: HttpAccess;
}

/** A proxy takes a moment to notice that a process is no longer ready. */
const LAST_REDIRECTS_SECONDS = 1;
/** A process that must stop saves without a lease once the directory has been unreachable for this long: later, nobody could. */
const LEASE_WAIT_SECONDS = 2;
const LEASE_CHECK_SECONDS = 0.25;
/** A stopping process keeps its services this long after its last other room, so that they hear what that room has sent. */
const LAST_MESSAGES_SECONDS = 0.05;

const LOST: StopEvent = {
  type: "stop",
  reason: "the room has started in another process",
  manner: "lost",
  isUrgent: false,
};

const CLAIM: Subject<string> = "rooms.claim";

/** All of a server but its sockets: opens, reloads and closes its rooms. */
export class Rooms implements JoinServer {
  game: Game;
  readonly scheduler: Scheduler;
  readonly fairQueue: FairQueue;
  readonly log: Log;
  readonly isDev: boolean;
  readonly random: () => number;
  readonly randomText: (bits: number) => string;
  readonly settings: ClientSettings;
  readonly directory: Directory;
  readonly bus: Bus;
  readonly stops: DebuggerStops;
  readonly router: RoomRouter;
  readonly playerRouter: PlayerRouter;
  readonly siblings: Siblings | undefined;
  readonly store: Store;
  readonly access: PlayerAccess;
  readonly httpAccess: HttpAccess;
  readonly clientReloads: ClientReloads;
  readonly clientErrors: ClientErrors;
  readonly roomErrors = new ErrorGroups();
  readonly activity: ActivityLog | undefined;
  readonly startShare: Share;
  readonly counters = new Counters();
  readonly roomsByAddress = new AddressCounts();
  /** Once the process has closed: how many rooms did not finish saving, or give the directory what `OnStop` returned. */
  unsavedRooms = 0;
  private readonly handoffs: PendingHandoffs;
  private savesWithoutLease = false;
  private leaseCheck: Timer | undefined;
  private readonly rooms = new Map<string, Room>();
  private readonly gateway: Gateway;
  private readonly restartBackoff: RestartBackoff;
  private readonly instances = new Map<unknown, unknown>();
  /** Why `main` last failed to start here. A fault of its top level is this process's own, and a failed load may not be. */
  private mainFailure: "top level" | "load" | undefined;
  /** The timers after which `main` and the services start again. */
  private readonly restarts = new Map<string, Timer>();
  private stopping: { reason: string; stop: StopEvent; onAllClosed: () => void } | undefined;
  /** Set while `main` and the services start for the first time. */
  private boot: { error?: Error } | undefined;
  private onStarted: (() => void) | undefined;

  /** A process that runs alone throws if the top level of `main` or of a service fails. */
  constructor(private readonly options: RoomsOptions) {
    const { game, scheduler, log, random, isDev, cluster } = options;
    const context = new LinkContext(scheduler, byteTools);
    // A test may change the date, which must not make leases expire.
    const { origin } = scheduler;
    const store = cluster?.store ?? new MemoryStore(() => origin + scheduler.now());
    this.game = game;
    this.scheduler = scheduler;
    this.fairQueue = new FairQueue(scheduler);
    this.startShare = new Share(this.fairQueue);
    this.log = log;
    this.isDev = isDev;
    this.siblings = options.siblings;
    this.random = random;
    this.randomText = randomTexts(random);
    this.settings = clientSettings(game.settings);
    this.directory = new Directory({
      store,
      address: cluster?.address,
      scheduler,
      log,
      randomText: this.randomText,
    });
    const stops = (this.stops = new DebuggerStops(scheduler));
    this.bus = new Bus({ directory: this.directory, scheduler, stops, log, transport: cluster?.transport });
    this.router = new RoomRouter(this);
    this.store = options.store ?? Store.inMemory(scheduler, game.settings, log);
    this.access = new PlayerAccess(this.store, this.bus, (uid) => this.sessionOf(uid));
    this.shared(Matchmaker);
    this.httpAccess = options.httpAccess ?? REAL_ACCESS;
    this.bus.handle(CLAIM, (name, _, reply) => this.claim(name, reply));
    this.restartBackoff = new RestartBackoff(scheduler, log);
    this.handoffs = new PendingHandoffs(this.directory, scheduler, this.logIn.bind(this), cluster);
    this.clientReloads = new ClientReloads(game, context.writer, isDev, log);
    const now = (): number => this.store.now();
    this.clientErrors = new ClientErrors(isDev, now, options.logsClientErrors === true ? log : undefined);
    this.activity = options.logActivity === true ? new ActivityLog(log, now) : undefined;
    this.gateway = new Gateway({ ...options, server: this, context });
    this.playerRouter = new PlayerRouter(this, this.gateway.userClaims);

    this.directory.start({
      takesRooms: () => this.whyNoRoomOpens() === undefined,
      rooms: () => this.all().map((room) => ({ ...room.lease, ...room.occupancy() })),
      sessions: () => this.gateway.userClaims.sessions(),
      onRoomLost: (name) => this.find(name)?.receive(LOST),
      dropSuperseded: (done) => this.dropSuperseded(done),
      onReclaiming: () => this.handoffs.sendAll(),
      onSessionLost: (uid, sessionId) => this.gateway.userClaims.evict(uid, sessionId, true),
      onEvicted: (uid, sessionId) => this.gateway.userClaims.evict(uid, sessionId, false),
      onHeartbeat: () => {
        this.resumeSaves();
        if (cluster !== undefined) this.claimAlwaysOpen(this.onStarted);
      },
    });
    if (cluster !== undefined) return;
    const boot: NonNullable<Rooms["boot"]> = (this.boot = {});
    this.claimAlwaysOpen();
    this.boot = undefined;
    if (boot.error === undefined) return;
    // The rooms that have started would keep the process alive.
    if (this.rooms.size > 0) this.close("the server could not start", () => undefined);
    throw boot.error;
  }

  /** For a worker: resolves once it has the directory. If it `isAlone`, this rejects as the constructor would throw. */
  untilStarted(isAlone: boolean): Promise<void> {
    this.boot = isAlone ? {} : undefined;
    return new Promise((resolve, reject) => {
      this.onStarted = () => {
        const { boot } = this;
        this.boot = this.onStarted = undefined;
        if (boot?.error === undefined) resolve();
        else reject(boot.error);
      };
    });
  }

  /** Takes a connection that another worker has passed on. The listener must get its greeting first. */
  adopt(socket: Socket<Uint8Array>, transfer: Transfer): SocketListener<Uint8Array> {
    return this.gateway.accept(socket, transfer.address, transfer.isTcp, transfer);
  }

  accept(socket: Socket<Uint8Array>, address = "", isTcp = false): SocketListener<Uint8Array> {
    return this.gateway.accept(socket, address, isTcp);
  }

  all(): Room[] {
    return [...this.rooms.values()];
  }

  players(): Session[] {
    return this.gateway.seated();
  }

  /** The session that has this UID here, which may be joining or leaving. */
  sessionOf(uid: number): Session | undefined {
    return this.gateway.userClaims.find(uid);
  }

  find(name: string): Room | undefined {
    return this.rooms.get(name);
  }

  countError(room: string, text: string, uid: number | undefined): void {
    this.counters.errors++;
    this.roomErrors.add({ source: "room", text, room, uid }, this.store.now());
  }

  noteDecode(uid: number, milliseconds: number): void {
    this.gateway.noteDecode(uid, milliseconds);
  }

  shared<Instance>(Class: new (server: ServerContext) => Instance): Instance {
    if (!this.instances.has(Class)) this.instances.set(Class, new Class(this));
    return this.instances.get(Class) as Instance;
  }

  /** Whether newcomers should be sent here. */
  isReady(): boolean {
    const canOpenRooms = this.mainFailure === undefined && !this.restartBackoff.isSlowing();
    return this.stopping === undefined && this.directory.isConnected && canOpenRooms;
  }

  mayOpen(name: string): boolean {
    return isAlwaysOpen(this.game.settings, name)
      ? this.stopping === undefined && this.restartBackoff.allowsRestart(name)
      : this.whyNoRoomOpens() === undefined && this.restartBackoff.allowsNewRoom();
  }

  freeRooms(): number {
    return this.game.settings.limits.rooms - this.rooms.size;
  }

  whyNoRoomOpens(): string | undefined {
    const isFull = this.freeRooms() <= 0;
    return (
      this.stopping?.reason ??
      (isFull ? "the server has no space for another room (limits.rooms)" : undefined)
    );
  }

  claim(name: string, done?: () => void): void {
    if (this.rooms.has(name) || !this.mayOpen(name)) return done?.();
    const { settings } = this.game;
    const plan = isAlwaysOpen(settings, name) ? planOf(name, settings.rooms[name]) : undefined;
    this.directory.request("claimRoom", { name, plan, mayOwn: true }, (placement) => {
      if (placement?.status === "granted") this.open(placement.roomLease);
      if (placement?.status === "elsewhere" && name === MAIN && this.mainFailure === "load")
        this.mainFailure = undefined;
      done?.();
    });
  }

  place(name: string, done?: () => void): void {
    const worker = this.rooms.has(name) ? undefined : this.siblings?.placement.choose();
    if (worker === undefined) return this.claim(name, done);
    this.bus.ask(worker, CLAIM, name, ({ failure }) =>
      failure === undefined ? done?.() : this.claim(name, done),
    );
  }

  open(lease: RoomLease, addressKey = ""): Room | undefined {
    const { name, kind } = lease;
    const { settings } = this.game;
    // The grant may have been on its way as this process began to stop.
    if (this.stopping !== undefined)
      return void this.onClosed(lease, { handoff: lease.handoff, failure: undefined });
    if (findKind(settings, kind) === undefined) {
      const error = new Error(explainUnknownKind(settings, kind));
      return void this.onClosed(lease, { handoff: lease.handoff, failure: "start", error });
    }
    const epochs = this.options.cluster?.epochs;
    const options: RoomOptions = {
      server: this,
      lease,
      settings: this.settings,
      log: (level, text, _, fields) => this.logIn(name, level, text, fields),
      sessions: this.gateway.userClaims,
      createRuntime: this.options.createRuntime,
      observers: this.options.observers ?? [],
      batchesMessages: !this.isDev,
      maySave: () => this.savesWithoutLease || this.directory.hasLease(),
      onChanged: (changed, uid) => {
        if (uid !== undefined)
          epochs?.note({ type: "player", key: `${uid}`, epoch: changed.members.find(uid)!.epoch });
        this.directory.notify("updateRoom", {
          name,
          uid,
          isSeated: uid !== undefined,
          ...changed.occupancy(),
        });
      },
      onLoaded: () => {
        if (name === MAIN) this.mainFailure = undefined;
        this.handoffs.noteLoaded(lease);
        epochs?.note({ type: "room", key: name, epoch: lease.epoch });
      },
      onClosed: (end) => this.onClosed(lease, end),
    };
    const room = new Room(this.options.record?.(options) ?? options);
    this.rooms.set(name, room);
    this.activity?.opened(lease);
    this.restartBackoff.noteOpening();
    this.roomsByAddress.add(addressKey, 1);
    room.hooks.onClosed.push(() => this.roomsByAddress.add(addressKey, -1));
    if (room.seats.match !== undefined) this.shared(Matchmaker).onMatchOpened(room);
    this.startShare.start();
    room.receive({ type: "start", seeds: [this.random(), this.random(), this.random()] });
    this.startShare.charge();
    return room.failure === undefined ? room : undefined;
  }

  /** Applies an edit to every room and then to every client. `done` gets the report if it is refused. */
  reload(game: Game, done: (problem: string | undefined) => void): void {
    reloadFirstBatch(
      () => this.all(),
      game,
      this.scheduler,
      (rest) => {
        if (typeof rest === "string") return done(rest);
        this.game = game;
        this.mainFailure = undefined;
        this.restartBackoff.clear();
        this.cancelRestarts();
        this.claimAlwaysOpen();
        reloadRemaining(rest, game, this.scheduler, () => {
          this.clientReloads.update(game, this.players());
          done(undefined);
        });
      },
    );
  }

  /** Returns the report if `reload` would refuse the edit. No room takes it. */
  tryReload(game: Game): Promise<string | undefined> {
    return new Promise((resolve) => {
      const done = (rest: string | Room[]): void => resolve(typeof rest === "string" ? rest : undefined);
      reloadFirstBatch(() => this.all(), game, this.scheduler, done, true);
    });
  }

  reportFailedReload(problem: string): void {
    this.clientReloads.reportFailure(problem, this.players());
  }

  /**
   * Opens no more rooms, and gives those that run `drainSeconds` to end. The rest then close, or in a cluster
   * move. Services go last, since the others may need them to the end. `done` is called when all is over.
   */
  close(reason: string, done: () => void, drainSeconds = 0): void {
    const { scheduler, directory } = this;
    const stop: StopEvent = directory.hasOtherServers
      ? { type: "stop", reason: MOVING, manner: "move", isUrgent: true }
      : { type: "stop", reason, manner: "close", isUrgent: true };
    const others = (): Room[] => this.all().filter(({ lease }) => !isService(this.game.settings, lease.kind));
    const deadline = scheduler.after(drainSeconds, () => others().forEach((room) => room.receive(stop)));
    this.leaseCheck = scheduler.after(drainSeconds, () => this.checkLeaseWhileStopping());
    const onAllClosed = (): void => {
      this.activity?.stopped();
      this.access.close();
      scheduler.cancel(deadline);
      scheduler.cancel(this.leaseCheck);
      const finish = (): void => {
        this.gateway.closeAll(reason);
        for (const part of [this.playerRouter, this.router, this.bus]) part.close();
        directory.releaseLease(done);
      };
      if (!directory.hasOtherServers) return finish();
      const lastRedirectAt = scheduler.now() + LAST_REDIRECTS_SECONDS * 1000;
      this.handoffs.close((undelivered) => {
        this.options.cluster?.epochs?.close();
        this.unsavedRooms += undelivered;
        scheduler.at(lastRedirectAt, finish);
      });
    };
    this.stopping = { reason, stop, onAllClosed };
    this.activity?.stopping(this.rooms.size, this.players().length, drainSeconds);
    this.cancelRestarts();
    directory.heartbeat();
    if (this.rooms.size === 0) return onAllClosed();
    for (const room of others()) room.receive(drainSeconds === 0 ? stop : { type: "drain", stop });
    this.stopServicesIfLast(stop);
  }

  private stopServicesIfLast(stop: StopEvent): void {
    const { settings } = this.game;
    for (const { lease } of this.rooms.values()) if (!isService(settings, lease.kind)) return;
    const stopSoon = (): void =>
      void this.scheduler.after(LAST_MESSAGES_SECONDS, () =>
        this.all().forEach((room) => room.receive(stop)),
      );
    if (this.siblings === undefined) stopSoon();
    else this.siblings.whenOnlyServicesRun(stopSoon);
  }

  /** The directory answers in order, so `done` follows every claim. */
  private claimAlwaysOpen(done?: () => void): void {
    const names = [MAIN, ...servicesOf(this.game.settings)];
    for (const name of names)
      if (this.boot?.error === undefined) this.claim(name, name === names.at(-1) ? done : undefined);
  }

  private cancelRestarts(): void {
    for (const timer of this.restarts.values()) this.scheduler.cancel(timer);
  }

  private checkLeaseWhileStopping(): void {
    const { directory, scheduler } = this;
    if (directory.hasLease() || directory.secondsDisconnected() < LEASE_WAIT_SECONDS) {
      this.leaseCheck = scheduler.after(LEASE_CHECK_SECONDS, () => this.checkLeaseWhileStopping());
      return;
    }
    this.log("warn", "The process is stopping, so its rooms save without a lease");
    this.savesWithoutLease = true;
    this.resumeSaves();
  }

  private dropSuperseded(done: () => void): void {
    const epochs = this.options.cluster?.epochs;
    if (epochs === undefined) return done();
    const { userClaims } = this.gateway;
    const drops = new Map<Owned, () => void>();
    for (const room of this.all())
      drops.set({ type: "room", key: room.lease.name, epoch: room.lease.epoch }, () => room.receive(LOST));
    for (const { uid, sessionId, epoch } of userClaims.sessions())
      drops.set({ type: "player", key: `${uid}`, epoch }, () => userClaims.evict(uid, sessionId, true));
    epochs.findSuperseded([...drops.keys()], (superseded) => {
      for (const owned of superseded) drops.get(owned)!();
      done();
    });
  }

  private resumeSaves(): void {
    for (const room of this.rooms.values()) if (room.hasDeferredSaves) room.receive({ type: "resumeSaves" });
  }

  private logIn(room: string, level: LogLevel, text: string, fields?: LogFields): void {
    if (level === "error") this.countError(room, text, fields?.uid);
    this.log(level, `[${room}] ${text}`, room, fields);
    if (level === "error" && this.options.isDev)
      this.clientReloads.showRoomError(room, this.rooms.get(room)?.game ?? this.game, text, this.players());
  }

  private onClosed(lease: RoomLease, { handoff, failure, error, isUnsaved, reason }: RoomEnd): void {
    const { name } = lease;
    if (error !== undefined && this.boot !== undefined) return void (this.boot.error = error);
    if (error !== undefined) this.logIn(name, "error", `The room could not start: ${error.message}`);
    if (this.rooms.has(name)) this.activity?.closed(lease, reason ?? "it has failed");
    if (name === MAIN && (failure === "start" || failure === "load"))
      this.mainFailure = error === undefined ? "load" : "top level";
    if (failure !== undefined && failure !== "interruption") this.counters.crashes++;
    // A failed load pauses no other room, and one room's bad save must not keep the others from opening.
    if (failure !== undefined && failure !== "load") this.restartBackoff.noteFailure();
    if (isUnsaved === true && this.stopping !== undefined) this.unsavedRooms++;
    if (reason !== LOST.reason) {
      // A room that moves is over only if none of its players comes back.
      const why = reason === MOVING ? "empty" : (reason ?? "the room has failed");
      announceClosing(this.bus, name, { reason: why, isFinal: handoff === undefined || failure === "crash" });
    }
    if (handoff === undefined) this.directory.notify("releaseRoom", { name });
    else this.handoffs.add({ ...lease, handoff });
    this.forget(name);
  }

  private forget(name: string): void {
    const wasOpen = this.rooms.delete(name);
    if (this.stopping !== undefined) {
      if (wasOpen && this.rooms.size === 0) this.stopping.onAllClosed();
      else if (wasOpen) this.stopServicesIfLast(this.stopping.stop);
    } else if (isAlwaysOpen(this.game.settings, name)) {
      const seconds = this.restartBackoff.noteEnd(name);
      this.logIn(name, "info", `The room starts again in ${seconds} s`);
      this.restarts.set(
        name,
        this.scheduler.after(seconds, () => this.claim(name)),
      );
    }
  }
}
