import { ClientClock } from "../clock/client-clock.js";
import type { Reader } from "../codec/adapter.js";
import { type MessageLimits, tooManyBytes } from "../codec/fault.js";
import type { Route } from "../codec/protocol.js";
import { Queue } from "../collections.js";
import { warnOnce } from "../log.js";
import { CHANGES_ID, CONTROL_ID, POSES_ID, SNAPSHOT_ID } from "../replica/format.js";
import { type EntityEvents, Replica } from "../replica/replica.js";
import type { Limits } from "../settings.js";
import {
  CLOCK_ID,
  describeFault,
  downLimits,
  encodeFailure,
  type Environment,
  type Outcome,
  EXTEND_TIMEOUT_ID,
  MOVE_ID,
  type ToClient,
  type ToDs,
  upLimits,
} from "./calls.js";
import { InFlight } from "./in-flight.js";
import { NetError, SUCCESS } from "./net-error.js";

/**
 * Where a client manager's results go. A `Callback` is whatever the host passed to `send`.
 * @noSelf
 */
export interface ClientEvents<Value, Callback> {
  /** Exactly once for each callback. There is a route and a message only when the reply has a body. */
  onReply: (callback: Callback, error: number, route: Route | undefined, message: Value | undefined) => void;
  onPush: (route: Route, message: Value) => void;
  /** True for a request that need not be sent any more. */
  isWithdrawn?: (callback: Callback) => boolean;
  /** Once in each session. */
  onClockReady?: () => void;
}

/**
 * Sees a client's traffic, to measure it.
 * @noSelf
 */
export interface TrafficWatcher<Callback> {
  /** At each try to begin a session. */
  onJoining: () => void;
  onSend: (callback: Callback | undefined) => void;
  onReply: (callback: Callback, error: number) => void;
  /** Of the game's own messages. */
  onPush: () => void;
}

/** How prediction takes part in a session. */
export interface PredictionHooks<Bytes> {
  onConnected(): void;
  setAway(isAway: boolean): void;
  onDisconnected(): void;
  /** Takes a push with `CONTROL_ID` or `SNAPSHOT_ID`. */
  receive(id: number, bytes: Bytes): void;
  /** Returns what the game is to hear of a tick. */
  filter(events: EntityEvents<Bytes>): EntityEvents<Bytes>;
  /** Returns true if it will send this acknowledgement of a keyframe itself. */
  holdAcknowledgement(bytes: Bytes): boolean;
}

interface Unsent<Bytes, Callback> {
  readonly id: number;
  readonly bytes: Bytes;
  readonly callback: Callback | undefined;
}

/** A client's end of messaging. Its peer must not deliver from inside a call to it. */
export class ClientManager<Value, Bytes, Callback> implements ToClient<Bytes> {
  readonly inFlight: InFlight<Callback>;
  readonly clock: ClientClock<Bytes>;
  /** Hears what each tick does to the entities in view, and that all are removed when the session ends. */
  onEntities: ((this: void, events: EntityEvents<Bytes>) => void) | undefined = undefined;
  watcher: TrafficWatcher<Callback> | undefined = undefined;
  prediction: PredictionHooks<Bytes> | undefined = undefined;
  /** The server has told the client to join this room. */
  onMove: ((this: void, room: string) => void) | undefined = undefined;
  peer: ToDs<Bytes> | undefined = undefined;
  /** Made when a session's first entity comes. */
  replica: Replica<Bytes> | undefined = undefined;
  /** While a client changes rooms: what is sent now was meant for the old room, so it fails and does not wait. */
  refusesSends = false;
  /** These callbacks end with the change of rooms. Any sooner, a script that retries at once would spin. */
  private refused: Callback[] = [];
  /** Without a peer, messages wait while a connection is expected, and fail otherwise. */
  private expectsPeer = true;
  /** Everything sent before the connection was up, or the requests that `maxInFlight` holds back. */
  private unsent = new Queue<Unsent<Bytes, Callback>>();
  private unsentBytes = 0;
  private up: MessageLimits;
  private down: MessageLimits;
  private readonly reader: Reader<Bytes>;
  private readonly warnOnce: (this: void, text: string) => void;

  constructor(
    readonly environment: Environment<Value, Bytes>,
    private readonly events: ClientEvents<Value, Callback>,
  ) {
    const { scheduler, settings, codec, log } = environment;
    this.up = upLimits(settings.limits);
    this.down = downLimits(settings.limits);
    this.reader = codec.tools.newReader();
    this.warnOnce = warnOnce(log);
    this.clock = new ClientClock(scheduler, codec.tools, () => events.onClockReady?.());
    this.inFlight = new InFlight(scheduler, settings.requestTimeout * 1000, (callback) => {
      log("warn", "A request timed out with no word from the server");
      this.finish(callback, NetError.E_TIMEOUT, undefined, undefined);
    });
  }

  /** Takes the server's word on what it accepts and how long it may take. */
  adopt(limits: Limits, requestTimeout: number): void {
    this.up = upLimits(limits);
    this.down = downLimits(limits);
    this.inFlight.timeoutMs = requestTimeout * 1000;
  }

  expectPeer(): void {
    this.watcher?.onJoining();
    this.expectsPeer = true;
  }

  connect(peer: ToDs<Bytes>, keepsClock = false): void {
    this.peer = peer;
    this.clock.start(peer, keepsClock);
    this.prediction?.onConnected();
    this.finishRefused();
    const early = this.unsent;
    this.unsent = new Queue();
    this.unsentBytes = 0;
    for (let next = early.shift(); next !== undefined; next = early.shift()) {
      // Sending can end the session, by passing its limit.
      if (this.peer === undefined) {
        if (next.callback !== undefined) this.finishSoon(next.callback, NetError.E_DISCONNECTED);
      } else if (this.environment.codec.tools.size(next.bytes) > this.up.bytes) {
        this.environment.log("warn", `Message ${next.id} was not sent: ${tooManyBytes(this.up).reason}`);
        if (next.callback !== undefined) this.finishSoon(next.callback, NetError.E_TOO_LARGE);
      } else if (this.mustWait(next.callback)) this.queue(next.id, next.bytes, next.callback);
      else this.transmit(next.id, next.bytes, next.callback);
    }
  }

  /** The link is down, and may come back: until then the server cannot be blamed for its silence. */
  away(): void {
    this.inFlight.pause();
    this.prediction?.setAway(true);
  }

  back(): void {
    this.inFlight.resume();
    this.clock.resume();
    this.prediction?.setAway(false);
  }

  /** Ends every waiting request. Nothing queued in this session is sent in a later one. */
  disconnect(keepsClock = false): void {
    this.peer = undefined;
    this.expectsPeer = false;
    if (keepsClock) this.clock.pause();
    else this.clock.stop();
    this.prediction?.onDisconnected();
    this.removeEntities();
    for (const callback of [...this.inFlight.clear(), ...this.dropUnsent()]) {
      this.finishSoon(callback, NetError.E_DISCONNECTED);
    }
    this.finishRefused();
  }

  /** The callback runs exactly once, and later, unless the outcome is a mistake. */
  send(route: Route, message: Value | undefined, callback: Callback | undefined): Outcome {
    const bytes = this.environment.codec.encode(route.type, message, this.up);
    const outcome =
      bytes === undefined ? encodeFailure(this.environment, route) : this.post(route, bytes, callback);
    if (typeof outcome !== "number") return outcome;
    this.watcher?.onSend(callback);
    this.clock.noteMessage();
    if (callback === undefined || outcome === SUCCESS) return outcome;
    const isRefused = outcome === NetError.E_DISCONNECTED && this.expectsPeer;
    if (isRefused && this.refused.length < this.environment.settings.limits.waitingMessages)
      this.refused.push(callback);
    else this.finishSoon(callback, outcome);
    return outcome;
  }

  /** The message never waits for a session. A peer that has no unreliable way sends it as any other. */
  sendUnreliable(route: Route, message: Value | undefined): Outcome {
    const { peer } = this;
    const bytes = this.environment.codec.encode(route.type, message, this.up);
    if (bytes === undefined) return encodeFailure(this.environment, route);
    if (peer === undefined) return NetError.E_DISCONNECTED;
    this.watcher?.onSend(undefined);
    this.clock.noteMessage();
    if (peer.sendUnreliable === undefined) peer.request(route.id, 0, bytes);
    else peer.sendUnreliable(route.id, bytes);
    return SUCCESS;
  }

  reply(id: number, replyId: number, error: number, bytes: Bytes | undefined): void {
    const { protocol, codec, log } = this.environment;
    const callback = this.inFlight.answer(replyId);
    if (callback === undefined) {
      log("warn", `A reply to request ${replyId} was dropped: it is late, or a second reply, or not for us`);
    } else if (id === 0) this.finish(callback, error, undefined, undefined);
    else {
      const route = protocol.route(id);
      const message = route === undefined ? undefined : codec.decode(route.type, bytes!, this.down);
      if (message !== undefined) return this.finish(callback, error, route, message);
      const why =
        route === undefined ? `its id, ${id}, is unknown` : describeFault(route, codec.decodeFault());
      log("warn", `The reply to request ${replyId} could not be read: ${why}`);
      this.finish(callback, NetError.E_BAD_REPLY, undefined, undefined);
    }
  }

  push(id: number, bytes: Bytes): void {
    const { protocol, codec } = this.environment;
    const route = protocol.route(id);
    if (route !== undefined) {
      this.watcher?.onPush();
      const message = codec.decode(route.type, bytes, this.down);
      if (message !== undefined) this.events.onPush(route, message);
      else
        this.warnOnce(
          `A push of ${route.constant} was dropped: ${describeFault(route, codec.decodeFault())}`,
        );
    } else if (id === CHANGES_ID) this.readChanges(bytes);
    else if (id === POSES_ID) this.replica?.readPoses(bytes);
    else if (id === CONTROL_ID || id === SNAPSHOT_ID) this.prediction?.receive(id, bytes);
    else if (id === EXTEND_TIMEOUT_ID) {
      this.reader.open(bytes);
      const replyId = this.reader.varint(false);
      this.inFlight.allow(replyId, this.reader.varint(false));
    } else if (id === CLOCK_ID) this.clock.receive(bytes);
    else if (id === MOVE_ID) this.onMove?.(codec.tools.toText(bytes));
    else this.warnOnce(`Pushes with the unknown id ${id} are ignored; the server's protocol may be newer`);
  }

  /** The server's time at which entities are shown now. */
  renderTime(): number {
    return this.replica?.playback.time() ?? this.clock.now();
  }

  /** For a new protocol, by which each state reads differently. */
  rereadStates(): void {
    const changed = this.replica?.all() ?? [];
    if (changed.length > 0) this.onEntities?.({ removed: [], added: [], changed });
  }

  private readChanges(bytes: Bytes): void {
    const { peer } = this;
    if (peer === undefined) return;
    this.replica ??= new Replica(this.environment.codec.tools, this.clock, {
      request: (id, replyId, body) => {
        if (this.prediction?.holdAcknowledgement(body) !== true) peer.request(id, replyId, body);
      },
    });
    const read = this.replica.readChanges(bytes);
    const events = this.prediction?.filter(read) ?? read;
    if (events.removed.length + events.added.length + events.changed.length > 0) this.onEntities?.(events);
  }

  private removeEntities(): void {
    const removed = this.replica?.all() ?? [];
    this.replica = undefined;
    if (removed.length === 0) return;
    this.environment.scheduler.soon(() => this.onEntities?.({ removed, added: [], changed: [] }));
  }

  private post(route: Route, bytes: Bytes, callback: Callback | undefined): number {
    if (this.peer === undefined && (!this.expectsPeer || this.refusesSends)) return NetError.E_DISCONNECTED;
    const { codec, settings } = this.environment;
    const mustWait = this.mustWait(callback);
    if (
      (mustWait || callback !== undefined) &&
      (this.inFlight.size + this.unsent.size >= settings.limits.waitingMessages ||
        this.unsentBytes + codec.tools.size(bytes) > settings.limits.waitingBytes)
    ) {
      this.warnOnce(`${route.constant} was not sent: too many messages are waiting`);
      return NetError.E_QUEUE_FULL;
    }
    if (mustWait) this.queue(route.id, bytes, callback);
    else this.transmit(route.id, bytes, callback);
    return SUCCESS;
  }

  private mustWait(callback: Callback | undefined): boolean {
    return this.peer === undefined || (callback !== undefined && (this.unsent.size > 0 || this.isFull()));
  }

  private isFull(): boolean {
    const most = this.environment.settings.maxInFlight;
    return most > 0 && this.inFlight.size >= most;
  }

  private queue(id: number, bytes: Bytes, callback: Callback | undefined): void {
    this.unsent.push({ id, bytes, callback });
    this.unsentBytes += this.environment.codec.tools.size(bytes);
  }

  private transmit(id: number, bytes: Bytes, callback: Callback | undefined): void {
    if (callback === undefined) this.peer!.request(id, 0, bytes);
    else if (this.events.isWithdrawn?.(callback) !== true)
      this.peer!.request(id, this.inFlight.add(callback), bytes);
  }

  private dropUnsent(): Callback[] {
    const callbacks: Callback[] = [];
    for (let next = this.unsent.shift(); next !== undefined; next = this.unsent.shift()) {
      if (next.callback !== undefined) callbacks.push(next.callback);
    }
    this.unsentBytes = 0;
    return callbacks;
  }

  private finish(
    callback: Callback,
    error: number,
    route: Route | undefined,
    message: Value | undefined,
  ): void {
    // As on the DS: what waits behind a request that timed out never runs.
    if (error === NetError.E_TIMEOUT) {
      for (const cancelled of this.dropUnsent()) this.finishSoon(cancelled, NetError.E_CANCELLED);
    }
    this.watcher?.onReply(callback, error);
    this.events.onReply(callback, error, route, message);
    while (this.unsent.size > 0 && this.peer !== undefined && !this.isFull()) {
      const next = this.unsent.shift()!;
      this.unsentBytes -= this.environment.codec.tools.size(next.bytes);
      this.transmit(next.id, next.bytes, next.callback);
    }
  }

  private finishRefused(): void {
    for (const callback of this.refused) this.finishSoon(callback, NetError.E_DISCONNECTED);
    this.refused = [];
  }

  private finishSoon(callback: Callback, error: number): void {
    this.environment.scheduler.soon(() => {
      this.watcher?.onReply(callback, error);
      this.events.onReply(callback, error, undefined, undefined);
    });
  }
}
