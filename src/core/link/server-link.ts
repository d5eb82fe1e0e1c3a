import { CLOCK_ID, LARGE_MESSAGE_BYTES, type ToClient } from "../rpc/calls.js";
import type { Limits } from "../settings.js";
import { type FairQueue, Share } from "../time/fair-queue.js";
import { type AnswerOffer, Signal } from "./channel.js";
import { Connection } from "./connection.js";
import type { LinkContext } from "./context.js";
import { ServerDatagrams, type ServerDatagramsOwner } from "./server-datagrams.js";
import type { FrameReader } from "./frame-reader.js";
import {
  type AccountState,
  type CloseCode,
  FOLLOWS_DEV,
  FrameType,
  type Hello,
  NEXT_SESSION,
  type Welcome,
  WIRE_VERSION,
} from "./frames.js";
import { Link } from "./link.js";
import { Meter, type Rates } from "./meter.js";
import type { Socket, SocketListener } from "./socket.js";

/** A player's place in a room, as its link sees it. `leave` may be called from inside a send. */
export interface Seat<Bytes> {
  request(id: number, replyId: number, bytes: Bytes): void;
  tooLarge(id: number, replyId: number): void;
  input(bytes: Bytes): void;
  away(): void;
  back(): void;
  leave(reason: string): void;
  reloadFailed(problem: string): void;
}

/** Durations are in seconds. */
export interface LinkRules {
  readonly connectTimeout: number;
  readonly gracePeriod: number;
  readonly limits: Limits & Rates;
}

export interface Admission<Bytes> {
  readonly rules: LinkRules;
  readonly fairQueue: FairQueue;
  /** Without it, unreliable pushes always take the stream. */
  readonly answerOffer?: AnswerOffer<Bytes>;
  /** Ends, now or later, in the link's `welcome`, `redirect` or `close`. */
  admit(link: ServerLink<Bytes>, hello: Hello): void;
  /** A client changes rooms. The link `last` is about to end, and `next` takes over its connection. */
  follow(last: ServerLink<Bytes>, next: ServerLink<Bytes>): void;
  /** The session with this key. If there is none, it ends the asking link, now or later. */
  find(key: string, asking: ServerLink<Bytes>, received: number): ServerLink<Bytes> | undefined;
  /** The milliseconds for which this link's next large frame must wait. It may end the link instead. */
  delayOfLargeFrame(link: ServerLink<Bytes>): number;
  /** Hears of what links send, and of the sockets that they close, in order to limit the memory that those hold. */
  readonly sendBudget?: { onSent(bytes: number): void; onClosing(socket: Socket<Bytes>): void };
  /** The link has lost its connection, and waits for its client to return. */
  noteAway(link: ServerLink<Bytes>): void;
  /** Hears of an error of a client's script. The link may have no session. */
  onErrorReport?(link: ServerLink<Bytes>, report: string, skipped: number, release: number | undefined): void;
  /** Hears of every link's end. */
  forget(link: ServerLink<Bytes>, reason: string, mayRejoin: boolean, code: CloseCode): void;
}

/** Room for a long token, and for a session description. */
const LARGEST_OWN_FRAME_BYTES = 16 * 1024;
/** A request's type, length and two numbers. */
const REQUEST_HEADER_BYTES = 16;
/** This many of a client's datagrams can wait for its turn. More are dropped. */
const MOST_WAITING_DATAGRAMS = 16;

/** The server's end of one session. */
export class ServerLink<Bytes> extends Link<Bytes> implements ToClient<Bytes> {
  readonly share: Share;
  /** Whether the client is a page or an installed game, which is told to join again when the server stops. */
  awaitsRestart = false;
  /** Made with the client's first signal. */
  protected datagrams: ServerDatagrams<Bytes> | undefined = undefined;
  private waitingDatagrams = 0;
  private hasGreeted = false;
  private seat: Seat<Bytes> | undefined = undefined;
  private awaySince: number | undefined = undefined;
  /** Set if the connection has come from the client's last session. A client that has missed the Welcome resumes with it. */
  changeKey: string | undefined = undefined;
  private key = "";
  /** After a change of rooms, the Welcome until the client has shown that it has it. A resume repeats it. */
  private unconfirmedWelcome: Welcome | undefined = undefined;

  constructor(
    context: LinkContext<Bytes>,
    private readonly admission: Admission<Bytes>,
  ) {
    super(context);
    this.share = new Share(admission.fairQueue);
    this.meter = new Meter(admission.rules.limits, context.scheduler.now());
    this.unsentLimit = admission.rules.limits.unsentBytes;
  }

  /** Starts the handshake on a new socket. If that resumes a session, this link ends and the other takes over. */
  accept(socket: Socket<Bytes>): SocketListener<Bytes> {
    const connection = new Connection(this.context, this);
    connection.socket = socket;
    this.startHandshake(connection);
    return connection;
  }

  welcome(welcome: Welcome, seat: Seat<Bytes>): void {
    this.setTimer(undefined);
    this.seat = seat;
    this.key = welcome.key;
    if (this.changeKey !== undefined) this.unconfirmedWelcome = welcome;
    this.context.startBeating(this);
    this.sendAtOnce(this.context.writer.welcome(welcome));
  }

  /** Whether a client that has changed rooms may have missed the Welcome. */
  mayRepeatWelcome(): boolean {
    return this.unconfirmedWelcome !== undefined;
  }

  /** Comes before the handshake's answer. */
  sendAccount(state: AccountState): void {
    this.sendAtOnce(this.context.writer.account(state));
  }

  /** In place of a welcome: sends the client to another process, or with no address back to where it began. `problem` is for one that gets no further. */
  redirect(address: string, pass: string, problem = ""): void {
    this.sendAtOnce(this.context.writer.redirect(address, pass, problem));
    this.end("redirected", true, "redirected");
  }

  /** In place of an answer: ends this link, and returns its socket, on which another process is to answer. */
  giveUpSocket(): Socket<Bytes> {
    const connection = this.connection!;
    const socket = connection.socket!;
    if (this.datagrams !== undefined) this.signal(Signal.Again);
    connection.socket = undefined;
    this.end("transferred", true, "transferred");
    return socket;
  }

  reply(id: number, replyId: number, error: number, bytes: Bytes | undefined): void {
    this.send(this.context.writer.reply(id, replyId, error, bytes));
  }

  push(id: number, bytes: Bytes, unreliable: boolean): void {
    const writer = this.context.writer;
    if (id === CLOCK_ID) {
      if (!this.isUnderPressure()) this.sendAtOnce(writer.withBody(FrameType.Probe, bytes));
    } else if (!unreliable) this.send(writer.push(id, bytes, false));
    else {
      const frame = writer.push(id, bytes, true);
      if (this.datagrams?.take(frame) !== true && !this.isUnderPressure()) this.sendUnreliably(frame);
    }
  }

  /** False while the client is away, or reads too slowly for an unreliable push to be sent. */
  isKeepingUp(): boolean {
    return this.connection !== undefined && !this.isUnderPressure();
  }

  /** `frame` is a Reload, made once for every client. */
  sendReload(frame: Bytes): void {
    this.send(frame);
  }

  delayOfLargeFrame(): number {
    return this.seat === undefined ? 0 : this.admission.delayOfLargeFrame(this);
  }

  largestFrame(): number {
    const request = this.seat === undefined ? 0 : this.admission.rules.limits.upBytes + REQUEST_HEADER_BYTES;
    return Math.max(request, LARGEST_OWN_FRAME_BYTES);
  }

  readFrame(type: FrameType, reader: FrameReader<Bytes>, isWhole: boolean): boolean {
    const seat = this.seat;
    this.unconfirmedWelcome = undefined;
    if (type === FrameType.Request && seat !== undefined) {
      const id = reader.signed();
      const replyId = reader.unsigned();
      if (!reader.isIntact()) return true;
      this.count(reader);
      if (isWhole) seat.request(id, replyId, reader.rest());
      else seat.tooLarge(id, replyId);
    } else if (seat !== undefined && this.readUnreliable(type, reader, isWhole)) return true;
    else if (!isWhole) return false;
    // A client's own words would end up in scripts and logs, where they could pass for the server's.
    else if (type === FrameType.Close) this.end("left", false, "left");
    else if (type === FrameType.ErrorReport) this.readErrorReport(reader);
    else if (seat === undefined) return this.readGreeting(type, reader);
    else if (type === FrameType.Ack) this.readAck(reader);
    else if (type === FrameType.Probe) seat.request(CLOCK_ID, 0, reader.rest());
    else if (type === FrameType.Signal) this.readSignal(reader.text());
    else if (type === FrameType.Change) this.changeRooms();
    else if (type === FrameType.ReloadFailed) {
      this.count(reader);
      seat.reloadFailed(reader.text());
    } else return false;
    return true;
  }

  onLost(reason: string): void {
    const { gracePeriod } = this.admission.rules;
    this.detach();
    if (this.seat === undefined || gracePeriod === 0) return this.end(reason, true);
    this.awaySince = this.context.scheduler.now();
    this.setTimer(gracePeriod, () => this.end(`${reason}, and did not return within ${gracePeriod} s`, true));
    this.admission.noteAway(this);
    this.seat.away();
  }

  protected override onSent(bytes: number): void {
    this.admission.sendBudget?.onSent(bytes);
  }

  protected override end(reason: string, mayRejoin: boolean, code?: CloseCode): void {
    const socket = this.connection?.socket;
    super.end(reason, mayRejoin, code);
    if (socket !== undefined) this.admission.sendBudget?.onClosing(socket);
  }

  protected onEnded(reason: string, mayRejoin: boolean, code: CloseCode): void {
    this.seat?.leave(reason);
    this.admission.forget(this, reason, mayRejoin, code);
  }

  private startHandshake(connection: Connection<Bytes>): void {
    const seconds = this.admission.rules.connectTimeout;
    connection.handler = this;
    this.connection = connection;
    this.setTimer(seconds, () =>
      this.close(`the handshake did not finish within ${seconds} s (connectTimeout)`, true),
    );
  }

  /** Ends this session. A new link gets the connection, the channel and what is left of the client's burst. */
  private changeRooms(): void {
    const next = new ServerLink(this.context, this.admission);
    next.changeKey = this.key + NEXT_SESSION;
    next.meter = this.meter;
    next.datagrams = this.datagrams;
    next.datagrams?.passTo(next.asDatagramsOwner());
    this.datagrams = undefined;
    next.startHandshake(this.releaseConnection());
    this.admission.follow(this, next);
    this.end("left", false, "left");
  }

  private asDatagramsOwner(): ServerDatagramsOwner<Bytes> {
    return { signal: (text) => this.signal(text), receive: (datagram) => this.receiveDatagram(datagram) };
  }

  /** In place of a Hello, a report is all that the connection is for. */
  private readErrorReport(reader: FrameReader<Bytes>): void {
    const report = reader.text();
    const skipped = reader.unsigned();
    const release = reader.lastRelease();
    if (!reader.isIntact()) return;
    if (this.seat !== undefined) this.count(reader);
    this.admission.onErrorReport?.(this, report, skipped, release);
    if (this.seat === undefined) this.close("the report has arrived");
  }

  /** Returns false for a frame of another type. The library's own messages are never taken from such a frame. */
  private readUnreliable(type: FrameType, reader: FrameReader<Bytes>, isWhole: boolean): boolean {
    if (type === FrameType.Input) {
      if (isWhole) this.seat!.input(reader.rest());
      return true;
    }
    if (type !== FrameType.UnreliableRequest) return false;
    const id = reader.signed();
    if (!reader.isIntact() || id < 0) return true;
    if (isWhole) this.seat!.request(id, 0, reader.rest());
    else this.seat!.tooLarge(id, 0);
    return true;
  }

  private readSignal(text: string): void {
    this.datagrams ??= new ServerDatagrams(this.context, this.admission.answerOffer, this.asDatagramsOwner());
    this.datagrams.readSignal(text);
  }

  private receiveDatagram(datagram: Bytes): void {
    if (this.seat === undefined) return;
    if (!this.share.isSpent() && this.waitingDatagrams === 0) return this.readDatagram(datagram);
    if (this.waitingDatagrams >= MOST_WAITING_DATAGRAMS) return;
    this.waitingDatagrams++;
    this.share.defer(() => {
      this.waitingDatagrams--;
      this.readDatagram(datagram);
    });
  }

  /** The limits that would make the stream wait drop the rest of a datagram. */
  private readDatagram(datagram: Bytes): void {
    const { reader } = this.context;
    const now = this.share.start();
    let changes = 0;
    reader.open(datagram);
    while (this.isOpen && reader.left() > 0) {
      const size = reader.nextSize();
      if (size <= 0 || size > reader.left()) return this.datagrams!.stop();
      const type = reader.enter();
      if (type === FrameType.Change && changes === 0) {
        changes = reader.unsigned();
        if (changes !== 0) continue;
      }
      if (!this.datagrams!.isCurrent(changes) || !this.meter!.take(size, now)) return;
      if (size >= LARGE_MESSAGE_BYTES && this.delayOfLargeFrame() > 0) return;
      if (this.isOpen) this.readUnreliable(type, reader, true);
      this.share.charge();
    }
  }

  private readGreeting(type: FrameType, reader: FrameReader<Bytes>): boolean {
    const isGreeting =
      type === FrameType.Hello || (type === FrameType.Resume && this.changeKey === undefined);
    if (!isGreeting || this.hasGreeted) return false;
    this.hasGreeted = true;
    const version = reader.unsigned();
    if (reader.isIntact() && version !== WIRE_VERSION) {
      this.close(`this server speaks wire version ${WIRE_VERSION}, and the client version ${version}`);
    } else if (type === FrameType.Hello) {
      const hello = reader.hello();
      this.awaitsRestart =
        hello.release !== undefined || (hello.follows !== "" && hello.follows !== FOLLOWS_DEV);
      if (reader.isIntact()) this.admission.admit(this, hello);
    } else {
      const key = reader.text();
      const received = reader.unsigned();
      if (reader.isIntact()) this.handOver(key, received);
    }
    return true;
  }

  private handOver(key: string, received: number): void {
    const session = this.admission.find(key, this, received);
    if (session === undefined) return;
    const connection = this.connection!;
    this.connection = undefined;
    this.end("resumed", true, "resumed");
    // A client that was changing rooms gives its last session's key and offset, whichever session it finds.
    const needsWelcome = key === session.changeKey;
    session.resume(connection, needsWelcome ? 0 : received, needsWelcome);
  }

  /** The old connection may still look open. It is dropped, and nothing more from it counts. */
  resume(connection: Connection<Bytes>, peerReceived: number, needsWelcome = false): void {
    const { awaySince, context } = this;
    const now = context.scheduler.now();
    // The client may have been cut off for some time before we noticed.
    const silentSince = awaySince ?? now - this.connection!.silentBeats * 1000;
    this.meter!.credit((now - silentSince) / 1000);
    this.awaySince = undefined;
    const { writer } = context;
    connection.send(needsWelcome ? writer.welcome(this.unconfirmedWelcome!) : writer.resumed(this.received));
    if (this.attach(connection, peerReceived) && awaySince !== undefined) this.seat!.back();
  }
}
