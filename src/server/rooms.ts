import { serverClock } from "../core/clock/clock.js";
import { byteTools } from "../core/js/bytes.js";
import type { AnswerOffer } from "../core/link/channel.js";
import { LinkContext } from "../core/link/context.js";
import type { Socket, SocketListener } from "../core/link/socket.js";
import type { Log } from "../core/log.js";
import type { ClientSettings } from "../core/settings.js";
import type { Scheduler, Timer } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import type { Authenticate } from "../host/sign-in.js";
import { World } from "../world/world.js";
import { Door, type Entrant } from "./admission.js";
import { Followers } from "./followers.js";
import type { CreateLogic } from "./logic.js";
import type { Player } from "./player.js";
import { Room } from "./room.js";

const MAIN_ROOM = "main";
const ROOM_NAME = /^\P{Cc}{1,128}$/u;

/** The wait before `main` starts again doubles each time, and is forgotten once it has run this long. */
const FIRST_RESTART_SECONDS = 0.5;
const LONGEST_RESTART_SECONDS = 30;

/** After this many failures of rooms in quick succession, new ones open only this far apart. */
const FREE_FAILURES = 5;
const MS_PER_FAILURE = 3000;

/** These rooms rehearse an edit together, and one failure refuses it. The rest follow one in a turn, so that play goes on. */
const TRIAL_ROOMS = 16;

export interface RoomsOptions {
  game: Game;
  scheduler: Scheduler;
  log: Log;
  createLogic: CreateLogic;
  authenticate?: Authenticate;
  /** Makes the channels for unreliable pushes. */
  answerOffer?: AnswerOffer<Uint8Array>;
  /** An unguessable integer from 0 to 2^31-1. */
  random: () => number;
  isDev: boolean;
}

/** All of a server but its sockets: takes players to their rooms, and opens, reloads and closes those. */
export class Rooms {
  game: Game;
  private readonly rooms = new Map<string, Room>();
  /** Joins of a room that is closing, whose successor must see what it saved; or of one that cannot open yet. */
  private readonly waiting = new Set<Entrant>();
  private readonly door: Door;
  private readonly settings: ClientSettings;
  private readonly followers: Followers;
  private restart = { seconds: 0, startedAt: 0, timer: undefined as Timer | undefined };
  private cooling = { until: 0, timer: undefined as Timer | undefined };
  private onAllClosed: (() => void) | undefined;

  /** Throws if the room `main` fails to start. */
  constructor(private readonly options: RoomsOptions) {
    this.game = options.game;
    this.settings = clientSettings(options.game.settings);
    const { game, scheduler, log, random, authenticate, isDev } = options;
    const context = new LinkContext(scheduler, byteTools);
    this.door = new Door({
      settings: game.settings,
      context,
      log,
      random,
      authenticate,
      answerOffer: options.answerOffer,
      enter: (entrant) => this.enter(entrant),
    });
    this.followers = new Followers(game, context.writer, isDev, log);
    this.open(MAIN_ROOM);
  }

  accept(socket: Socket<Uint8Array>, address = ""): SocketListener<Uint8Array> {
    return this.door.accept(socket, address);
  }

  /** Applies an edit to every room and then to every client. `done` gets the report if it is refused. */
  reload(game: Game, done: (problem: string | undefined) => void): void {
    const rooms = [...this.rooms.values()].filter((room) => room.isOpen());
    const problem = reloadTogether(rooms.splice(0, TRIAL_ROOMS), game);
    if (problem !== undefined) return done(problem);
    this.game = game;
    const next = (): void => {
      const room = rooms.pop();
      if (room === undefined) {
        this.followers.update(game, this.players());
        return done(undefined);
      }
      const failure = room.isOpen() ? reloadTogether([room], game) : undefined;
      if (failure !== undefined) this.options.log("error", `This room keeps its old code: ${failure}`);
      this.options.scheduler.soon(next);
    };
    next();
  }

  reportFailedReload(problem: string): void {
    this.followers.reportFailure(problem, this.players());
  }

  /** `done` is called when every room has ended. */
  close(reason: string, done: () => void): void {
    this.onAllClosed = done;
    this.options.scheduler.cancel(this.restart.timer);
    this.options.scheduler.cancel(this.cooling.timer);
    for (const room of this.rooms.values()) room.close(reason);
    this.door.closeAll(reason);
    if (this.rooms.size === 0) done();
  }

  private enter(entrant: Entrant): void {
    const name = roomOf(entrant);
    const mayOpen = name !== MAIN_ROOM && this.cooling.timer === undefined;
    const room = this.rooms.get(name) ?? (mayOpen ? this.openFor(name) : undefined);
    if (typeof room === "string") return entrant.link.close(room);
    if (room?.isOpen() === true) {
      const player = room.admit(entrant);
      this.followers.greet(player);
      if (entrant.link.isOpen) player.join();
      return;
    }
    for (const other of this.waiting) {
      if (other.link.isOpen) break;
      this.waiting.delete(other);
    }
    this.waiting.add(entrant);
  }

  private players(): Player[] {
    return [...this.rooms.values()].flatMap((room) => [...room.players.values()]);
  }

  /** The room, or why there is none. */
  private openFor(name: string): Room | string {
    if (!ROOM_NAME.test(name)) return "a room's name has at most 128 characters, and no control characters";
    if (this.rooms.size >= this.game.settings.limits.rooms && name !== MAIN_ROOM) {
      return "the server has no space for another room (limits.rooms)";
    }
    try {
      const room = this.open(name);
      return room.isOpen() ? room : "the room closed as it started";
    } catch (error) {
      this.options.log(
        "error",
        `[${name}] The room could not start: ${error instanceof Error ? error.message : String(error)}`,
      );
      this.coolDown();
      return "the room could not start";
    }
  }

  private open(name: string): Room {
    const { scheduler, log, createLogic, random } = this.options;
    const room = new Room({
      name,
      game: this.game,
      settings: this.settings,
      scheduler,
      log: (level, text) => log(level, `[${name}] ${text}`),
      world: new World({
        clock: serverClock(scheduler),
        viewRange: this.game.settings.viewRange,
        level: () => this.game.level,
        seed: random,
      }),
      createLogic,
      closesWhenEmpty: name !== MAIN_ROOM,
      release: (entrant) => this.door.release(entrant),
      onCrashed: () => this.coolDown(),
      onClosed: () => this.onClosed(name),
      onReloadFailed: (player, problem) => this.followers.hearOfFailure(player, problem),
    });
    this.rooms.set(name, room);
    return room;
  }

  private onClosed(name: string): void {
    this.rooms.delete(name);
    if (this.onAllClosed !== undefined) {
      if (this.rooms.size === 0) this.onAllClosed();
    } else if (name === MAIN_ROOM) this.restartMain();
    else this.admitWaiting(name);
  }

  /** A runaway pauses every room, so nobody may buy such pauses one after another by opening rooms. */
  private coolDown(): void {
    const { scheduler } = this.options;
    const cooling = this.cooling;
    cooling.until = Math.max(cooling.until, scheduler.now()) + MS_PER_FAILURE;
    const reopensAt = cooling.until - FREE_FAILURES * MS_PER_FAILURE;
    if (reopensAt <= scheduler.now() || this.onAllClosed !== undefined) return;
    scheduler.cancel(cooling.timer);
    cooling.timer = scheduler.at(reopensAt, () => {
      cooling.timer = undefined;
      this.admitWaiting();
    });
  }

  private restartMain(): void {
    const { scheduler, log } = this.options;
    const restart = this.restart;
    const wasHealthy = scheduler.now() - restart.startedAt > LONGEST_RESTART_SECONDS * 1000;
    restart.seconds = Math.min(
      Math.max(wasHealthy ? 0 : restart.seconds * 2, FIRST_RESTART_SECONDS),
      LONGEST_RESTART_SECONDS,
    );
    log("info", `[${MAIN_ROOM}] The room starts again in ${restart.seconds} s`);
    restart.timer = scheduler.after(restart.seconds, () => {
      restart.startedAt = scheduler.now();
      this.openFor(MAIN_ROOM);
      if (this.rooms.has(MAIN_ROOM)) this.admitWaiting(MAIN_ROOM);
      else this.restartMain();
    });
  }

  private admitWaiting(name?: string): void {
    for (const entrant of [...this.waiting].filter((waiter) => (name ?? roomOf(waiter)) === roomOf(waiter))) {
      if (this.waiting.delete(entrant) && entrant.link.isOpen) this.enter(entrant);
    }
  }
}

function roomOf({ hello }: Entrant): string {
  return hello.room === "" ? MAIN_ROOM : hello.room;
}

/** All of these rooms take the edit, or none does. */
function reloadTogether(rooms: Room[], game: Game): string | undefined {
  const prepared: Room[] = [];
  let problem: string | undefined;
  for (const room of rooms) {
    prepared.push(room);
    problem = room.logic.prepareReload?.(game) ?? (room.isOpen() ? undefined : "it has stopped the room");
    if (problem !== undefined) {
      problem = `[${room.host.name}] ${problem}`;
      break;
    }
  }
  for (const room of prepared) room.logic.finishReload?.(problem === undefined);
  const stopped = prepared.find((room) => room.hasCrashed);
  return problem ?? (stopped && `[${stopped.host.name}] it has stopped the room`);
}
