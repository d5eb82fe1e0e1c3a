import { byteTools } from "../core/js/bytes.js";
import { InputError } from "../core/js/input-error.js";
import type { AnswerOffer } from "../core/link/channel.js";
import { LinkContext } from "../core/link/context.js";
import type { Socket, SocketListener } from "../core/link/socket.js";
import type { Log, LogLevel } from "../core/log.js";
import type { ClientSettings } from "../core/settings.js";
import type { Scheduler, Timer } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import { clientSettings } from "../game/settings.js";
import type { Authenticate } from "../api/host/sign-in.js";
import { Gateway } from "./gateway/gateway.js";
import { type Handoff, writeHandoff } from "./room/handoff.js";
import { Directory } from "./cluster/directory.js";
import { MemoryStore } from "./cluster/memory-store.js";
import type { Address, RoomLease, DirectoryStore } from "./cluster/store.js";
import { Followers } from "./reload/followers.js";
import { explainUnknownKind, findKind, MADE_UP, MAIN, planOf } from "./kinds.js";
import { Lobby } from "../services/rooms/lobby.js";
import type { CreateLogic } from "./runtimes/logic.js";
import type { Player } from "./room/player.js";
import { randomTexts } from "./random-text.js";
import { spreadEdit, tryEdit } from "./reload/reload-rooms.js";
import { Room } from "./room/room.js";
import { RestartBackoff } from "./restart-backoff.js";
import { Counters } from "./counters.js";
import { type LocalRooms, JoinRouter } from "./gateway/join-router.js";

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
  /** For one process among several. */
  cluster?: { store: DirectoryStore; address: Address };
}

/** A private room goes to the process that its first player reaches, which spreads them; or after this long to its creator. */
const FIRST_PLAYER_SECONDS = 1;
/** A proxy takes a moment to notice that a process is no longer ready. */
const LAST_REDIRECTS_SECONDS = 1;

/** All of a server but its sockets: opens, reloads and closes its rooms. */
export class Rooms implements LocalRooms {
  game: Game;
  readonly counters = new Counters();
  readonly directory: Directory;
  private readonly rooms = new Map<string, Room>();
  private readonly gateway: Gateway;
  private readonly lobby: Lobby;
  private readonly settings: ClientSettings;
  private readonly followers: Followers;
  private readonly restartBackoff: RestartBackoff;
  private cannotStartMain = false;
  private mainRestart: Timer | undefined;
  private stopping: { reason: string; onAllClosed: () => void } | undefined;

  /** A process that runs alone throws if the room `main` fails to start. */
  constructor(private readonly options: RoomsOptions) {
    const { game, scheduler, log, random, isDev, cluster } = options;
    const { settings } = game;
    const context = new LinkContext(scheduler, byteTools);
    const randomText = randomTexts(random);
    const makeUpName = (kind: string): string => kind + MADE_UP + randomText(93);
    const store = cluster?.store ?? new MemoryStore(() => scheduler.origin + scheduler.now());
    const directory = new Directory({ store, address: cluster?.address, scheduler, log, randomText });
    const common = { settings, scheduler, log, directory, makeUpName };
    const joinRouter = new JoinRouter({
      ...common,
      localRooms: this,
      passOf: (session) => this.gateway.passOf(session),
      onSeated: (player) => {
        this.counters.noteJoin(player.session.hello);
        this.followers.greet(player);
        if (player.link.isOpen) player.join();
      },
    });
    this.game = game;
    this.directory = directory;
    this.settings = clientSettings(settings);
    this.restartBackoff = new RestartBackoff(scheduler);
    this.followers = new Followers(game, context.writer, isDev, log);
    this.gateway = new Gateway({
      ...options,
      ...common,
      context,
      randomText,
      counters: this.counters,
      enter: (session) => joinRouter.place(session),
    });
    this.lobby = new Lobby({
      ...common,
      obstacle: () => (cluster === undefined ? this.obstacle() : undefined),
      onCreated: (name, isPublic, done) => {
        // A public room is offered only once it has an owner.
        if (cluster === undefined || isPublic) return this.claim(name, done);
        scheduler.after(FIRST_PLAYER_SECONDS, () => this.claim(name));
        done();
      },
    });
    directory.start({
      takesRooms: () => this.obstacle() === undefined,
      rooms: () => this.all().map((room) => ({ ...room.roomLease, ...room.occupancy() })),
      visits: () => this.gateway.userClaims.visits(),
      onRoomLost: (name) => this.find(name)?.close("the room has started in another process", true),
      onEvicted: (uid, visit) => this.gateway.userClaims.evict(uid, visit),
      onBeat: () => cluster !== undefined && this.claim(MAIN),
    });
    if (cluster === undefined) this.claim(MAIN, undefined, (roomLease) => this.start(roomLease));
  }

  accept(socket: Socket<Uint8Array>, address = "", isTcp = false): SocketListener<Uint8Array> {
    return this.gateway.accept(socket, address, isTcp);
  }

  all(): Room[] {
    return [...this.rooms.values()];
  }

  players(): Player[] {
    return this.all().flatMap((room) => [...room.players.values()]);
  }

  /** Whether newcomers should be sent here. */
  isReady(): boolean {
    return this.stopping === undefined && this.directory.isInTouch && !this.cannotStartMain;
  }

  find(name: string): Room | undefined {
    return this.rooms.get(name);
  }

  mayOpen(name: string): boolean {
    const isUnhindered = name === MAIN ? this.stopping === undefined : this.obstacle() === undefined;
    return isUnhindered && this.restartBackoff.allows(name === MAIN);
  }

  obstacle(): string | undefined {
    const isFull = this.rooms.size >= this.game.settings.limits.rooms;
    return (
      this.stopping?.reason ??
      (isFull ? "the server has no space for another room (limits.rooms)" : undefined)
    );
  }

  open(roomLease: RoomLease): Room | undefined {
    try {
      // The grant may have been on its way as this process began to stop.
      if (this.stopping === undefined) return this.start(roomLease);
    } catch (error) {
      const problem = error instanceof Error ? error.message : String(error);
      this.logIn(roomLease.name, "error", `The room could not start: ${problem}`);
      this.cannotStartMain ||= roomLease.name === MAIN;
      this.noteFailure();
    }
    this.onClosed(roomLease.name, undefined);
    return undefined;
  }

  /** Applies an edit to every room and then to every client. `done` gets the report if it is refused. */
  reload(game: Game, done: (problem: string | undefined) => void): void {
    const rest = tryEdit(this.all(), game);
    if (typeof rest === "string") return done(rest);
    this.game = game;
    this.cannotStartMain = false;
    spreadEdit(rest, game, this.options.scheduler, () => {
      this.followers.update(game, this.players());
      done(undefined);
    });
  }

  reportFailedReload(problem: string): void {
    this.followers.reportFailure(problem, this.players());
  }

  /**
   * Opens no more rooms, and gives those that run `drainSeconds` to end. The rest then close, or in a cluster
   * move. `done` is called when all is over.
   */
  close(reason: string, done: () => void, drainSeconds = 0): void {
    const { scheduler, cluster } = this.options;
    const end = (room: Room): void => (cluster === undefined ? room.close(reason) : room.move());
    const deadline = scheduler.after(drainSeconds, () => this.all().forEach(end));
    const onAllClosed = (): void => {
      scheduler.cancel(deadline);
      const finish = (): void => (this.gateway.closeAll(reason), this.directory.resign(done));
      if (cluster === undefined) finish();
      else scheduler.after(LAST_REDIRECTS_SECONDS, finish);
    };
    this.stopping = { reason, onAllClosed };
    scheduler.cancel(this.mainRestart);
    this.directory.beat();
    if (this.rooms.size === 0) return onAllClosed();
    for (const room of this.all()) {
      if (drainSeconds === 0) end(room);
      else room.windDown(() => end(room));
    }
  }

  /** Takes a room that nobody has, if this process may. */
  private claim(
    name: string,
    done?: () => void,
    open: (roomLease: RoomLease) => unknown = (roomLease) => this.open(roomLease),
  ): void {
    if (this.rooms.has(name) || !this.mayOpen(name)) return done?.();
    const plan = name === MAIN ? planOf(MAIN, this.game.settings.rooms[MAIN]) : undefined;
    this.directory.ask("claimRoom", { name, plan, mayOwn: true }, (placement) => {
      if (placement?.status === "granted") open(placement.roomLease);
      done?.();
    });
  }

  private start(roomLease: RoomLease): Room {
    const { scheduler, createLogic, random } = this.options;
    const { name, kind } = roomLease;
    const { game, settings, lobby, counters } = this;
    if (findKind(game.settings, kind) === undefined)
      throw new InputError(explainUnknownKind(game.settings, kind));
    const room = new Room({
      roomLease,
      game,
      settings,
      scheduler,
      lobby,
      counters,
      mayOutliveProcess: this.options.cluster !== undefined,
      createLogic,
      random,
      log: (level, text) => this.logIn(name, level, text),
      release: (session) => this.gateway.userClaims.release(session),
      onChanged: (changed, uid) => this.directory.tell("updateRoom", { name, uid, ...changed.occupancy() }),
      onCrashed: () => this.noteFailure(),
      onClosed: (handoff) => this.onClosed(name, handoff),
      onReloadFailed: (player, problem) => this.followers.hearOfFailure(player, problem),
    });
    this.rooms.set(name, room);
    if (kind === MAIN) this.cannotStartMain = false;
    return room;
  }

  private logIn(room: string, level: LogLevel, text: string): void {
    if (level === "error") this.counters.errors++;
    this.options.log(level, `[${room}] ${text}`, room);
  }

  private noteFailure(): void {
    this.counters.crashes++;
    this.restartBackoff.noteFailure();
  }

  private onClosed(name: string, handoff: Handoff | undefined): void {
    if (handoff === undefined) {
      this.directory.tell("releaseRoom", { name });
      return this.forget(name);
    }
    this.directory.insist("releaseRoom", { name, handoff: writeHandoff(handoff) }, (isStored) => {
      if (isStored === undefined)
        this.logIn(name, "error", "The directory is out of reach, so what OnStop returned is lost");
      this.forget(name);
    });
  }

  private forget(name: string): void {
    const { scheduler } = this.options;
    const wasOpen = this.rooms.delete(name);
    if (this.stopping !== undefined) {
      if (wasOpen && this.rooms.size === 0) this.stopping.onAllClosed();
    } else if (name === MAIN) {
      const seconds = this.restartBackoff.noteEndOfMain();
      this.logIn(MAIN, "info", `The room starts again in ${seconds} s`);
      this.mainRestart = scheduler.after(seconds, () => this.claim(MAIN));
    }
  }
}
