import type { Emitter, OnEnded } from "../../api/implementation.js";
import { serverClock } from "../../core/clock/clock.js";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { ClientSettings } from "../../core/settings.js";
import { Share } from "../../core/time/fair-queue.js";
import type { Timer } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import type { room as lifecycle } from "../../services/rooms/declaration.js";
import { levelOf } from "../../services/world/game-levels.js";
import { describeMissingView } from "../../services/world/visibility.js";
import { World } from "../../services/world/world.js";
import type { Occupancy, RoomLease } from "../cluster/store.js";
import type { ServerContext } from "../context.js";
import { explainService, isAlwaysOpen, isService, MADE_UP } from "../kinds.js";
import type { RoomRuntime } from "../runtimes/runtime.js";
import type { CreateRuntime, RoomBoundary, RoomContext, RoomHooks, RoomState } from "./context.js";
import { MOVING, type RoomEvent, type SeatsEvent, type StopEvent } from "./events.js";
import { type Handoff, readHandoff, writeHandoff } from "./handoff.js";
import { Dispatcher, Inbox } from "./inbox.js";
import { ABANDON_SECONDS, Members, type Sessions, SLOW_SECONDS } from "./members.js";
import { MessageBatch } from "./message-batch.js";
import { combineObservers, type RoomObserver } from "./observer.js";
import { RoomScheduler } from "./scheduler.js";
import { Seats } from "./seats.js";
import { RoomTicker } from "./ticker.js";

export type Observe = (room: Room) => RoomObserver;

/** How a room has ended. */
export interface RoomEnd {
  /** What the room's next start is to get. */
  handoff: string | undefined;
  /**
   * load: `OnStart` has failed with an ordinary error; start: it could not start for another reason; crash: the guard
   * has stopped it; interruption: it has played on after the guard interrupted a callback.
   */
  failure: "load" | "start" | "crash" | "interruption" | undefined;
  /** What its top level threw, or what halted it as it loaded. This has not been logged. */
  error?: Error;
  /** It has closed while `OnPlayerLeave` or `OnStop` was still running. */
  isUnsaved?: boolean;
  /** What its `OnStop` was given. A room that has failed before that has none. */
  reason?: string;
}

export interface RoomOptions {
  server: ServerContext;
  lease: RoomLease;
  settings: ClientSettings;
  log: Log;
  sessions: Sessions;
  createRuntime: CreateRuntime;
  observers: Observe[];
  boundary?: RoomBoundary;
  /** False where a tool looks into the room between events, or feeds it events that are in order already. */
  batchesMessages?: boolean;
  /** False while another process may have this room or one of its players. A `resumeSaves` event follows. */
  maySave: () => boolean;
  /** Its occupancy has changed, perhaps by seating this player. */
  onChanged: (room: Room, uid?: number) => void;
  onLoaded: () => void;
  onClosed: (end: RoomEnd) => void;
}

const SLOW_START_SECONDS = 5;
/** An `OnStart` that has called `Wait` may be a loop that runs as long as the room, so `OnStop` gives it only this long to end. */
const START_GRACE_SECONDS = 3;
/** An `OnStart` that is still running this long after its first `Wait` has long since read what the room saved. */
const READING_SECONDS = 10;
/** If `OnStart` fails later than this, going back to what the room had saved would lose more than it mends. */
const ROLLBACK_SECONDS = 60;
const OUT_OF_TIMERS = "joins and leaves have set too many timers (limits.timers)";

/** One running room. Everything reaches it as an event, through `receive`. */
export class Room implements RoomContext {
  readonly server: ServerContext;
  readonly lease: RoomLease;
  readonly settings: ClientSettings;
  readonly scheduler: RoomScheduler;
  readonly log: Log;
  readonly world: World;
  readonly members: Members;
  readonly seats: Seats;
  readonly observer: RoomObserver;
  readonly boundary: RoomBoundary | undefined;
  readonly hooks: RoomHooks = {
    checkReload: [],
    onReload: [],
    onPresence: [],
    onPlayerDropped: [],
    onInput: [],
    onConsole: [],
    beforeTick: [],
    afterTick: [],
    beforeClose: [],
    onClosed: [],
  };
  readonly wake: () => void;
  game: Game;
  inherited: Handoff | undefined;
  /** Made by the `start` event. */
  runtime!: RoomRuntime;
  state: RoomState = "new";
  failure: RoomEnd["failure"];
  /** Set while a debugger has the room stopped. It answers whether it has taken the event, to pass it on later. */
  hold: ((event: RoomEvent) => boolean) | undefined = undefined;
  private readonly ticker: RoomTicker;
  private batch: MessageBatch | undefined = undefined;
  private ownInbox: Inbox | undefined;
  private seeds: number[] = [];
  /** Between `prepareReload` and `finishReload`. */
  private edit: Game | undefined;
  /** What stops the room once it is empty. `main` and services have none until its process drains. */
  private stopWhenEmpty: StopEvent | undefined;
  private isDraining = false;
  /** Until `OnStart` has ended, or `OnStop` has waited long enough for that. */
  private awaitsOnStart = true;
  private loadedAt: number | undefined;
  private isOnStopSkipped = false;
  private hasOnStopEnded = false;
  /** Every callback has ended, and the room waits only for its `beforeClose` hooks. */
  private isFinishing = false;
  private deferredSaves: (() => void)[] = [];
  private guardFailure: RoomEnd["failure"];
  private stopEvent: StopEvent | undefined;
  /** What a room that moves takes along. */
  private handoff: Handoff | undefined;
  /** Ends the wait for the callbacks of the present state. */
  private deadline: Timer | undefined;

  constructor(private readonly options: RoomOptions) {
    const { server, lease } = options;
    this.server = server;
    this.settings = options.settings;
    this.log = options.log;
    this.game = server.game;
    this.inherited = lease.handoff === undefined ? undefined : readHandoff(lease.handoff);
    this.lease = lease;
    this.boundary = options.boundary;
    this.scheduler = new RoomScheduler(
      server.scheduler,
      new Share(server.fairQueue),
      () => this.receive({ type: "timer" }),
      options.boundary?.now,
    );
    this.ticker = new RoomTicker(
      server.scheduler,
      new Share(server.fairQueue),
      this.settings.tickRate,
      (seconds) => this.receive({ type: "tick", seconds }),
    );
    this.wake = this.ticker.wake;
    this.world = new World({
      clock: serverClock(this.scheduler),
      viewRange: this.game.settings.viewRange,
      maxRewind: this.game.settings.maxRewind,
      roundTripOf: (uid) => this.members.find(uid)?.roundTrip ?? 0,
      level: () => levelOf(this.game, lease.kind),
      seed: this.seed,
      wake: this.wake,
      onMissingView: (uid) => this.log("warn", describeMissingView(uid)),
    });
    this.members = new Members(this, options.sessions);
    this.seats = new Seats(lease.capacity, this.members, this.scheduler, () => this.onEmptier());
    if (this.inherited !== undefined) this.seats.inherit(this.inherited, this.game.settings.seatTimeout);
    if (!isAlwaysOpen(this.game.settings, lease.name))
      this.stopWhenEmpty = { type: "stop", reason: "empty", manner: "close", isUrgent: false };
    this.observer = combineObservers(options.observers.map((observe) => observe(this)));
  }

  /** Only `prepareReload` and `seats` have a result: the problem, if there is one. */
  receive(event: RoomEvent): string | undefined {
    return this.batch === undefined ? this.pass(event) : this.batch.receive(event);
  }

  /** A handler may close or lock the room, so call this before deciding from the room's state which event it gets. */
  flushMessages(): void {
    this.batch?.flush();
  }

  /** False while the room's tick rests. */
  get isTicking(): boolean {
    return this.ticker.isRunning;
  }

  private pass(event: RoomEvent): string | undefined {
    if (this.state === "closed" || this.hold?.(event) === true) return undefined;
    const { boundary } = this;
    return boundary === undefined ? this.handle(event) : boundary.receive(event, this.handleFromBoundary);
  }

  private readonly handleFromBoundary = (event: RoomEvent): string | undefined => this.handle(event);

  private handle(event: RoomEvent): string | undefined {
    this.observer.onEvent?.(event);
    // prettier-ignore
    switch (event.type) {
      case "message": return void this.members.receive(event);
      case "input": return void this.hooks.onInput.forEach((hook) => hook(event.uid, event.bytes));
      case "tick": return void this.tick(event.seconds);
      case "timer": return void this.scheduler.run();
      case "result": return void this.runtime.script?.resume(event.handle, event.values);
      case "hostResult":
      case "hostCallback":
      case "hostError":
      case "hostRelease": return void this.runtime.host?.receive(event);
      case "console": return void this.hooks.onConsole.forEach((hook) => hook(event.code));
      case "join": return void this.join(event.uid, event.account, event.epoch);
      case "away":
      case "back": return void this.setAway(event.uid, event.type === "away");
      case "leave": return void this.leave(event.uid, event.reason);
      case "clientError": return void this.members.receiveClientError(event);
      case "superseded": return void this.members.skipSave(event.uid, "has had a later session in another process");
      case "erased": return void this.members.skipSave(event.uid, "has been erased");
      case "announcement": return void this.runtime.emit("onAnnouncement", event.text);
      case "seats": return this.addSeats(event);
      case "roomClosed": return void this.callbacks.emit("onRoomClosed", event.name, event.reason);
      case "resumeSaves": return void this.resumeSaves();
      case "start": return void this.start(event.seeds);
      case "prepareReload": return this.prepareReload(event.game);
      case "finishReload": return void this.finishReload(event.takesEdit);
      case "drain": return void this.drain(event.stop);
      case "stop": return void this.stop(event);
    }
  }

  /** Most rooms never need one. */
  get inbox(): Inbox {
    return (this.ownInbox ??= new Inbox(this, this.server.shared(Dispatcher)));
  }

  /** Whether it is stopping here in order to run in another process. */
  get isMoving(): boolean {
    return this.stopEvent !== undefined && this.stopEvent.manner !== "close";
  }

  /** Whether players can be seated. */
  isOpen(): boolean {
    return this.state === "open" || this.state === "loading";
  }

  takesStrangers(): boolean {
    return !this.seats.isLocked && !this.isDraining && this.isOpen() && !this.isOutOfTimers();
  }

  /** The reason why this player may not join now, if there is one. */
  refusalOf(uid: number): string | undefined {
    const refusal = this.seats.refusalOf(uid);
    if (refusal !== undefined || !this.isOutOfTimers()) return refusal;
    this.log("warn", `Player ${uid} is refused, since ${OUT_OF_TIMERS}`);
    // Timers that the game never stops would keep everyone out for good, so an empty room starts afresh.
    if (this.members.isEmpty)
      this.receive({ type: "stop", reason: OUT_OF_TIMERS, manner: "close", isUrgent: false });
    return "the room is too busy; try again later";
  }

  occupancy(): Occupancy {
    const { seats } = this;
    const recovery = this.server.directory.isShared ? seats.recoveryHandoff() : undefined;
    return {
      recoveryHandoff: recovery && writeHandoff(recovery),
      keepsHandoff: this.lease.handoff !== undefined,
      players: this.members.connectedCount,
      taken: seats.taken,
      isLocked: !this.takesStrangers(),
    };
  }

  get hasDeferredSaves(): boolean {
    return this.deferredSaves.length > 0;
  }

  whenMaySave(task: () => void): void {
    if (this.options.maySave() && !this.hasDeferredSaves) task();
    else this.deferredSaves.push(task);
  }

  readonly seed = (): number => this.seeds.shift()!;

  readonly measure = (name: string, body: () => void): void => {
    const { onRun } = this.observer;
    if (onRun === undefined) return body();
    const startedAt = performance.now();
    body();
    onRun(name, performance.now() - startedAt);
  };

  readonly wakeForUpdate = (): void => {
    if (!this.ticker.isRunning && this.runtime.hasUpdate()) this.wake();
  };

  lock(isLocked: boolean): void {
    this.seats.lock(isLocked);
    this.report();
  }

  close(reason: string): void {
    // A top level that closes its room still has its `OnStart` and its `OnStop`.
    if (this.state === "new") this.scheduler.soon(() => this.close(reason));
    else this.stop({ type: "stop", reason, manner: "close", isUrgent: false });
  }

  markLoaded(): void {
    if (this.state !== "loading" && this.state !== "cancelling") return;
    this.loadedAt = this.scheduler.now();
    this.options.onLoaded();
    if (this.inherited?.saved === undefined) this.discardStoredHandoff();
    else {
      this.scheduler.after(READING_SECONDS, () => this.discardStoredHandoff());
      this.scheduler.after(ROLLBACK_SECONDS, () => (this.inherited = undefined));
    }
    if (this.state === "cancelling") this.setState("closing");
    else {
      this.setState("open");
      this.members.open();
      this.ownInbox?.wake();
    }
    this.checkSoon();
  }

  noteInterruption(report: string): void {
    this.guardFailure ??= "interruption";
    this.log("error", report);
    this.observer.onGuard?.("interrupted", report);
  }

  closeAsFailed(summary: string): void {
    this.guardFailure = "crash";
    this.log("error", `The room has stopped, and saves what it has: ${summary}`);
    this.keepPlan();
    this.scheduler.soon(() => this.close(`the room has stopped: ${summary}`));
  }

  crash(report: string, summary: string): void {
    if (this.state === "closed") return;
    this.observer.onGuard?.("halted", report);
    if (this.loadedAt === undefined)
      return this.fail("start", `the room could not start: ${summary}`, true, new InputError(report));
    this.log("error", `The room has stopped: ${report}`);
    this.keepPlan();
    this.fail("crash", `the room has stopped: ${summary}`, false);
  }

  onKicked(uid: number): void {
    this.seats.ban(uid);
  }

  onMemberRemoved(): void {
    if (this.hasOnStopEnded) return this.finishIfSaved();
    this.checkSoon();
  }

  private get callbacks(): Emitter<typeof lifecycle> {
    return this.runtime;
  }

  private isOutOfTimers(): boolean {
    return this.isOpen() && this.runtime.script?.pendingWork.refusesJoins === true;
  }

  /** No client can open a room with a made-up name, and the directory keeps a room's plan only with a handoff. */
  private keepPlan(): void {
    if (this.isOpen() && this.lease.name.includes(MADE_UP)) this.handoff ??= this.seats.handoff();
  }

  private start(seeds: number[]): void {
    const options = this.lease.options === undefined ? undefined : Buffer.from(this.lease.options, "base64");
    const onEnded: OnEnded = (hasFailed) => this.onStartEnded(hasFailed);
    this.seeds = [...seeds];
    try {
      this.runtime = this.options.createRuntime(this);
      // What a handler in TypeScript does cannot be known.
      if (this.options.batchesMessages === true && this.runtime.script !== undefined)
        this.batch = new MessageBatch(this, (event) => this.pass(event));
      this.runtime.load(() => {
        if (this.state !== "new") return;
        this.setState("loading");
        this.callbacks.emitAwaited("onStart", onEnded, options, this.inherited?.saved);
      });
    } catch (error) {
      return this.finish("start", error instanceof Error ? error : new Error(String(error)));
    }
    if (this.state === "closed") return;
    // A client that had been seated would come back at once, and pause the process again.
    if (this.guardFailure !== undefined && this.loadedAt === undefined)
      return this.failToLoad("OnStart has failed");
    this.ticker.start();
    this.onEmptier();
  }

  private onStartEnded(hasFailed: boolean): void {
    this.awaitsOnStart = false;
    if (!hasFailed) this.markLoaded();
    const hadSaved = hasFailed && this.inherited?.saved !== undefined;
    if (this.loadedAt !== undefined && !hadSaved) {
      this.inherited = undefined;
      this.discardStoredHandoff();
      return this.checkSoon();
    }
    this.isOnStopSkipped = true;
    // Later, since the game is running now.
    this.scheduler.soon(() => {
      if (this.loadedAt === undefined) return this.failToLoad("OnStart has failed");
      this.log("error", "OnStart has failed, so the room starts again with what it had saved");
      this.stop({ type: "stop", reason: MOVING, manner: "move", isUrgent: false });
      this.checkSoon();
    });
  }

  /** Until this is called, the directory keeps the room's handoff for another owner, in case this process dies. */
  private discardStoredHandoff(): void {
    if (this.lease.handoff === undefined) return;
    this.lease.handoff = undefined;
    this.report();
  }

  private resumeSaves(): void {
    // The wait for the directory does not count against the callbacks.
    if (this.stopEvent !== undefined) this.setState(this.state);
    for (const task of this.deferredSaves.splice(0)) if (this.state !== "closed") this.whenMaySave(task);
  }

  /** A room that has not loaded must not play on, since its `OnStop` would save an empty room over the real one. */
  private failToLoad(problem: string): void {
    this.log("error", `The room could not start: ${problem}`);
    this.fail(this.guardFailure === undefined ? "load" : "start", "the room could not start", true);
  }

  private fail(failure: RoomEnd["failure"], reason: string, mayRejoin: boolean, error?: Error): void {
    this.state = "closing";
    this.members.disconnectAll(reason, mayRejoin, false, failure === "load" ? "join failed" : undefined);
    this.finish(failure, error);
  }

  private tick(seconds: number): void {
    const { runtime, world, observer } = this;
    const startedAt = observer.onTick === undefined ? 0 : performance.now();
    for (const hook of this.hooks.beforeTick) hook(seconds);
    // `Update` may use whatever `OnStart` is still loading.
    if (this.loadedAt !== undefined) this.measure("update", () => runtime.update(seconds));
    this.measure("world", () => world.tick(seconds));
    for (const hook of this.hooks.afterTick) hook();
    observer.onTick?.(performance.now() - startedAt);
    if (!runtime.hasUpdate() && world.rest()) this.ticker.rest();
  }

  private join(uid: number, account: unknown, epoch: number): void {
    this.members.add(uid, account, epoch);
    this.seats.take(uid);
    this.report(uid);
    this.members.admit(uid);
  }

  private setAway(uid: number, isAway: boolean): void {
    this.members.setAway(uid, isAway);
    for (const hook of this.hooks.onPresence) hook(uid);
  }

  private leave(uid: number, reason: string): void {
    this.members.leave(uid, reason);
    for (const hook of this.hooks.onPresence) hook(uid);
    this.seats.leave(uid);
    if (!this.isOpen()) return;
    const seconds = this.game.settings.rooms[this.lease.kind].emptyTimeout;
    if (this.members.connectedCount === 0 && seconds > 0) this.seats.startEmptyTimeout(seconds);
    this.onEmptier();
  }

  private addSeats({ uids, areSpectators = false, keepsRoles }: SeatsEvent): string | undefined {
    const { settings } = this.game;
    if (isService(settings, this.lease.kind)) return explainService(this.lease.kind);
    const staySpectators = keepsRoles === true && uids.every((uid) => this.seats.isSpectator(uid));
    const problem = this.seats.add(uids, areSpectators || staySpectators, settings.seatTimeout);
    this.report();
    return problem;
  }

  private prepareReload(game: Game): string | undefined {
    this.edit = game;
    const problems = this.hooks.checkReload.flatMap((check) => check(game) ?? []);
    return problems.at(0) ?? this.runtime.prepareReload(game);
  }

  private finishReload(takesEdit: boolean): void {
    if (takesEdit) this.game = this.edit!;
    this.edit = undefined;
    this.runtime.finishReload(takesEdit);
    this.wake();
  }

  private drain(stop: StopEvent): void {
    this.isDraining = true;
    this.stopWhenEmpty ??= stop;
    this.onEmptier();
  }

  /** Ends the players' sessions. The room then waits for its load, for each leave, and for `OnStop`. */
  private stop(event: StopEvent): void {
    if (event.manner === "lost" && this.state !== "stopping") {
      if (!this.isOnStopSkipped) this.log("warn", "The room has had a later owner, so OnStop is skipped");
      this.isOnStopSkipped = true;
      this.handoff = this.inherited = undefined;
    }
    if (!this.isOpen()) {
      if (event.isUrgent && this.stopEvent?.isUrgent === false) {
        this.stopEvent = { ...this.stopEvent, isUrgent: true };
        this.setState(this.state);
      }
      return;
    }
    this.stopEvent = event;
    if (event.manner === "move") this.handoff = this.seats.handoff();
    this.setState(this.state === "loading" ? "cancelling" : "closing");
    this.seats.cancelTimeouts();
    this.members.disconnectAll(event.reason, event.manner !== "close", event.isUrgent);
    this.onEmptier();
  }

  private report(uid?: number): void {
    if (this.state !== "new" && this.state !== "closed") this.options.onChanged(this, uid);
  }

  private onEmptier(): void {
    this.report();
    this.checkSoon();
  }

  /** Goes on to `OnStop` if nobody is left. That happens later, since the game may be running now. */
  private checkSoon(): void {
    if (!this.members.isEmpty) return;
    this.scheduler.soon(() => {
      if (!this.members.isEmpty) return;
      if (this.state === "open" && this.stopWhenEmpty !== undefined && !this.seats.awaitsPlayers)
        this.stop(this.stopWhenEmpty);
      if (this.state !== "closing") return;
      if (!this.awaitsOnStart) this.whenMaySave(() => this.runOnStop());
      else this.scheduler.after(START_GRACE_SECONDS, () => ((this.awaitsOnStart = false), this.checkSoon()));
    });
  }

  private runOnStop(): void {
    if (this.state !== "closing") return;
    if (this.isOnStopSkipped) return this.finish();
    this.setState("stopping");
    this.ticker.stop();
    const onEnded: OnEnded = (_, saved) => {
      if (this.handoff !== undefined) this.handoff.saved = saved;
      this.hasOnStopEnded = true;
      this.finishIfSaved();
    };
    this.callbacks.emitAwaited("onStop", onEnded, this.stopEvent!.reason);
  }

  /** Leaves that were too slow for `OnStop` to wait for get its time too. */
  private finishIfSaved(): void {
    if (this.runningSaves().length > 0 || this.isFinishing) return;
    this.isFinishing = true;
    this.scheduler.soon(() => this.finishAfterHooks());
  }

  private runningSaves(): string[] {
    const leaving = this.members.all().filter(({ phase }) => phase === "leaving");
    const isInOnStop = this.state === "stopping" && !this.hasOnStopEnded;
    return [...leaving.map(({ uid }) => `OnPlayerLeave(${uid})`), ...(isInOnStop ? ["OnStop"] : [])];
  }

  private describeWaits(): string {
    return this.isFinishing ? "its calls to the store" : this.runningSaves().join(", ");
  }

  private finishAfterHooks(): void {
    const hook = this.hooks.beforeClose.shift();
    if (hook === undefined) this.finish();
    else hook(() => this.finishAfterHooks());
  }

  /** Enters a state, with the deadline for what it waits for. */
  private setState(state: RoomState): void {
    const { scheduler } = this;
    this.state = state;
    scheduler.cancel(this.deadline);
    if (state === "open") return;
    const seconds = this.stopEvent?.isUrgent === true ? SLOW_SECONDS : ABANDON_SECONDS;
    const slow = state === "loading" ? SLOW_START_SECONDS : SLOW_SECONDS;
    this.deadline = scheduler.after(slow, () => {
      if (seconds === slow) return this.giveUp(seconds);
      if (this.state !== "closing") this.log("warn", this.describeSlowness(slow));
      this.deadline = scheduler.after(seconds - slow, () => this.giveUp(seconds));
    });
  }

  private describeSlowness(seconds: number): string {
    return this.state === "stopping"
      ? `The room has been closing for ${seconds} s, and still waits for ${this.describeWaits()}`
      : `OnStart has not returned or called Wait after ${seconds} s, and joins wait for that. Put a loop inside Async.`;
  }

  private giveUp(seconds: number): void {
    if (this.hasDeferredSaves) return;
    if (this.state === "loading" || this.state === "cancelling")
      return this.failToLoad(`OnStart has not returned or called Wait after ${seconds} s`);
    if (this.state === "stopping") {
      this.log("error", `The room closes without the end of ${this.describeWaits()}, after ${seconds} s`);
      return this.finish();
    }
    const uids = this.members.all().map(({ uid }) => uid);
    this.log("error", `OnStop waits no longer for these players, after ${seconds} s: ${uids.join(", ")}`);
    this.whenMaySave(() => this.runOnStop());
  }

  private finish(failure = this.guardFailure, error?: Error): void {
    if (this.state === "closed") return;
    const isUnsaved = this.runningSaves().length > 0;
    const handoff = this.finalHandoff();
    if (handoff === undefined) this.discardStoredHandoff();
    this.state = "closed";
    this.failure = failure;
    this.ticker.stop();
    this.scheduler.stop();
    this.members.releaseAll();
    this.ownInbox?.close();
    // A room whose runtime could not be made has none.
    (this.runtime as RoomRuntime | undefined)?.dispose();
    this.world.dispose();
    for (const hook of this.hooks.onClosed) hook();
    this.observer.onClosed?.();
    const reason = this.stopEvent?.reason;
    this.options.onClosed({ handoff: handoff && writeHandoff(handoff), failure, error, isUnsaved, reason });
  }

  /** What the room was given to start from is passed on again until `OnStart` has surely read it. */
  private finalHandoff(): Handoff | undefined {
    const { handoff, inherited, loadedAt } = this;
    if (handoff === undefined) return loadedAt === undefined ? inherited : undefined;
    const mayBeUnread = loadedAt === undefined || this.scheduler.now() - loadedAt < READING_SECONDS * 1000;
    const [first, second] = mayBeUnread ? [inherited, handoff] : [handoff, inherited];
    return { ...handoff, saved: first?.saved ?? second?.saved };
  }
}
