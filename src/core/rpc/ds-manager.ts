import { type Clock, serverClock } from "../clock/clock.js";
import { ProbeFormat } from "../clock/probe-format.js";
import type { Writer } from "../codec/adapter.js";
import { type MessageLimits, tooManyBytes } from "../codec/fault.js";
import type { Route } from "../codec/protocol.js";
import { dictionary, Queue } from "../collections.js";
import { INT32_MAX } from "../settings.js";
import type { Timer } from "../time/scheduler.js";
import {
  CLOCK_ID,
  describeFault,
  downLimits,
  encodeFailure,
  type Environment,
  type Outcome,
  EXTEND_TIMEOUT_ID,
  type ToClient,
  upLimits,
} from "./calls.js";
import { NetError, SUCCESS } from "./net-error.js";

/** A message whose handler has started. */
export interface Request {
  readonly uid: number;
  readonly route: Route;
  /** 0 when the client wants no answer. */
  readonly replyId: number;
  /** Unlike the reply id, this is never used again, not even by the same player in a later session. */
  readonly ticket: number;
  timer: Timer | undefined;
  /** The code with which it ended, if that was without its handler's answer. */
  abandonedWith: number | undefined;
  onAbandoned: ((this: void) => void) | undefined;
}

export interface Handler<Value> {
  /** Where it was registered, as `file:line`. */
  readonly place: string;
  /** Its requests hold up no later ones. */
  readonly concurrent: boolean;
  readonly warnAfter: number | undefined;
  readonly timeout: number | undefined;
  readonly run: (this: void, request: Request, message: Value) => void;
}

interface Held<Bytes> {
  readonly id: number;
  readonly replyId: number;
  readonly bytes: Bytes;
}

/** The containers are made when first needed, since most players never need them. */
interface Player<Bytes> {
  readonly uid: number;
  readonly peer: ToClient<Bytes>;
  /** The unanswered request that holds up the later ones. */
  blocker: Request | undefined;
  concurrent: Map<number, Request> | undefined;
  held: Queue<Held<Bytes>> | undefined;
  heldBytes: number;
  /** A task that starts the next held request is on the scheduler. */
  isReleased: boolean;
  /** The held requests that `startReleased` has started since that task last ran. */
  earlyStarts: number;
  /** How long the held requests last waited for the player to read, in seconds; or 0. */
  readDelay: number;
  complaints: number;
}

/** Past this many lines about one player's bad messages the log hears no more, so nobody can flood it. */
const MOST_COMPLAINTS = 50;
/** Promises that settle at once would otherwise work through a whole queue in one turn. */
const MOST_EARLY_STARTS = 16;
/** The wait until a player who is behind with reading is looked at again doubles between these. */
const FIRST_READ_DELAY_SECONDS = 0.001;
const LONGEST_READ_DELAY_SECONDS = 0.25;

/** The server's end of messaging, for one room. Its peers must not deliver from inside a call to them. */
export class DsManager<Value, Bytes> {
  readonly clock: Clock;
  /** How many of one player's held requests start in one task of the scheduler. */
  protected readonly startsPerTask: number = Infinity;
  private readonly probeFormat: ProbeFormat<Bytes>;
  private readonly handlers = dictionary<number, Handler<Value>>();
  private readonly players = new Map<number, Player<Bytes>>();
  private readonly up: MessageLimits;
  private readonly down: MessageLimits;
  private readonly writer: Writer<Bytes>;
  /** The players in order of joining; made again after a change, so that a broadcast allocates nothing. */
  private roster: Player<Bytes>[] | undefined = undefined;
  private tickets = 0;

  constructor(protected readonly environment: Environment<Value, Bytes>) {
    this.up = upLimits(environment.settings.limits);
    this.down = downLimits(environment.settings.limits);
    this.writer = environment.codec.tools.newWriter();
    this.clock = serverClock(environment.scheduler);
    this.probeFormat = new ProbeFormat(environment.codec.tools);
  }

  register(route: Route, handler: Handler<Value>): boolean {
    const first = this.handlers[route.id];
    if (first === undefined) this.handlers[route.id] = handler;
    else {
      const text = `${route.constant} already has a handler, registered at ${first.place}, which is kept`;
      this.environment.log("warn", `${handler.place}: ${text}`);
    }
    return first === undefined;
  }

  hasHandler(id: number): boolean {
    return this.handlers[id] !== undefined;
  }

  unregister(id: number): void {
    this.handlers[id] = undefined;
  }

  join(uid: number, peer: ToClient<Bytes>): void {
    this.leave(uid);
    this.players.set(uid, {
      uid,
      peer,
      blocker: undefined,
      concurrent: undefined,
      held: undefined,
      heldBytes: 0,
      isReleased: false,
      earlyStarts: 0,
      readDelay: 0,
      complaints: 0,
    });
    this.roster = undefined;
  }

  /** Answers the player's waiting requests, for a peer that can still hear. */
  leave(uid: number): void {
    const player = this.players.get(uid);
    if (player === undefined) return;
    this.players.delete(uid);
    this.roster = undefined;
    const unanswered = player.concurrent === undefined ? [] : [...player.concurrent.values()];
    if (player.blocker !== undefined) unanswered.push(player.blocker);
    for (const request of unanswered) this.abandon(player, request, NetError.E_DISCONNECTED);
    this.dropHeld(player, NetError.E_DISCONNECTED);
  }

  /** The UIDs of the players, in order of joining. */
  uids(): number[] {
    return this.everyone().map((player) => player.uid);
  }

  receive(uid: number, id: number, replyId: number, bytes: Bytes): void {
    const player = this.players.get(uid);
    if (player === undefined) return;
    if (id === CLOCK_ID && replyId === 0) return this.answerProbe(player.peer, bytes);
    if (player.held !== undefined && player.blocker === undefined) {
      this.startHeld(player);
      // One of those handlers may have removed the player.
      if (!this.players.has(uid)) return;
    }
    if (replyId === 0) return this.start(player, id, replyId, bytes);
    const isNext = player.blocker === undefined && player.held === undefined;
    if (isNext && !this.isBehind(uid)) return this.start(player, id, replyId, bytes);
    this.hold(player, id, replyId, bytes);
    if (isNext) this.release(player);
  }

  /** The answer is unreliable: one that had to be sent again would be too late to be of use. */
  private answerProbe(peer: ToClient<Bytes>, probe: Bytes): void {
    const answer = this.probeFormat.answer(probe, this.clock.now());
    if (answer !== undefined) peer.push(CLOCK_ID, answer, true);
  }

  /** For a message whose bytes the transport has not kept. */
  refuseAsTooLarge(uid: number, id: number, replyId: number): void {
    const player = this.players.get(uid);
    if (player === undefined) return;
    this.refuse(player, id, replyId, NetError.E_TOO_LARGE, tooManyBytes(this.up).reason);
  }

  /** With a `ticket` of 0, answers whichever request has this reply id. */
  reply(
    uid: number,
    replyId: number,
    ticket: number,
    error: number,
    route: Route | undefined,
    message: Value | undefined,
  ): Outcome {
    if (replyId === 0) return SUCCESS;
    const { codec, log } = this.environment;
    const id = route === undefined || message === undefined ? 0 : route.id;
    const bytes = id === 0 ? undefined : codec.encode(route!.type, message, this.down);
    const outcome = id !== 0 && bytes === undefined ? encodeFailure(this.environment, route!) : SUCCESS;
    if (typeof outcome === "string") return outcome;
    const player = this.players.get(uid);
    const request = player === undefined ? undefined : findRequest(player, replyId, ticket);
    // A handler cannot help it if its player leaves while it waits, so that is no reason for a warning.
    if (player === undefined && ticket !== 0) return NetError.E_DISCONNECTED;
    if (request === undefined) {
      const why =
        player === undefined
          ? "that player is not in the room"
          : "it is late, or a second reply, or that player never sent such a request";
      log("warn", `The reply to request ${replyId} of player ${uid} was dropped: ${why}`);
      return player === undefined ? NetError.E_DISCONNECTED : NetError.E_BAD_REPLY;
    }
    this.end(player!, request);
    if (outcome === SUCCESS) player!.peer.reply(id, replyId, error, bytes);
    else player!.peer.reply(0, replyId, outcome, undefined);
    return outcome;
  }

  /** Answers for a handler that threw, unless it had answered already. */
  fail(uid: number, replyId: number, ticket: number): void {
    const player = this.players.get(uid);
    if (player === undefined || findRequest(player, replyId, ticket) === undefined) return;
    this.reply(uid, replyId, ticket, NetError.E_HANDLER_ERROR, undefined, undefined);
  }

  send(uid: number, route: Route, message: Value | undefined, unreliable: boolean): Outcome {
    const bytes = this.environment.codec.encode(route.type, message, this.down);
    if (bytes === undefined) return encodeFailure(this.environment, route);
    const player = this.players.get(uid);
    if (player === undefined) return NetError.E_DISCONNECTED;
    player.peer.push(route.id, bytes, unreliable);
    return SUCCESS;
  }

  /** A player who is named twice gets the message once, and one who has left is passed over. */
  multicast(uids: readonly number[], route: Route, message: Value | undefined, unreliable: boolean): Outcome {
    const bytes = this.environment.codec.encode(route.type, message, this.down);
    if (bytes === undefined) return encodeFailure(this.environment, route);
    for (const uid of new Set(uids)) this.players.get(uid)?.peer.push(route.id, bytes, unreliable);
    return SUCCESS;
  }

  broadcast(route: Route, message: Value | undefined, unreliable: boolean): Outcome {
    const bytes = this.environment.codec.encode(route.type, message, this.down);
    if (bytes === undefined) return encodeFailure(this.environment, route);
    for (const player of this.everyone()) player.peer.push(route.id, bytes, unreliable);
    return SUCCESS;
  }

  /** For a request that waited long before it got here: has the client's timer start again, if it is still running. */
  announceLateStart(uid: number, replyId: number): void {
    const player = this.players.get(uid);
    const request = player === undefined ? undefined : findRequest(player, replyId, 0);
    if (request === undefined) return;
    this.extendTimeout(
      player!.peer,
      replyId,
      this.handlers[request.route.id]?.timeout ?? this.environment.settings.requestTimeout,
    );
  }

  /** The reply ids of a player's requests that are running or waiting here. */
  unanswered(uid: number): number[] {
    const player = this.players.get(uid);
    if (player === undefined) return [];
    const replyIds = player.held?.toArray().map((held) => held.replyId) ?? [];
    if (player.blocker !== undefined) replyIds.push(player.blocker.replyId);
    return player.concurrent === undefined ? replyIds : [...replyIds, ...player.concurrent.keys()];
  }

  /** Tells a client to wait this long for the answer to a request. */
  extendTimeout(peer: ToClient<Bytes>, replyId: number, seconds: number): void {
    const writer = this.writer;
    writer.varint(0, replyId);
    writer.varint(0, Math.min(Math.ceil(seconds * 1000), INT32_MAX));
    peer.push(EXTEND_TIMEOUT_ID, writer.finish(), false);
  }

  /** Starts a player's next held request now, where it would otherwise start later in the turn. */
  startReleased(uid: number): void {
    const player = this.players.get(uid);
    if (player === undefined || player.held === undefined || player.earlyStarts >= MOST_EARLY_STARTS) return;
    player.earlyStarts++;
    this.startHeld(player);
  }

  /** Whether a player has so much still to read that its requests wait, since their replies would only pile up. */
  protected isBehind(_uid: number): boolean {
    return false;
  }

  /** Whether a debugger has stopped any room since this time. A request's timeout then starts again. */
  protected hasStoppedSince(_time: number): boolean {
    return false;
  }

  /** The reason why a message's handler may not start now, if there is one. */
  protected refusalOf(_uid: number, _id: number, _bytes: Bytes): string | undefined {
    return undefined;
  }

  protected decode(_uid: number, route: Route, bytes: Bytes): Value | undefined {
    return this.environment.codec.decode(route.type, bytes, this.up);
  }

  private everyone(): Player<Bytes>[] {
    this.roster ??= [...this.players.values()];
    return this.roster;
  }

  private hold(player: Player<Bytes>, id: number, replyId: number, bytes: Bytes): void {
    const { codec, settings } = this.environment;
    const size = codec.tools.size(bytes);
    if (size > this.up.bytes) {
      this.refuseAsTooLarge(player.uid, id, replyId);
    } else if (
      (player.held?.size ?? 0) >= settings.limits.waitingMessages ||
      player.heldBytes + size > settings.limits.waitingBytes
    ) {
      this.refuse(
        player,
        id,
        replyId,
        NetError.E_QUEUE_FULL,
        "too many of that player's requests are waiting",
      );
    } else {
      player.held ??= new Queue();
      player.held.push({ id, replyId, bytes: codec.tools.keep(bytes) });
      player.heldBytes += size;
    }
  }

  private takeHeld(player: Player<Bytes>): Held<Bytes> | undefined {
    const next = player.held?.shift();
    if (next === undefined || player.held!.size === 0) player.held = undefined;
    if (next !== undefined) player.heldBytes -= this.environment.codec.tools.size(next.bytes);
    return next;
  }

  private startHeld(player: Player<Bytes>): void {
    for (let started = 0; player.blocker === undefined; started++) {
      if (started >= this.startsPerTask) return this.release(player);
      if (player.held !== undefined && this.isBehind(player.uid)) {
        const doubled = Math.max(player.readDelay * 2, FIRST_READ_DELAY_SECONDS);
        if (!player.isReleased) player.readDelay = Math.min(doubled, LONGEST_READ_DELAY_SECONDS);
        return this.release(player);
      }
      player.readDelay = 0;
      const next = this.takeHeld(player);
      if (next === undefined) return;
      this.start(player, next.id, next.replyId, next.bytes);
    }
  }

  private start(player: Player<Bytes>, id: number, replyId: number, bytes: Bytes): void {
    const { protocol, codec, settings } = this.environment;
    const handler = this.handlers[id];
    const route = protocol.route(id);
    if (handler === undefined || route === undefined)
      return this.refuse(player, id, replyId, NetError.E_NO_HANDLER, "it has no handler");
    const concurrent = player.concurrent;
    if (concurrent !== undefined && replyId !== 0) {
      if (concurrent.has(replyId)) {
        return this.refuse(player, id, replyId, NetError.E_BAD_MESSAGE, "its reply id is still in use");
      }
      if (handler.concurrent && concurrent.size >= settings.limits.waitingMessages) {
        return this.refuse(player, id, replyId, NetError.E_QUEUE_FULL, "too many requests are unanswered");
      }
    }
    const refusal = this.refusalOf(player.uid, id, bytes);
    if (refusal !== undefined) return this.refuse(player, id, replyId, NetError.E_QUEUE_FULL, refusal);
    const message = this.decode(player.uid, route, bytes);
    if (message === undefined) {
      const fault = codec.decodeFault();
      const code = fault.kind === "invalid" ? NetError.E_BAD_MESSAGE : NetError.E_TOO_LARGE;
      return this.refuse(player, id, replyId, code, describeFault(route, fault));
    }
    this.tickets++;
    const request = {
      uid: player.uid,
      route,
      replyId,
      ticket: this.tickets,
      timer: undefined,
      abandonedWith: undefined,
      onAbandoned: undefined,
    };
    if (replyId === 0) return handler.run(request, message);
    if (handler.concurrent) {
      player.concurrent ??= new Map();
      player.concurrent.set(replyId, request);
    } else player.blocker = request;
    handler.run(request, message);
    // Most handlers have answered by now, and so never cost a timer.
    if (findRequest(player, replyId, request.ticket) !== undefined) this.watch(player, request, handler);
  }

  private refuse(player: Player<Bytes>, id: number, replyId: number, code: number, why: string): void {
    if (replyId !== 0) player.peer.reply(0, replyId, code, undefined);
    player.complaints++;
    if (player.complaints > MOST_COMPLAINTS) return;
    const name = this.environment.protocol.route(id)?.constant ?? `The unknown message ${id}`;
    const last =
      player.complaints === MOST_COMPLAINTS ? " (no more of this player's refusals are logged)" : "";
    this.environment.log("warn", `${name} from player ${player.uid} was refused: ${why}${last}`);
  }

  private watch(player: Player<Bytes>, request: Request, handler: Handler<Value>): void {
    const { scheduler, settings, log } = this.environment;
    const timeout = handler.timeout ?? settings.requestTimeout;
    const warnAfter = Math.min(handler.warnAfter ?? settings.requestWarnAfter, timeout);
    const startedAt = scheduler.now();
    if (timeout > settings.requestTimeout) this.extendTimeout(player.peer, request.replyId, timeout);
    request.timer = scheduler.at(startedAt + warnAfter * 1000, () => {
      if (this.hasStoppedSince(startedAt)) return this.watchAgain(player, request, handler);
      const subject = `${request.route.constant} from player ${player.uid}`;
      const place = `its handler is at ${handler.place}`;
      if (warnAfter < timeout) log("warn", `${subject} is still unanswered after ${warnAfter} s; ${place}`);
      request.timer = scheduler.at(startedAt + timeout * 1000, () => {
        if (this.hasStoppedSince(startedAt)) return this.watchAgain(player, request, handler);
        log("error", `${subject} timed out after ${timeout} s; ${place}`);
        this.timeOut(player, request);
      });
    });
  }

  private watchAgain(player: Player<Bytes>, request: Request, handler: Handler<Value>): void {
    this.extendTimeout(player.peer, request.replyId, this.environment.settings.requestTimeout);
    this.watch(player, request, handler);
  }

  private timeOut(player: Player<Bytes>, request: Request): void {
    const wasBlocking = player.blocker === request;
    this.abandon(player, request, NetError.E_TIMEOUT);
    // They were sent on the understanding that this one would be done first.
    if (wasBlocking) this.dropHeld(player, NetError.E_CANCELLED);
  }

  private abandon(player: Player<Bytes>, request: Request, code: number): void {
    this.end(player, request);
    player.peer.reply(0, request.replyId, code, undefined);
    request.abandonedWith = code;
    if (request.onAbandoned !== undefined) this.environment.scheduler.soon(request.onAbandoned);
  }

  private dropHeld(player: Player<Bytes>, code: number): void {
    for (let next = this.takeHeld(player); next !== undefined; next = this.takeHeld(player)) {
      player.peer.reply(0, next.replyId, code, undefined);
    }
  }

  private end(player: Player<Bytes>, request: Request): void {
    const scheduler = this.environment.scheduler;
    if (request.timer !== undefined) scheduler.cancel(request.timer);
    if (player.blocker !== request) {
      player.concurrent!.delete(request.replyId);
      return;
    }
    player.blocker = undefined;
    this.release(player);
  }

  /** Held requests start later, and never inside `reply`, so that the code after a reply runs before the next handler. */
  private release(player: Player<Bytes>): void {
    if (player.held === undefined || player.isReleased) return;
    player.isReleased = true;
    const { scheduler } = this.environment;
    const task = (): void => {
      player.isReleased = false;
      player.earlyStarts = 0;
      this.startHeld(player);
    };
    if (player.readDelay === 0) scheduler.soon(task);
    else scheduler.after(player.readDelay, task);
  }
}

function findRequest<Bytes>(player: Player<Bytes>, replyId: number, ticket: number): Request | undefined {
  const blocker = player.blocker;
  const request =
    blocker !== undefined && blocker.replyId === replyId ? blocker : player.concurrent?.get(replyId);
  return request !== undefined && (ticket === 0 || ticket === request.ticket) ? request : undefined;
}
