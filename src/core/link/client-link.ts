import { KEYFRAME_ACK_ID } from "../replica/format.js";
import { CLOCK_ID, type ToClient, type ToDs } from "../rpc/calls.js";
import { INT32_MAX } from "../settings.js";
import type { Timer } from "../time/scheduler.js";
import type { Backlog } from "./backlog.js";
import type { OpenChannel } from "./channel.js";
import { Connection } from "./connection.js";
import type { LinkContext } from "./context.js";
import { ClientDatagrams, type ClientDatagramsOwner } from "./client-datagrams.js";
import type { FrameReader } from "./frame-reader.js";
import { type AccountState, FrameType, type Hello, NEXT_SESSION, type Welcome } from "./frames.js";
import { Link } from "./link.js";
import { CONNECTION_LOST, type Dial } from "./socket.js";

/** How a client reaches its server. */
export interface DialOptions<Bytes> {
  readonly context: LinkContext<Bytes>;
  readonly dial: Dial<Bytes>;
  /** Without it, unreliable pushes always take the stream. */
  readonly openChannel?: OpenChannel<Bytes>;
  /** In seconds. */
  readonly connectTimeout: number;
  /** An integer from 0 to 2^31-1. */
  readonly random: (this: void) => number;
}

/** @noSelf */
export interface ClientLinkEvents<Bytes> {
  onAccount: (state: AccountState) => void;
  /** `isSameServer` if the client has changed rooms, and has not had to join afresh for that. */
  onWelcome: (welcome: Welcome, isSameServer: boolean) => void;
  onAway: () => void;
  onBack: () => void;
  onReload: (pack: Bytes) => void;
  onReloadFailed: (problem: string) => void;
  onRoomError: (report: string) => void;
  /** `byServer` is true when the server itself ended the session, and `reason` is its text. */
  onEnded: (reason: string, byServer: boolean, mayRejoin: boolean) => void;
}

/** What a session leaves to the next when its client changes rooms. */
export interface KeptConnection<Bytes> {
  readonly connection: Connection<Bytes>;
  readonly datagrams: ClientDatagrams<Bytes> | undefined;
  /** The Welcome of the session that has ended. */
  readonly last: Welcome;
  /** That session's offset and what it has sent, in case the link is cut before the server has the Change. */
  readonly received: number;
  readonly backlog: Backlog<Bytes> | undefined;
}

const FIRST_RETRY_SECONDS = 0.1;
/** A try that gets no answer must leave time for more tries within the grace period. */
const RETRY_TIMEOUT_SECONDS = 4;
/** A join needs at most two redirects: to a process that takes rooms, and on to the room. Further ones are delayed. */
const PROMPT_REDIRECTS = 2;
/** For this long after a message, another is expected, and a keyframe's acknowledgement waits to go with it. */
const NEXT_MESSAGE_MS = 75;

/** Doubles with each failure, and is spread out, so that clients which were cut off together do not return together. */
export function retryDelay(failures: number, longest: number, random: number): number {
  return (
    Math.min(FIRST_RETRY_SECONDS * 2 ** Math.min(failures, 16), longest) * (0.5 + random / INT32_MAX / 2)
  );
}

/** A client's end of one session. */
export class ClientLink<Bytes> extends Link<Bytes> implements ToDs<Bytes> {
  welcome: Welcome | undefined = undefined;
  protected datagrams: ClientDatagrams<Bytes> | undefined = undefined;
  /** A connection whose handshake has not ended. */
  private attempt: Connection<Bytes> | undefined = undefined;
  private hasOpened = false;
  private attemptTimer: Timer | undefined = undefined;
  private nextMessageBy = -Infinity;
  private held: { frame: Bytes; timer: Timer } | undefined = undefined;
  private failures = 0;
  private isEndedByServer = false;
  /** The process that has the session, if the server has several. */
  private home: string | undefined = undefined;
  /** The first redirect sets this deadline. Until it passes a failed join is tried again, since a process may just have died. */
  private joinsUntil: number | undefined = undefined;
  /** Set during a change of rooms, until the Welcome comes or the client has to join afresh. */
  private kept: KeptConnection<Bytes> | undefined = undefined;
  /** Until the server has answered the Change, what arrives is of the last session. */
  private awaitsChange = false;
  /** A client sends nothing between its Hello and the Welcome, so these wait. */
  private heldSignals: string[] = [];

  constructor(
    private readonly dialOptions: DialOptions<Bytes>,
    private hello: Hello,
    private readonly manager: ToClient<Bytes>,
    private readonly events: ClientLinkEvents<Bytes>,
    kept?: KeptConnection<Bytes>,
  ) {
    super(dialOptions.context);
    if (kept !== undefined) this.takeOver(kept);
    else {
      if (dialOptions.openChannel !== undefined)
        this.datagrams = new ClientDatagrams(dialOptions.context, this.asDatagramsOwner());
      this.connect(dialOptions.connectTimeout, undefined);
    }
  }

  /** Whether the next session can have this one's connection. */
  mayKeepConnection(): boolean {
    return this.connection !== undefined && this.welcome?.takesChanges === true;
  }

  /** Ends the session as `close` does, but leaves the connection and the channel open. */
  keepConnection(): KeptConnection<Bytes> {
    const connection = this.releaseConnection();
    const { datagrams, received, backlog } = this;
    const kept = { connection, datagrams, last: this.welcome!, received, backlog };
    this.datagrams = undefined;
    this.end("left", false, "closed");
    return kept;
  }

  request(id: number, replyId: number, bytes: Bytes): void {
    const writer = this.context.writer;
    if (id === CLOCK_ID) this.sendAtOnce(writer.withBody(FrameType.Probe, bytes));
    else if (id === KEYFRAME_ACK_ID) this.sendWithNextMessage(writer.request(id, replyId, bytes));
    else {
      this.noteMessage();
      this.send(writer.request(id, replyId, bytes));
    }
  }

  sendUnreliable(id: number, bytes: Bytes): void {
    const frame = this.context.writer.unreliableRequest(id, bytes);
    if (this.datagrams?.take(frame) === true || this.isUnderPressure()) return;
    this.noteMessage();
    this.sendUnreliably(frame);
  }

  /** On the stream an input builds on the one before, so pressure does not drop it. */
  sendInput(bytes: Bytes): void {
    const frame = this.context.writer.withBody(FrameType.Input, bytes);
    if (this.datagrams?.take(frame) !== true) this.sendUnreliably(frame);
  }

  hasDatagrams(): boolean {
    return this.datagrams?.isHeard === true;
  }

  largestFrame(): number {
    return INT32_MAX;
  }

  readFrame(type: FrameType, reader: FrameReader<Bytes>): boolean {
    if (type === FrameType.Signal && this.kept !== undefined) this.datagrams?.readSignal(reader.text());
    else if (this.awaitsChange) this.readLastSession(type);
    else if (type === FrameType.Close) this.readClose(reader);
    else if (this.attempt !== undefined) return this.readAnswer(type, reader);
    else if (type === FrameType.Reply || type === FrameType.Push || type === FrameType.UnreliablePush) {
      this.readMessage(type, reader);
    } else if (type === FrameType.Ack) this.readAck(reader);
    else if (type === FrameType.Probe) this.manager.push(CLOCK_ID, reader.rest(), true);
    else if (type === FrameType.Signal) this.datagrams?.readSignal(reader.text());
    // A client takes code from the server only if its Hello has asked for edits.
    else if ((type === FrameType.Reload || type === FrameType.ReloadFailed) && this.hello.follows !== "") {
      this.count(reader);
      if (type === FrameType.Reload) this.events.onReload(reader.rest());
      else this.events.onReloadFailed(reader.text());
    } else if (type === FrameType.ErrorReport && this.hello.wantsErrors === true) {
      this.count(reader);
      this.events.onRoomError(reader.text());
    } else return false;
    return true;
  }

  onLost(reason: string): void {
    const { welcome, context } = this;
    const wasConnected = this.connection !== undefined;
    this.dropAttempt(false);
    this.detach();
    if (this.kept !== undefined) return this.resumeChange(reason, this.kept);
    if (welcome === undefined) return this.joinAgain(reason, undefined);
    if (welcome.gracePeriod === 0) return this.end(reason, true);
    const timeout = Math.min(this.dialOptions.connectTimeout, RETRY_TIMEOUT_SECONDS);
    const delay = retryDelay(this.failures, 1, this.dialOptions.random());
    // Every other try goes to the first address, since only another process can say that the session's own has died.
    const address = this.failures % 2 === 0 ? this.home : undefined;
    this.failures++;
    this.attemptTimer = context.scheduler.after(delay, () => this.connect(timeout, address));
    if (!wasConnected) return;
    const seconds = welcome.gracePeriod;
    this.setTimer(seconds, () => this.end(`${reason}, and did not return within ${seconds} s`, true));
    this.events.onAway();
  }

  protected onEnded(reason: string, mayRejoin: boolean): void {
    // The server may have taken the handshake already, and would otherwise keep a seat for us.
    if (this.hasOpened) this.attempt?.send(this.context.writer.close(reason, mayRejoin));
    this.dropAttempt(this.hasOpened);
    this.events.onEnded(reason, this.isEndedByServer, mayRejoin);
  }

  private asDatagramsOwner(): ClientDatagramsOwner<Bytes> {
    return {
      openChannel: (listener) => this.dialOptions.openChannel!(listener, this.home),
      signal: (text) => {
        if (this.kept === undefined) this.signal(text);
        else this.heldSignals.push(text);
      },
      readPush: (reader) => {
        if (this.welcome !== undefined) this.readMessage(FrameType.UnreliablePush, reader);
      },
    };
  }

  /** The Hello follows the last session's Change at once, so a change of rooms takes one round trip. */
  private takeOver(kept: KeptConnection<Bytes>): void {
    if (kept.last.home !== "") this.home = kept.last.home;
    this.datagrams = kept.datagrams;
    this.datagrams?.passTo(this.asDatagramsOwner());
    this.sendHelloAfterChange(kept);
  }

  /** The last session is still there, so it gets the messages that the cut has held up, and then the Change again. */
  private repeatChange(kept: KeptConnection<Bytes>, peerReceived: number): void {
    const connection = this.attempt!;
    if (kept.backlog?.acknowledge(peerReceived) === true)
      for (const piece of kept.backlog.pieces()) connection.send(piece);
    connection.send(this.context.writer.change());
    this.heldSignals = [];
    this.datagrams?.start();
    this.sendHelloAfterChange({ ...kept, connection });
  }

  private sendHelloAfterChange(kept: KeptConnection<Bytes>): void {
    this.kept = kept;
    this.awaitsChange = this.hasOpened = true;
    this.attempt = kept.connection;
    this.attempt.handler = this;
    this.attempt.send(this.context.writer.hello(this.hello));
    this.awaitAnswer(Math.min(this.dialOptions.connectTimeout, RETRY_TIMEOUT_SECONDS));
  }

  private awaitAnswer(seconds: number): void {
    this.context.scheduler.cancel(this.attemptTimer);
    this.attemptTimer = this.context.scheduler.after(seconds, () =>
      this.onLost(`the server sent no welcome within ${seconds} s`),
    );
  }

  private readLastSession(type: FrameType): void {
    // The server has ended the last session by itself, and has not read the Hello.
    if (type === FrameType.Close) return this.joinAfresh();
    if (type !== FrameType.Change) return;
    this.awaitsChange = false;
    this.awaitAnswer(this.dialOptions.connectTimeout);
    // The game hears of the last session's end from queued tasks, and a quick server's Welcome could overtake those.
    this.attempt!.pauseForQueuedTasks();
  }

  /** The link was cut during a change of rooms. The server may have seated the client, which then must not join twice. */
  private resumeChange(reason: string, { last }: KeptConnection<Bytes>): void {
    const { scheduler } = this.context;
    const { connectTimeout, random } = this.dialOptions;
    this.joinsUntil ??= scheduler.now() + Math.max(last.gracePeriod, connectTimeout) * 1000;
    if (scheduler.now() > this.joinsUntil) return this.end(reason, true);
    const address = this.failures % 2 === 0 ? this.home : undefined;
    this.attemptTimer = scheduler.after(retryDelay(this.failures, 1, random()), () =>
      this.connect(Math.min(connectTimeout, RETRY_TIMEOUT_SECONDS), address),
    );
    this.failures++;
  }

  /** Gives up a change of rooms, and sends the same Hello on a new connection. */
  private joinAfresh(): void {
    this.forgetChange();
    this.dropAttempt(false);
    this.connect(this.dialOptions.connectTimeout, undefined);
  }

  private forgetChange(): void {
    this.kept = this.home = this.joinsUntil = undefined;
    this.failures = 0;
    this.datagrams?.stop();
  }

  /** Whether the attempt is a new connection that asks how a change of rooms has ended. */
  private isResumingChange(): boolean {
    return this.kept !== undefined && this.attempt !== this.kept.connection;
  }

  private greeting(): Bytes {
    const { writer } = this.context;
    if (this.welcome !== undefined) return writer.resume(this.welcome.key, this.received);
    return this.kept === undefined
      ? writer.hello(this.hello)
      : writer.resume(this.kept.last.key + NEXT_SESSION, this.kept.received);
  }

  private sendWithNextMessage(frame: Bytes): void {
    const { scheduler } = this.context;
    this.sendHeld();
    if (this.nextMessageBy <= scheduler.now()) this.send(frame);
    else this.held = { frame, timer: scheduler.at(this.nextMessageBy, () => this.sendHeld()) };
  }

  /** A message is about to go on the stream. */
  private noteMessage(): void {
    this.nextMessageBy = this.context.scheduler.now() + NEXT_MESSAGE_MS;
    this.sendHeld();
  }

  private sendHeld(): void {
    const { held } = this;
    if (held === undefined) return;
    this.held = undefined;
    this.context.scheduler.cancel(held.timer);
    this.send(held.frame);
  }

  private joinAgain(reason: string, address: string | undefined, isFirst = false): void {
    const { scheduler } = this.context;
    if (this.joinsUntil === undefined || scheduler.now() > this.joinsUntil) return this.end(reason, true);
    const isPrompt = (address !== undefined || isFirst) && this.failures < PROMPT_REDIRECTS;
    const delay = isPrompt ? 0 : retryDelay(this.failures, 0.5, this.dialOptions.random());
    this.failures++;
    this.attemptTimer = scheduler.after(delay, () => this.connect(this.dialOptions.connectTimeout, address));
  }

  private connect(timeout: number, address: string | undefined): void {
    const { context } = this;
    const attempt = new Connection(context, this);
    this.attempt = attempt;
    this.hasOpened = false;
    const startedAt = context.scheduler.now();
    const toOpen = address === undefined ? timeout : Math.min(timeout, RETRY_TIMEOUT_SECONDS);
    const timer = context.scheduler.after(toOpen, () =>
      this.onLost(
        this.hasOpened
          ? `the server sent no welcome within ${timeout} s`
          : `the connection did not open within ${toOpen} s`,
      ),
    );
    this.attemptTimer = timer;
    attempt.socket = this.dialOptions.dial(
      {
        opened: () => {
          if (this.attempt !== attempt) return;
          this.hasOpened = true;
          if (toOpen < timeout) context.scheduler.move(timer, startedAt + timeout * 1000);
          attempt.send(this.greeting());
        },
        receive: (bytes) => attempt.receive(bytes),
        closed: (reason) => attempt.closed(reason),
        violated: (reason) => attempt.violated(reason),
      },
      address,
    );
  }

  private dropAttempt(isGraceful: boolean): void {
    this.context.scheduler.cancel(this.attemptTimer);
    this.attemptTimer = undefined;
    this.awaitsChange = false;
    this.attempt?.close(isGraceful);
    this.attempt = undefined;
  }

  private readAnswer(type: FrameType, reader: FrameReader<Bytes>): boolean {
    if (type === FrameType.Redirect) return this.readRedirect(reader);
    if (type === FrameType.Account) return this.readAccount(reader);
    if (type === FrameType.Resumed && this.isResumingChange()) {
      const offset = reader.unsigned();
      if (reader.isIntact()) this.repeatChange(this.kept!, offset);
      return true;
    }
    if (type !== (this.welcome === undefined ? FrameType.Welcome : FrameType.Resumed)) return false;
    const welcome = type === FrameType.Welcome ? reader.welcome() : undefined;
    const peerReceived = welcome === undefined ? reader.unsigned() : 0;
    if (!reader.isIntact()) return true;
    const connection = this.attempt!;
    this.attempt = undefined;
    this.dropAttempt(false);
    const { kept, datagrams } = this;
    const keepsChannel = connection === kept?.connection;
    this.failures = 0;
    this.kept = undefined;
    if (!this.attach(connection, peerReceived, keepsChannel)) return true;
    if (welcome !== undefined && welcome.home !== "") this.home = welcome.home;
    if (keepsChannel) for (const text of this.heldSignals) this.signal(text);
    else datagrams?.start();
    if (welcome === undefined) this.events.onBack();
    else {
      this.welcome = welcome;
      this.unsentLimit = welcome.limits.unsentBytes;
      this.events.onWelcome(welcome, kept !== undefined);
    }
    return true;
  }

  private readAccount(reader: FrameReader<Bytes>): boolean {
    const { account } = this.hello;
    if (account === undefined) return false;
    const state = reader.account();
    if (!reader.isIntact()) return true;
    // A redirect may follow, and the next process must find the same account.
    this.hello = { ...this.hello, account: { ...account, session: state.session, device: state.device } };
    this.events.onAccount(state);
    return true;
  }

  private readRedirect(reader: FrameReader<Bytes>): true {
    const address = reader.text();
    const pass = reader.text();
    const problem = reader.text();
    if (!reader.isIntact()) return true;
    if (this.welcome !== undefined || this.isResumingChange()) {
      this.onLost(CONNECTION_LOST);
      return true;
    }
    const wasChange = this.kept !== undefined;
    if (wasChange) this.forgetChange();
    if (pass !== "") this.hello = { ...this.hello, pass };
    this.joinsUntil ??= this.context.scheduler.now() + this.dialOptions.connectTimeout * 1000;
    this.dropAttempt(true);
    this.joinAgain(
      problem === "" ? "the servers keep sending the client on" : problem,
      address === "" ? undefined : address,
      wasChange,
    );
    return true;
  }

  private readMessage(type: FrameType, reader: FrameReader<Bytes>): void {
    const id = reader.signed();
    const replyId = type === FrameType.Reply ? reader.unsigned() : 0;
    const error = type === FrameType.Reply ? reader.signed() : 0;
    if (!reader.isIntact()) return;
    if (type !== FrameType.UnreliablePush) this.count(reader);
    if (type === FrameType.Reply) this.manager.reply(id, replyId, error, reader.rest());
    else this.manager.push(id, reader.rest(), type === FrameType.UnreliablePush);
  }

  private readClose(reader: FrameReader<Bytes>): void {
    const reason = reader.text();
    const mayRejoin = reader.unsigned() !== 0;
    if (!reader.isIntact()) return;
    if (this.isResumingChange()) return this.joinAfresh();
    this.isEndedByServer = true;
    this.end(reason, mayRejoin);
  }
}
