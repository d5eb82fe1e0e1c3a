import type { Clock } from "../core/clock/clock.js";
import { Protocol, type Route } from "../core/codec/protocol.js";
import type { Schema } from "../core/codec/schema.js";
import { byteTools } from "../core/js/bytes.js";
import {
  type AnyState,
  guarded,
  type MessageTypes,
  type Named,
  type NameOf,
  objectCodec,
  RequestError,
  routeFinder,
  checkOutcome,
  type Untyped,
} from "../core/js/typed.js";
import type { OpenChannel } from "../core/link/channel.js";
import { ClientSession } from "../core/link/client-session.js";
import { LinkContext } from "../core/link/context.js";
import type { Dial } from "../core/link/socket.js";
import type { Log } from "../core/log.js";
import { decodeState } from "../core/replica/state-type.js";
import { ClientManager } from "../core/rpc/client-manager.js";
import { NetError, SUCCESS } from "../core/rpc/net-error.js";
import { type ClientSettings, DEFAULT_SETTINGS, INT32_MAX, MOST_DEPTH } from "../core/settings.js";
import type { Scheduler } from "../core/time/scheduler.js";
import { TypedPrediction } from "../services/prediction/typed-client.js";
import type { Prediction } from "../services/prediction/types.js";
import {
  ClientAccount,
  type CredentialStore,
  type LinkOptions,
  type OnAnswer,
  type SignInOptions,
} from "../services/accounts/portable/client-account.js";
import { type ClientWorld, type EntityCallbacks, TypedWorld } from "../services/world/typed-client-world.js";

export interface JoinOptions {
  /** By default `main`. */
  room?: string;
  /** Without `room`, any room of this kind that has a free seat. */
  kind?: string;
  /** A function is asked for each join, so that one after a lost session can have a fresh token. */
  token?: string | (() => string);
}

export interface ClientOptions
  extends
    JoinOptions,
    EntityCallbacks,
    Partial<Pick<ClientSettings, "maxInFlight" | "unknownKeys" | "connectTimeout">> {
  /** Each time that a session begins: the first, and each one that follows a lost one. */
  onJoin?: () => unknown;
  /** The link is down, and the client is trying to resume. What is sent meanwhile waits. */
  onAway?: () => unknown;
  onBack?: () => unknown;
  /** The session was lost, and the client is joining afresh. */
  onLost?: (reason: string) => unknown;
  /** Whether to join again once a server that has stopped is back. By default true in a browser, and false in Node. */
  rejoinAfterRestart?: boolean;
  /** `clock` has become usable. Once in each session. */
  onClockReady?: () => unknown;
  /** Where an account's credential is kept. By default `localStorage` in a browser, and memory in Node. */
  credentials?: CredentialStore;
  /** By default the console. */
  log?: Log;
}

export interface RequestOptions {
  /** Stops the wait. A request that has been sent still runs. */
  signal?: AbortSignal;
}

interface Pending {
  readonly expected: Route | undefined;
  readonly signal: AbortSignal | undefined;
  readonly resolve: (reply: unknown) => void;
  readonly reject: (error: unknown) => void;
  onAbort: (() => void) | undefined;
}

type Listener = (message: unknown) => unknown;

/** The server's limits come with its Welcome. A message that is sent before then is checked against them at that point. */
const LIMITS_UNTIL_WELCOME = {
  ...DEFAULT_SETTINGS.limits,
  upBytes: DEFAULT_SETTINGS.limits.waitingBytes,
  upNested: INT32_MAX,
  depth: MOST_DEPTH,
};

const consoleLog: Log = (level, text) => console[level]("%s", text);

/** A player's connection to one room at a time. */
export class Client<P extends MessageTypes<P> = Untyped> {
  /** 0 until the server has admitted this client. */
  uid = 0;
  room = "";
  /** The entities in view. */
  readonly world: ClientWorld;
  /** Resolves when the server has admitted the latest join, and rejects with a `RequestError` if it does not. */
  joined!: Promise<void>;
  /** Resolves with the reason when the client is out for good. A `join` after that makes a new promise. */
  closed!: Promise<string>;
  /** The server's time. */
  readonly clock: Clock;
  private readonly manager: ClientManager<unknown, Uint8Array, Pending>;
  private readonly session: ClientSession<unknown, Uint8Array, Pending>;
  private readonly prediction: TypedPrediction;
  private readonly accounts: ClientAccount<Uint8Array>;
  private choice: JoinOptions = {};
  private readonly route: (name: string) => Route;
  /** Each list is replaced and never edited, since a listener may add or remove one while a push is being delivered. */
  private readonly listeners = new Map<number, { listener: Listener | undefined }[]>();
  private readonly log: Log;
  private token: NonNullable<JoinOptions["token"]> = "";
  /** From a welcome until the client is out of every room, so also while it changes rooms. */
  private hasRoom = false;
  /** Resolves `closed`. It is undefined once that promise has resolved. */
  private onClosed: ((reason: string) => void) | undefined;

  /** Use `connect`. */
  constructor(
    schema: Schema,
    scheduler: Scheduler,
    dial: Dial<Uint8Array>,
    private readonly options: ClientOptions,
    openChannel?: OpenChannel<Uint8Array>,
  ) {
    const { log = consoleLog } = options;
    const settings = {
      ...DEFAULT_SETTINGS,
      limits: LIMITS_UNTIL_WELCOME,
      maxInFlight: options.maxInFlight ?? DEFAULT_SETTINGS.maxInFlight,
      unknownKeys: options.unknownKeys ?? DEFAULT_SETTINGS.unknownKeys,
    };
    const protocol = link(schema);
    this.log = log;
    this.route = routeFinder(protocol);
    const codec = objectCodec(settings, log);
    this.manager = new ClientManager(
      { protocol, codec, scheduler, settings, log },
      {
        onReply,
        onPush: (route, message) => this.onPush(route, message),
        isWithdrawn: (pending) => pending.signal?.aborted === true,
        onClockReady: () => void guarded(log, () => options.onClockReady?.()),
      },
    );
    this.clock = this.manager.clock;
    const connectTimeout = options.connectTimeout ?? DEFAULT_SETTINGS.connectTimeout;
    const random = (): number => Math.floor(Math.random() * INT32_MAX);
    const world = new TypedWorld(
      (entity) => decodeState(entity, protocol, codec, log),
      options,
      log,
      () => this.manager.renderTime(),
    );
    this.world = world;
    this.prediction = new TypedPrediction(this.manager, protocol, world);
    this.manager.onEntities = (events) => world.apply(events);
    const context = new LinkContext(scheduler, byteTools);
    const dialOptions = { context, dial, openChannel, connectTimeout, random };
    this.accounts = new ClientAccount(dialOptions, this.manager, options.credentials, () => ({
      token: textOf(this.token),
      pass: this.session.pass,
    }));
    this.session = new ClientSession(dialOptions, this.manager, {
      rejoinSeconds: Infinity,
      awaitsServer: options.rejoinAfterRestart,
    });
    void this.join(options);
  }

  /** Leaves the present room, and joins another with the same UID and listeners. The token stays unless one is given. */
  join({ room = "", kind, token = this.token }: JoinOptions = {}): Promise<void> {
    const { options, log, manager } = this;
    this.token = token;
    this.choice = { room, kind };
    let isJoining = true;
    // Only the code that follows this call knows of the next room. What else sends before the welcome means the old one.
    manager.refusesSends = false;
    if (this.hasRoom) queueMicrotask(() => (manager.refusesSends = isJoining));
    if (this.onClosed === undefined) this.closed = new Promise((resolve) => (this.onClosed = resolve));
    const joined = new Promise<void>((resolve, reject) => {
      this.session.join({
        hello: () => ({
          room,
          kind,
          token: textOf(token),
          follows: "",
          account: this.accounts.request("join"),
        }),
        onAccount: (state) => this.accounts.keep(state),
        onJoined: (welcome) => {
          manager.refusesSends = isJoining = false;
          this.hasRoom = true;
          this.uid = welcome.uid;
          this.room = welcome.room;
          resolve();
          void guarded(log, () => options.onJoin?.());
        },
        onMove: (next) => {
          void this.join({ room: next });
          // No code of the program's follows this join, so all that it sends before the welcome means the old room.
          manager.refusesSends = true;
        },
        onAway: () => void guarded(log, () => options.onAway?.()),
        onBack: () => void guarded(log, () => options.onBack?.()),
        onEnded: (code, reason, willRejoin) => {
          if (willRejoin) return void guarded(log, () => options.onLost?.(reason));
          reject(new RequestError(code, undefined, `could not join: ${reason}`));
          if (this.joined !== joined) return;
          manager.refusesSends = this.hasRoom = false;
          this.onClosed?.(reason);
          this.onClosed = undefined;
        },
      });
    });
    // A program may await only `closed`, and must not get an unhandled rejection from `joined`.
    joined.catch(() => undefined);
    return (this.joined = joined);
  }

  /** The account that this device is signed in to, also outside a room. */
  getAccount(): { uid: number; name?: string } | undefined {
    return this.accounts.current();
  }

  /** Signs in, and then repeats the latest join as that account. After a refusal the client stays as it was. */
  async signIn(options: SignInOptions): Promise<void> {
    await untilAnswered((done) => this.accounts.signIn(options, done));
    return this.join({ ...this.choice, token: "" });
  }

  /** Gives the present account a name and a password, or changes them. Its UID stays. */
  linkAccount(options: LinkOptions): Promise<void> {
    return untilAnswered((done) => this.accounts.link(options, done));
  }

  /** Leaves the room and forgets the account. Resolves when the server has revoked the token. */
  signOut({ everywhere = false }: { everywhere?: boolean } = {}): Promise<void> {
    this.token = "";
    this.session.leave();
    return untilAnswered((done) => this.accounts.signOut(everywhere, done));
  }

  /** Sends a message that wants no answer. Returns 0, or a `NetError` code if it cannot go. */
  send<Name extends NameOf<P>>(name: Name, message: P[Name]["write"]): number {
    return checkOutcome(this.manager.send(this.route(name), message, undefined));
  }

  /** Sends a message that may be lost or late, and that nothing waits for. */
  sendUnreliable<Name extends NameOf<P>>(name: Name, message: P[Name]["write"]): number {
    return checkOutcome(this.manager.sendUnreliable(this.route(name), message));
  }

  /** Resolves with the reply that is named, and rejects with a `RequestError` for any code but 0. */
  request<Name extends NameOf<P>, Reply extends NameOf<P>>(
    name: Name,
    message: P[Name]["write"],
    options: RequestOptions & { reply: Reply },
  ): Promise<P[Reply]["read"]>;
  /** Resolves with whichever reply comes, or with nothing if it has no body. */
  request<Name extends NameOf<P>>(
    name: Name,
    message: P[Name]["write"],
    options?: RequestOptions,
  ): Promise<Named<P> | undefined>;
  request(name: string, message: unknown, options?: RequestOptions & { reply?: string }): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const signal = options?.signal;
      signal?.throwIfAborted();
      const expected = options?.reply === undefined ? undefined : this.route(options.reply);
      const pending: Pending = { expected, signal, resolve, reject, onAbort: undefined };
      checkOutcome(this.manager.send(this.route(name), message, pending));
      signal?.addEventListener("abort", (pending.onAbort = () => reject(signal.reason)), { once: true });
    });
  }

  /** Listens to a push, until the returned function is called or the signal is aborted. */
  on<Name extends NameOf<P>>(
    name: Name,
    listener: (message: P[Name]["read"]) => unknown,
    { signal }: RequestOptions = {},
  ): () => void {
    const id = this.route(name).id;
    const entry = { listener: listener as Listener | undefined };
    const off = (): void => {
      entry.listener = undefined;
      signal?.removeEventListener("abort", off);
      this.listeners.set(
        id,
        this.listeners.get(id)!.filter((other) => other !== entry),
      );
    };
    this.listeners.set(id, [...(this.listeners.get(id) ?? []), entry]);
    if (signal?.aborted) off();
    else signal?.addEventListener("abort", off);
    return off;
  }

  /** Predicts the entities of this kind that the player owns. The room must define the same. Returns the function that stops that. */
  predict<Input = AnyState, State = AnyState>(
    kind: string,
    definition: Prediction<Input, State>,
  ): () => void {
    return this.prediction.define(kind, definition as Prediction);
  }

  /** Call this at the start of each frame. Inputs are then sampled here and not by a timer, so each shows in its own frame. */
  beginFrame(): void {
    this.prediction.beginFrame();
  }

  /** Leaves the room. What was sent still goes out, and waiting requests end in `E_DISCONNECTED`. */
  close(): Promise<string> {
    this.session.leave();
    return this.closed;
  }

  private onPush(route: Route, message: unknown): void {
    for (const { listener } of this.listeners.get(route.id) ?? []) {
      if (listener !== undefined) void guarded(this.log, listener, message);
    }
  }
}

function textOf(token: NonNullable<JoinOptions["token"]>): string {
  return typeof token === "string" ? token : token();
}

function untilAnswered(ask: (done: OnAnswer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    ask((code, reason) => (code === SUCCESS ? resolve() : reject(new RequestError(code, undefined, reason))));
  });
}

function onReply(pending: Pending, code: number, route: Route | undefined, message: unknown): void {
  const { expected, onAbort } = pending;
  if (onAbort !== undefined) pending.signal!.removeEventListener("abort", onAbort);
  if (code === SUCCESS && expected !== undefined && route === expected) return pending.resolve(message);
  const reply = route && { name: route.constant, message };
  if (code !== SUCCESS) pending.reject(new RequestError(code, reply));
  else if (expected === undefined) pending.resolve(reply);
  else {
    const text = `expected the reply ${expected.constant}, got ${reply?.name ?? "one without a body"}`;
    pending.reject(new RequestError(NetError.E_BAD_REPLY, reply, text));
  }
}

const linked = new WeakMap<Schema, Protocol>();

function link(schema: Schema): Protocol {
  const protocol = linked.get(schema) ?? new Protocol(schema);
  linked.set(schema, protocol);
  return protocol;
}
