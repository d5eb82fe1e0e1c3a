import type { ByteTools } from "../codec/adapter.js";
import type { Scheduler, Timer } from "../time/scheduler.js";
import { FrameReader, FrameType, FrameWriter } from "./frames.js";

/** What a transport gives a link: a reliable, ordered way to send batches. */
export interface Socket<Bytes> {
  send(batch: Bytes): void;
  /** Closes once what was sent has gone. */
  close(): void;
}

/** What a link gives a transport. Neither is called from inside a call to the socket. */
export interface SocketListener<Bytes> {
  receive(batch: Bytes): void;
  closed(reason: string): void;
}

/** What all the links of one host share, so that an idle one holds no buffer. */
export interface LinkContext<Bytes> {
  readonly scheduler: Scheduler;
  readonly writer: FrameWriter<Bytes>;
  readonly reader: FrameReader<Bytes>;
}

export function createLinkContext<Bytes>(scheduler: Scheduler, tools: ByteTools<Bytes>): LinkContext<Bytes> {
  return { scheduler, writer: new FrameWriter(tools), reader: new FrameReader(tools) };
}

/** A batch is sent as soon as it is this long: more would save no system calls worth having. */
export const BATCH_BYTES = 64 * 1024;

const CUT_SHORT = "bad frame: it is cut short, or a number in it is out of range";

/** One end of a connection: batches frames going out, and splits those coming in. */
export abstract class Link<Bytes> implements SocketListener<Bytes> {
  protected socket: Socket<Bytes> | undefined = undefined;
  protected isOpen = true;
  /** Ends a handshake that stalls. */
  protected handshakeTimer: Timer | undefined = undefined;
  private batch: Bytes[] | undefined = undefined;
  private batchBytes = 0;

  constructor(protected readonly context: LinkContext<Bytes>) {}

  receive(batch: Bytes): void {
    const reader = this.context.reader;
    reader.open(batch);
    while (this.isOpen && reader.hasFrame()) {
      const type = reader.nextFrame();
      if (type === FrameType.Close) {
        const reason = reader.text();
        if (reader.isIntact()) this.closedByPeer(reason);
      } else if (reader.isIntact() && !this.readFrame(type, reader)) {
        this.close(`bad frame: type ${type} is unknown, or not expected now`);
      }
      if (!reader.isIntact()) this.close(CUT_SHORT);
    }
  }

  closed(reason: string): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.batch = undefined;
    this.finishHandshake();
    this.socket?.close();
    this.onClosed(reason);
  }

  /** Sends what is queued, tells the peer why, and closes. */
  close(reason: string): void {
    this.send(this.context.writer.withText(FrameType.Close, reason));
    this.flush();
    this.closed(reason);
  }

  reportFailedReload(problem: string): void {
    this.send(this.context.writer.withText(FrameType.ReloadFailed, problem));
  }

  /** Reads one frame, and acts on it if it is intact. Returns false for a type that has no place here. */
  protected abstract readFrame(type: FrameType, reader: FrameReader<Bytes>): boolean;

  protected abstract closedByPeer(reason: string): void;

  protected abstract onClosed(reason: string): void;

  protected finishHandshake(): void {
    this.context.scheduler.cancel(this.handshakeTimer);
    this.handshakeTimer = undefined;
  }

  /** Everything sent in one turn of the host's loop shares a batch, and leaves before the turn ends. */
  protected send(frame: Bytes): void {
    if (!this.isOpen) return;
    if (this.batch === undefined) {
      this.batch = [frame];
      this.batchBytes = 0;
      this.context.scheduler.atEndOfTurn(() => this.flush());
    } else this.batch.push(frame);
    this.batchBytes += this.context.writer.tools.size(frame);
    if (this.batchBytes >= BATCH_BYTES) this.flush();
  }

  private flush(): void {
    const batch = this.batch;
    if (batch === undefined) return;
    this.batch = undefined;
    this.socket?.send(this.context.writer.join(batch));
  }
}
