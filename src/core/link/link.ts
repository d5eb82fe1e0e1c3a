import type { Timer } from "../time/scheduler.js";
import { Backlog } from "./backlog.js";
import type { Connection, FrameHandler } from "./connection.js";
import type { Beating, LinkContext } from "./context.js";
import type { FrameReader } from "./frame-reader.js";
import { type CloseCode, FrameType, OFFSET_MODULUS } from "./frames.js";
import type { Meter } from "./meter.js";

/** A batch is sent as soon as it is this long: more would save no system calls worth having. */
const BATCH_BYTES = 32 * 1024;
/** This much is acknowledged with a batch that goes anyway, and this much by itself; the rest within two beats. */
const ACK_ALONG_BYTES = 1024;
export const ACK_ALONE_BYTES = 64 * 1024;
/** An unreliable push behind more than this would come too late to be of use, and would hold up reliable ones. */
const PRESSURE_BYTES = 64 * 1024;
/** After this many beats an end shows that it is there, or asks the other to; after this many it gives up. */
const IDLE_BEATS = 2;
const DEAD_BEATS = 6;

/**
 * One end of a session, which outlives its connections. It batches what goes out, keeps the reliable
 * frames until the peer has them, and finds a dead connection.
 */
export abstract class Link<Bytes> implements FrameHandler<Bytes>, Beating {
  meter: Meter | undefined = undefined;
  isOpen = true;
  /** Nothing while the peer is away, or before the handshake has ended. */
  protected connection: Connection<Bytes> | undefined = undefined;
  /** Ends a handshake that stalls, or a grace period. */
  protected timer: Timer | undefined = undefined;
  protected received = 0;
  protected unsentLimit = Infinity;
  /** Its channel lasts no longer than a connection. */
  protected abstract datagrams: (Beating & { stop(): void }) | undefined;
  private unacknowledged = 0;
  /** The last beat has left its Ack to the next batch, since an Ack alone costs both ends a system call. */
  private isAckDue = false;
  /** Made with the first reliable frame. */
  protected backlog: Backlog<Bytes> | undefined = undefined;
  private batch: Bytes[] | undefined = undefined;
  /** The reliable frames of the batch, once it has another kind too. */
  private reliable: Bytes[] | undefined = undefined;
  private batchBytes = 0;

  constructor(protected readonly context: LinkContext<Bytes>) {}

  abstract largestFrame(): number;

  abstract readFrame(type: FrameType, reader: FrameReader<Bytes>, isWhole: boolean): boolean;

  abstract onLost(reason: string): void;

  onViolation(reason: string, code?: CloseCode): void {
    this.close(reason, false, code);
  }

  /** Sends what is queued, tells the peer why, and ends the session. A client stays out unless it `mayRejoin`. */
  close(reason: string, mayRejoin = false, code: CloseCode = "closed"): void {
    this.sendUnreliably(this.context.writer.close(reason, mayRejoin));
    this.flush(true);
    this.end(reason, mayRejoin, code);
  }

  /** The memory that is held for the peer: the backlog, and what the socket has not sent, which may be a copy. */
  unsentBytes(): number {
    return (this.backlog?.size ?? 0) + (this.connection?.socket?.unsent() ?? 0);
  }

  reportFailedReload(problem: string): void {
    this.send(this.context.writer.withText(FrameType.ReloadFailed, problem));
  }

  /** Only for a peer that has asked for errors: an older one takes this frame for a violation. */
  reportError(report: string, skipped: number): void {
    this.send(this.context.writer.errorReport(report, skipped));
  }

  beat(): void {
    const connection = this.connection;
    this.backlog?.beat();
    this.datagrams?.beat();
    if (connection === undefined) return;
    // A peer that we are not reading may well be talking.
    if (!connection.isPaused) connection.silentBeats++;
    connection.quietBeats++;
    const isSilent = connection.silentBeats > IDLE_BEATS;
    this.isAckDue = !this.isAckDue && this.unacknowledged > 0;
    if (connection.silentBeats >= DEAD_BEATS) this.onLost("the connection has gone silent");
    else if (isSilent || connection.quietBeats >= IDLE_BEATS || (this.unacknowledged > 0 && !this.isAckDue))
      this.acknowledge(isSilent);
  }

  protected abstract onEnded(reason: string, mayRejoin: boolean, code: CloseCode): void;

  /** This many more bytes may be held for the peer. */
  protected onSent(_bytes: number): void {}

  protected end(reason: string, mayRejoin: boolean, code: CloseCode = "lost"): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.context.stopBeating(this);
    this.context.scheduler.cancel(this.timer);
    this.datagrams?.stop();
    this.connection?.close(true);
    this.connection = undefined;
    this.backlog = undefined;
    this.onEnded(reason, mayRejoin, code);
  }

  protected setTimer(seconds: number | undefined, task?: (this: void) => void): void {
    this.context.scheduler.cancel(this.timer);
    this.timer = seconds === undefined ? undefined : this.context.scheduler.after(seconds, task!);
  }

  protected detach(): void {
    this.datagrams?.stop();
    this.connection?.close(false);
    this.connection = undefined;
    this.flush(true);
  }

  /** Sends what is queued and a Change, and gives up the connection, which stays open for the next session. */
  protected releaseConnection(): Connection<Bytes> {
    const connection = this.connection!;
    this.sendUnreliably(this.context.writer.change());
    this.flush(true);
    this.connection = undefined;
    return connection;
  }

  /** Carries on over this connection, from the offset that the peer has reached. Returns false if the session has ended instead. */
  protected attach(connection: Connection<Bytes>, peerReceived: number, keepsChannel = false): boolean {
    if (!keepsChannel) this.detach();
    connection.handler = this;
    this.connection = connection;
    this.unacknowledged = 0;
    this.setTimer(undefined);
    this.context.startBeating(this);
    if (!this.readAcknowledgement(peerReceived)) return false;
    for (const piece of this.backlog?.pieces() ?? []) connection.send(piece);
    this.onSent(this.backlog?.size ?? 0);
    return this.isOpen;
  }

  /** Call this for each reliable frame, before acting on it. */
  protected count(reader: FrameReader<Bytes>): void {
    this.received = (this.received + reader.size) % OFFSET_MODULUS;
    this.unacknowledged += reader.size;
    if (this.unacknowledged >= ACK_ALONE_BYTES) this.acknowledge(false);
  }

  protected readAck(reader: FrameReader<Bytes>): void {
    const offset = reader.unsigned();
    const wantsAnswer = reader.unsigned() !== 0;
    if (reader.isIntact() && this.readAcknowledgement(offset) && wantsAnswer) this.acknowledge(false);
  }

  /** Everything sent in one turn of the host's loop shares a batch, and leaves before the turn ends. */
  protected send(frame: Bytes): void {
    this.reliable?.push(frame);
    this.addToBatch(frame);
  }

  /** In its place among the others, but never again. */
  protected sendUnreliably(frame: Bytes): void {
    if (this.connection === undefined) return;
    this.reliable ??= this.batch === undefined ? [] : [...this.batch];
    this.addToBatch(frame);
  }

  /** Ahead of the batch, and never again. */
  protected sendAtOnce(frame: Bytes): void {
    this.connection?.send(frame);
  }

  protected signal(text: string): void {
    this.sendAtOnce(this.context.writer.withText(FrameType.Signal, text));
  }

  protected isUnderPressure(): boolean {
    return (this.connection?.socket?.unsent() ?? 0) > PRESSURE_BYTES;
  }

  private readAcknowledgement(offset: number): boolean {
    const isPossible = this.backlog === undefined ? offset === 0 : this.backlog.acknowledge(offset);
    if (!isPossible) this.onViolation("bad frame: it acknowledges what was never sent");
    return isPossible;
  }

  private acknowledge(wantsAnswer: boolean): void {
    this.unacknowledged = 0;
    this.isAckDue = false;
    this.sendUnreliably(this.context.writer.ack(this.received, wantsAnswer));
  }

  private addToBatch(frame: Bytes): void {
    if (!this.isOpen) return;
    if (this.batch === undefined) {
      this.batch = [frame];
      this.batchBytes = 0;
      this.context.scheduler.atEndOfTurn(() => this.flush(false));
    } else this.batch.push(frame);
    this.batchBytes += this.context.tools.size(frame);
    if (this.batchBytes >= BATCH_BYTES) this.flush(false);
  }

  private flush(isLast: boolean): void {
    const { batch, batchBytes, connection, context, reliable } = this;
    this.batch = undefined;
    this.reliable = undefined;
    if (batch === undefined) return;
    const takesAck = (this.isAckDue || this.unacknowledged >= ACK_ALONG_BYTES) && !isLast;
    if (takesAck) {
      batch.push(context.writer.ack(this.received, false));
      this.unacknowledged = 0;
      this.isAckDue = false;
    }
    const bytes = context.writer.join(batch);
    if (reliable === undefined || reliable.length > 0) {
      this.backlog ??= new Backlog(context);
      if (reliable !== undefined) this.backlog.add(context.writer.join(reliable));
      else this.backlog.add(takesAck ? context.slice(bytes, 0, batchBytes) : bytes);
    }
    connection?.send(bytes);
    if (!isLast && Math.max(this.backlog?.size ?? 0, connection?.socket?.unsent() ?? 0) > this.unsentLimit) {
      this.close(
        `more than limits.unsentBytes (${this.unsentLimit}) were waiting to be received`,
        true,
        "limit",
      );
    } else if (!isLast) this.onSent(batchBytes);
  }
}
