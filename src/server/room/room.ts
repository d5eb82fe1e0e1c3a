import { serverClock } from "../../core/clock/clock.js";
import { InputError } from "../../core/js/input-error.js";
import type { Timer } from "../../core/time/scheduler.js";
import type { Game } from "../../game/game.js";
import { World } from "../../services/world/world.js";
import { type Handoff, readHandoff, writeHandoff } from "./handoff.js";
import type { RoomLease, Occupancy } from "../cluster/store.js";
import type { Session } from "../gateway/session.js";
import { MAIN } from "../kinds.js";
import { levelOf } from "../../services/world/game-levels.js";
import type { CreateLogic, RoomHost, RoomLogic } from "../runtimes/logic.js";
import { TIMEOUT_SECONDS, type Place, Player } from "./player.js";
import { RoomTicker } from "./ticker.js";
import { SavedValue } from "./saved-value.js";
import { Seats } from "./seats.js";
import type { Counters } from "../counters.js";

export interface RoomOptions extends Pick<RoomHost, "game" | "settings" | "scheduler" | "log" | "lobby"> {
  roomLease: RoomLease;
  createLogic: CreateLogic;
  random: () => number;
  counters: Counters;
  /** Another process would start it again. */
  mayOutliveProcess: boolean;
  /** Its occupancy has changed, perhaps by seating this player. */
  onChanged: (room: Room, uid?: number) => void;
  onCrashed: () => void;
  /** A room that is moving leaves a handoff. */
  onClosed: (handoff: Handoff | undefined) => void;
  /** The room has finished with a player. */
  release: (session: Session) => void;
  onReloadFailed: Place["onReloadFailed"];
}

/** What the players and the logic are told when a room goes to another process. */
const MOVING = "moving";

/** A start that takes longer than this is taken for a loop that runs as long as the room. */
const START_TIMEOUT_SECONDS = 3;
/** For the stop, when a player's leave has used up all the time. */
const LAST_CHANCE_SECONDS = 0.5;

/** One running room: its logic, its tick, its players, and its orderly end. */
export class Room implements Place {
  readonly roomLease: RoomLease;
  readonly host: RoomHost;
  readonly logic: RoomLogic;
  readonly counters: Counters;
  readonly onReloadFailed: Place["onReloadFailed"];
  /** Those who are connected. */
  readonly players = new Map<number, Player>();
  readonly seats: Seats;
  /** Those who are not connected, but whose leave has yet to end. */
  private readonly leaving = new Set<Player>();
  private readonly roomTicker: RoomTicker;
  private readonly saved: SavedValue;
  /** As of the last edit that this room took. */
  private game: Game;
  private state: "open" | "closing" | "stopping" | "closed" = "open";
  private isRunning = false;
  hasCrashed = false;
  private hasStarted = false;
  private startTimer: Timer | undefined;
  /** Ends the room when it has become empty. */
  private whenEmpty: (() => void) | undefined;
  private isWindingDown = false;
  private reason = "empty";
  private handoff: Handoff | undefined;
  private deadline: Timer | undefined;

  /** Throws if the logic fails to start. */
  constructor(private readonly options: RoomOptions) {
    const { roomLease, game, settings, scheduler, log, lobby, random } = options;
    let failure: Error | undefined;
    const handoff = roomLease.handoff === undefined ? undefined : readHandoff(roomLease.handoff);
    this.saved = new SavedValue(handoff?.saved, scheduler);
    this.roomLease = Object.assign(roomLease, { handoff: undefined });
    this.game = game;
    this.counters = options.counters;
    this.onReloadFailed = options.onReloadFailed;
    this.whenEmpty = roomLease.name === MAIN ? undefined : () => this.close("empty");
    this.seats = new Seats(roomLease.capacity, this.players, scheduler, () => this.onEmptier());
    if (handoff !== undefined) this.seats.inherit(handoff, game.settings.seatTimeout);
    const { wake } = (this.roomTicker = new RoomTicker(scheduler, settings.tickRate, (seconds) =>
      this.tick(seconds),
    ));
    const { viewRange } = game.settings;
    const level = () => levelOf(this.game, roomLease.kind);
    this.host = {
      name: roomLease.name,
      kind: roomLease.kind,
      epoch: roomLease.epoch,
      options: roomLease.options === undefined ? undefined : Buffer.from(roomLease.options, "base64"),
      saved: () => this.saved.bytes,
      game,
      settings,
      scheduler,
      log,
      lobby,
      world: new World({ clock: serverClock(scheduler), viewRange, level, seed: random, wake }),
      wake,
      kick: (uid, reason) => this.kick(uid, reason),
      lock: (isLocked) => (this.seats.lock(isLocked), this.report()),
      close: (reason) => this.close(reason),
      crash: (report, summary) => {
        if (this.isRunning) this.crash(report, summary);
        else failure = new InputError(report);
      },
    };
    try {
      this.logic = options.createLogic(this.host);
      this.logic.start((hasFailed) => this.onStartEnded(hasFailed));
      if (failure !== undefined) throw failure;
    } catch (error) {
      this.shutDown();
      this.host.world.dispose();
      throw error;
    }
    this.isRunning = true;
    this.roomTicker.start();
    this.onEmptier();
  }

  isOpen(): boolean {
    return this.state === "open";
  }

  occupancy(): Occupancy {
    const { players, seats } = this;
    const will = this.options.mayOutliveProcess ? seats.will() : undefined;
    return {
      will: will && writeHandoff(will),
      players: players.size,
      taken: seats.taken,
      isLocked: seats.isLocked || this.isWindingDown || !this.isOpen(),
    };
  }

  /** `home` is where the player finds this process again. */
  admit(session: Session, pass: string, home: string): Player {
    const { game, settings, scheduler } = this.options;
    const { uid, link, key } = session;
    const { requestTimeout, limits } = settings;
    const { gracePeriod } = game.settings;
    scheduler.cancel(this.deadline);
    this.deadline = undefined;
    const player = new Player(this, session);
    session.stage = "seated";
    link.welcome(
      { uid, room: this.roomLease.name, key, gracePeriod, requestTimeout, limits, pass, home },
      player,
    );
    this.players.set(uid, player);
    this.seats.take(uid);
    this.report(uid);
    return player;
  }

  /** Follows the logic's `prepareReload`. Without an edit, the room stays as it is. */
  finishReload(edit: Game | undefined): void {
    this.game = edit ?? this.game;
    this.logic.finishReload?.(edit !== undefined);
    this.host.wake();
  }

  /** Takes no more strangers, and has even a room that outlives its players `end` once it is empty. */
  windDown(end: () => void): void {
    this.isWindingDown = true;
    this.whenEmpty ??= end;
    this.onEmptier();
  }

  /** Ends the players' sessions, then waits for each leave and for the stop. */
  close(reason: string, mayRejoin = false): void {
    if (this.state !== "open") return;
    this.state = "closing";
    this.reason = reason;
    this.seats.stopExpecting();
    for (const player of this.players.values()) player.link.close(reason, mayRejoin);
    this.onEmptier();
  }

  /** Closes here, to start again wherever its players join it next. */
  move(): void {
    if (this.state === "open") this.handoff = this.seats.bequeath();
    this.close(MOVING, true);
  }

  onDeparted(player: Player): void {
    this.players.delete(player.uid);
    this.leaving.add(player);
    if (this.state !== "open") return;
    const seconds = this.options.game.settings.rooms[this.roomLease.kind].emptyTimeout;
    if (this.players.size === 0 && seconds > 0) this.seats.linger(seconds);
    this.onEmptier();
  }

  onGone(player: Player): void {
    this.leaving.delete(player);
    this.options.release(player.session);
    if (this.leaving.size === 0) this.checkSoon();
  }

  private tick(seconds: number): boolean {
    const { logic, host, counters } = this;
    const startedAt = counters.onTick === undefined ? 0 : performance.now();
    logic.tick(seconds);
    host.world.tick(seconds);
    counters.onTick?.(host.kind, (performance.now() - startedAt) / 1000);
    return logic.needsTicks() || !host.world.rest();
  }

  private report(uid?: number): void {
    if (this.isRunning && this.state !== "closed") this.options.onChanged(this, uid);
  }

  private onEmptier(): void {
    this.report();
    if (this.players.size === 0) this.checkSoon();
  }

  /** A room that cannot read what it saved must not play on, and save over it. */
  private onStartEnded(hasFailed: boolean): void {
    if (hasFailed && this.saved.bytes !== undefined) {
      const report = "OnStart has failed, so what the room saved is kept for its next start";
      // Later, since the logic is running now.
      if (this.isRunning) this.options.scheduler.soon(() => (this.move(), this.crash(report, "")));
      else this.host.crash(report, "");
      return;
    }
    this.saved.bytes = undefined;
    this.onStarted();
  }

  /** A stop that came before the start had loaded the room's data would save an empty room over it. */
  private onStarted(): void {
    this.hasStarted = true;
    if (this.startTimer !== undefined) this.checkSoon();
    this.options.scheduler.cancel(this.startTimer);
  }

  private kick(uid: number, reason: string): boolean {
    const player = this.players.get(uid);
    this.seats.ban(uid);
    player?.kick(reason);
    return player !== undefined;
  }

  /** Later, since the logic may be running now. */
  private checkSoon(): void {
    const { scheduler } = this.options;
    scheduler.soon(() => {
      const isEmpty = this.isOpen() && this.players.size === 0 && !this.seats.isExpecting;
      if (this.state !== "closing" && !(isEmpty && this.whenEmpty !== undefined)) return;
      this.deadline ??= scheduler.after(TIMEOUT_SECONDS, () => this.giveUp());
      if (this.leaving.size > 0) return;
      if (this.hasStarted) this.stop();
      else this.startTimer ??= scheduler.after(START_TIMEOUT_SECONDS, () => this.onStarted());
    });
  }

  private stop(): void {
    this.whenEmpty?.();
    this.state = "stopping";
    this.roomTicker.stop();
    this.logic.stop(this.reason, () => this.options.scheduler.soon(() => this.finish()));
  }

  private giveUp(): void {
    const unfinished = [...this.leaving].map(({ uid }) => `OnPlayerLeave(${uid})`);
    const what = unfinished.length === 0 ? "OnStop" : unfinished.join(", ");
    this.options.log(
      "error",
      `The room has been closing for ${TIMEOUT_SECONDS} s, and waits no longer for ${what}`,
    );
    if (this.state === "stopping") return this.finish();
    this.deadline = this.options.scheduler.after(LAST_CHANCE_SECONDS, () => this.finish());
    this.stop();
  }

  private crash(report: string, summary: string): void {
    if (this.state === "closed") return;
    this.options.log("error", `The room has stopped: ${report}`);
    this.hasCrashed = true;
    this.options.onCrashed();
    this.close(`the room has stopped: ${summary}`);
    this.finish();
  }

  private shutDown(): void {
    this.state = "closed";
    this.roomTicker.stop();
    this.seats.stopExpecting();
    this.options.scheduler.cancel(this.deadline);
    this.options.scheduler.cancel(this.startTimer);
  }

  private finish(): void {
    if (this.state === "closed") return;
    this.shutDown();
    for (const player of this.leaving) {
      player.abandon();
      this.options.release(player.session);
    }
    const handoff = this.handoff && { ...this.handoff, saved: this.saved.orLater(this.logic.saved()) };
    this.logic.dispose();
    this.host.world.dispose();
    this.options.onClosed(handoff);
  }
}
