import { inspect } from "node:util";
import { ProbeFormat } from "../../core/clock/probe-format.js";
import type { Protocol } from "../../core/codec/protocol.js";
import { byteTools } from "../../core/js/bytes.js";
import { InputError } from "../../core/js/input-error.js";
import { CLOCK_ID, type ToClient } from "../../core/rpc/calls.js";
import { DsManager } from "../../core/rpc/ds-manager.js";
import { INT32_MAX } from "../../core/settings.js";
import { RoomScript } from "../../server/runtimes/room-script.js";
import type { RoomHost, RoomLogic } from "../../server/runtimes/logic.js";
import { type Direction, RECENT_TICKS } from "./api.js";
import { Console } from "./console.js";
import { intercept, overhear, time } from "./intercept.js";
import type { Journal } from "./journal.js";
import { shorten } from "./text.js";
import { Times } from "./times.js";
import type { Exchange, Origin, Traffic } from "./traffic.js";

const LONGEST_ACCOUNT = 200;

const probeFormat = new ProbeFormat(byteTools);

export interface WatchedPlayer {
  readonly uid: number;
  /** The way to its client that the room has. */
  readonly peer: ToClient<Uint8Array>;
  /** By reply id. */
  readonly unanswered: Map<number, Exchange>;
  account: string;
  roundTrip: number | undefined;
  isAway: boolean;
  hasJoined: boolean;
}

/** Where all rooms report. */
export interface Records {
  readonly traffic: Traffic;
  readonly times: Times;
  readonly journal: Journal;
}

/** Sees what passes between the server and one room's logic, and can add to it. */
export class WatchedRoom implements Origin {
  readonly name: string;
  readonly players = new Map<number, WatchedPlayer>();
  readonly times: Times;
  readonly recentTicks: number[] = [];
  readonly handled = new Set<number>();
  /** Only a room in Lua has one. */
  readonly console: Console | undefined;
  isInjecting = false;
  private readonly traffic: Traffic;

  constructor(
    readonly host: RoomHost,
    private readonly logic: RoomLogic,
    { traffic, times, journal }: Records,
  ) {
    this.name = host.name;
    this.traffic = traffic;
    this.times = new Times(times);
    if (logic instanceof RoomScript)
      this.console = new Console(logic.script, host.settings.guards, (kind, text) =>
        journal.add(kind, text, host.name),
      );
    this.watchPlayers();
    this.watchMessages();
    this.timeHandlers();
    this.timeCallbacks();
  }

  isRunning(): boolean {
    return !(this.logic instanceof RoomScript) || this.logic.script.isRunning;
  }

  /** A room may keep its old one, if it alone has refused an edit. */
  protocol(): Protocol {
    return this.logic instanceof RoomScript ? this.logic.script.snapshot.protocol : this.host.game.protocol;
  }

  /** Sends a message as a player or as the room. Without a UID, a push goes to everyone. */
  inject(direction: Direction, uid: number | undefined, id: number, bytes: Uint8Array): void {
    const players = [...this.players.values()].filter((player) => (uid ?? player.uid) === player.uid);
    if (players.length === 0)
      throw new InputError(
        uid === undefined ? "Nobody is in the room." : `Player ${uid} is not in the room.`,
      );
    if (direction === "request" || direction === "message") {
      if (uid === undefined) throw new InputError("Choose the player that it comes from.");
      if (!players[0].hasJoined) throw new InputError(`OnPlayerJoin(${uid}) has not ended yet.`);
      // Clients count up from 1.
      let replyId = INT32_MAX;
      while (players[0].unanswered.has(replyId)) replyId--;
      this.isInjecting = true;
      this.logic.manager.receive(uid, id, direction === "request" ? replyId : 0, bytes);
    } else {
      this.isInjecting = true;
      for (const { peer } of players) peer.push(id, bytes, direction === "unreliable push");
      this.isInjecting = false;
    }
  }

  private watchPlayers(): void {
    const { logic, players } = this;
    const update = (uid: number, change: Partial<WatchedPlayer>): void =>
      void Object.assign(players.get(uid) ?? {}, change);
    intercept(logic.manager, "join", (join) => (uid, link, ...rest) => {
      const unanswered = new Map<number, Exchange>();
      const peer = this.tap(uid, link, unanswered);
      join(uid, peer, ...rest);
      players.set(uid, {
        uid,
        peer,
        unanswered,
        account: "",
        roundTrip: undefined,
        isAway: false,
        hasJoined: false,
      });
    });
    overhear(logic.manager, "leave", (uid) => players.delete(uid));
    intercept(logic, "join", (join) => (uid, account, done, ...rest) => {
      update(uid, { account: describeAccount(account) });
      join(uid, account, (...results) => (update(uid, { hasJoined: true }), done(...results)), ...rest);
    });
    overhear(logic, "away", (uid) => update(uid, { isAway: true }));
    overhear(logic, "back", (uid) => update(uid, { isAway: false }));
  }

  private watchMessages(): void {
    const hear = (uid: number, id: number, replyId: number, bytes?: Uint8Array): void => {
      const player = this.players.get(uid);
      if (player === undefined) return;
      if (id === CLOCK_ID && replyId === 0 && bytes !== undefined) {
        player.roundTrip = probeFormat.readRoundTrip(bytes) ?? player.roundTrip;
        return;
      }
      const exchange = this.traffic.record(this, replyId === 0 ? "message" : "request", uid, id, bytes);
      // What the handler sends in turn is the game's own.
      this.isInjecting = false;
      if (replyId !== 0) player.unanswered.set(replyId, exchange);
    };
    overhear(this.logic.manager, "receive", hear);
    overhear(this.logic.manager, "refuseAsTooLarge", (uid, id, replyId) => {
      // The manager also calls this for a message that it has received.
      if (this.players.get(uid)?.unanswered.has(replyId) !== true) hear(uid, id, replyId);
    });
  }

  private tap(
    uid: number,
    link: ToClient<Uint8Array>,
    unanswered: Map<number, Exchange>,
  ): ToClient<Uint8Array> {
    return {
      reply: (id, replyId, code, bytes) => {
        const request = unanswered.get(replyId);
        unanswered.delete(replyId);
        if (request !== undefined) this.traffic.recordReply(this, request, id, code, bytes);
        // The client would warn of a reply that it has not asked for.
        if (request?.isInjected !== true) link.reply(id, replyId, code, bytes);
      },
      push: (id, bytes, unreliable) => {
        if (id > 0) this.traffic.recordPush(this, uid, id, bytes, unreliable);
        link.push(id, id === CLOCK_ID ? probeFormat.askingForRoundTrip(bytes) : bytes, unreliable);
      },
    };
  }

  /** Not around `receive`, since a request may be held and start later, beside others. */
  private timeHandlers(): void {
    if (!(this.logic.manager instanceof DsManager)) return;
    const manager = this.logic.manager as DsManager<unknown, Uint8Array>;
    intercept(manager, "register", (register) => (route, handler) => {
      this.handled.add(route.id);
      return register(route, {
        ...handler,
        run: (request, message) => {
          const startedAt = performance.now();
          handler.run(request, message);
          this.times.add(request.route.constant, handler.place, performance.now() - startedAt);
        },
      });
    });
    overhear(manager, "unregister", (id) => this.handled.delete(id));
  }

  private timeCallbacks(): void {
    const { logic, recentTicks, times } = this;
    let update = 0;
    time(logic, "tick", (duration) => times.add("Tick: Update", "", (update = duration)));
    time(this.host.world, "tick", (duration) => {
      times.add("Tick: the world", "", duration);
      if (recentTicks.push(update + duration) > RECENT_TICKS) recentTicks.shift();
      update = 0;
    });
    time(logic, "join", (duration) => times.add("OnPlayerJoin", "", duration));
    time(logic, "leave", (duration) => times.add("OnPlayerLeave", "", duration));
    if (!(logic instanceof RoomScript)) return;
    time(logic.script, "call", (duration, [name]) => {
      if (name === "onTimer") times.add("Timers and waits", "", duration);
    });
  }
}

function describeAccount(account: unknown): string {
  if (account === undefined || account === null) return "";
  return shorten(inspect(account, { breakLength: Infinity, depth: 1 }), LONGEST_ACCOUNT);
}
