import { findRoute } from "../core/js/typed.js";
import { MOVE_ID } from "../core/rpc/calls.js";
import type { Scheduler, Timer } from "../core/time/scheduler.js";
import type { Game } from "../game/game.js";
import type { Log } from "../core/log.js";
import type { Bus, Subject } from "./cluster/bus.js";
import type { Directory } from "./cluster/directory.js";
import type { UserLocation } from "./cluster/store.js";
import type { Session } from "./gateway/session.js";

interface PlayerServer {
  readonly game: Game;
  readonly scheduler: Scheduler;
  readonly log: Log;
  readonly bus: Bus;
  readonly directory: Directory;
  find(name: string): { readonly game: Game } | undefined;
}

/** A message goes by its name, since two processes may differ in their ids during a deploy. */
type Push = [uid: number, name: string, bytes: Uint8Array];

const PUSH: Subject<Push> = "players.push";
const MOVE: Subject<[uid: number, room: string], boolean> = "players.move";

/** Redis serves nobody else while it looks these up. */
export const MOST_FOUND_AT_ONCE = 1000;
const MOST_WAITING_BYTES = 16 * 1024 * 1024;
/** About what a waiting push takes besides its message. */
const PUSH_BYTES = 100;
const RETRY_SECONDS = 0.2;

export const OFFLINE = "the player is in no room";
const UNREACHABLE = "the server cannot reach its directory";

/** Finds players by their UIDs, pushes to them and moves them, in whichever process each one is. */
export class PlayerRouter {
  /** The pushes of this turn, whose players are looked up together. */
  private pushes: Push[] = [];
  private waitingBytes = 0;
  /** For each session that has been told to move, the timer that ends it if it stays. */
  private readonly moves = new Map<Session, Timer>();

  constructor(
    private readonly server: PlayerServer,
    private readonly sessions: { find(uid: number): Session | undefined },
  ) {
    server.bus.handle(PUSH, (push) => this.pushHere(push));
    server.bus.handle(MOVE, ([uid, room], _, reply) => reply(this.moveHere(uid, room)));
  }

  /** Gives `done` those of the players who are in a room, or the problem. It may be called at once. */
  find(
    uids: number[],
    done: (found: UserLocation[] | undefined, problem?: string) => void,
    deadline = this.server.scheduler.now() + this.server.game.settings.requestTimeout * 1000,
  ): void {
    const { directory, scheduler } = this.server;
    directory.request("findUsers", { uids }, (found) => {
      // After a loss of data, the directory does not yet know everyone who is playing.
      if (found !== undefined && (found.isComplete || found.users.length === uids.length)) done(found.users);
      else if (scheduler.now() >= deadline || directory.isClosed) done(undefined, UNREACHABLE);
      else scheduler.after(RETRY_SECONDS, () => this.find(uids, done, deadline));
    });
  }

  /** Pushes a message at most once, after this process's earlier pushes to that player. False if too much is waiting. */
  push(uid: number, name: string, bytes: Uint8Array): boolean {
    if (this.waitingBytes >= MOST_WAITING_BYTES) return false;
    if (this.pushes.length === 0) this.server.scheduler.atEndOfTurn(() => this.flush());
    this.pushes.push([uid, name, bytes]);
    this.waitingBytes += PUSH_BYTES + bytes.length;
    return true;
  }

  /** Tells a player's client to join a room. `done` gets the problem, if there is one. */
  move({ uid, process }: UserLocation, room: string, done: (problem: string | undefined) => void): void {
    this.server.bus.ask(process, MOVE, [uid, room], (outcome) => {
      if (outcome.failure !== undefined) done("the player's process cannot be reached");
      else done(outcome.answer ? undefined : OFFLINE);
    });
  }

  close(): void {
    for (const timer of this.moves.values()) this.server.scheduler.cancel(timer);
  }

  private seated(uid: number): Session | undefined {
    const session = this.sessions.find(uid);
    return session?.room !== undefined && session.link.isOpen ? session : undefined;
  }

  /** The directory answers in order, so the pushes stay in theirs. */
  private flush(): void {
    const { bus, directory } = this.server;
    while (this.pushes.length > 0) {
      const pushes = this.pushes.splice(0, MOST_FOUND_AT_ONCE);
      directory.request("findUsers", { uids: [...new Set(pushes.map(([uid]) => uid))] }, (found) => {
        const processes = new Map(found?.users.map(({ uid, process }) => [uid, process]));
        for (const push of pushes) {
          const [uid, , bytes] = push;
          const process = processes.get(uid) ?? bus.id;
          this.waitingBytes -= PUSH_BYTES + bytes.length;
          if (process === bus.id) this.pushHere(push);
          else bus.send(process, PUSH, push);
        }
      });
    }
  }

  private pushHere([uid, name, bytes]: Push): void {
    const session = this.seated(uid);
    const room = session && this.server.find(session.roomName);
    if (room === undefined) return;
    const route = findRoute(room.game.protocol, name);
    if (route !== undefined) session!.link.push(route.id, bytes, false);
    else this.server.log("warn", `A push to player ${uid} was dropped: its room's protocol has no ${name}`);
  }

  private moveHere(uid: number, room: string): boolean {
    const { scheduler, game } = this.server;
    const session = this.seated(uid);
    if (session === undefined || session.roomName === room) return session !== undefined;
    session.link.push(MOVE_ID, Buffer.from(room), false);
    if (this.moves.has(session)) return true;
    // A client that is away has the grace period to come back and read this.
    const timer = scheduler.after(game.settings.gracePeriod + game.settings.requestTimeout, () => {
      this.moves.delete(session);
      if (session.link.isOpen) session.link.close("the client has not followed its move to another room");
    });
    this.moves.set(session, timer);
    return true;
  }
}
