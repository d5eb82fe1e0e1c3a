import type { ToClient } from "../rpc/calls.js";
import { type FrameReader, FrameType, type Hello, type Welcome, WIRE_VERSION } from "./frames.js";
import { Link, type LinkContext, type Socket } from "./link.js";

/** A player's place in a room, as its link sees it. */
export interface Seat<Bytes> {
  request(id: number, replyId: number, bytes: Bytes): void;
  leave(reason: string): void;
  reloadFailed(problem: string): void;
}

export interface Admission<Bytes> {
  /** In seconds. */
  readonly handshakeTimeout: number;
  /** Ends, now or later, in the link's `welcome` or `close`. */
  admit(link: ServerLink<Bytes>, hello: Hello): void;
  /** Hears of every link's end. */
  forget(link: ServerLink<Bytes>): void;
}

/** The server's end of one connection. */
export class ServerLink<Bytes> extends Link<Bytes> implements ToClient<Bytes> {
  private hasGreeted = false;
  private seat: Seat<Bytes> | undefined = undefined;

  constructor(
    context: LinkContext<Bytes>,
    socket: Socket<Bytes>,
    private readonly admission: Admission<Bytes>,
  ) {
    super(context);
    this.socket = socket;
    const seconds = admission.handshakeTimeout;
    this.handshakeTimer = context.scheduler.after(seconds, () =>
      this.close(`the handshake did not finish within ${seconds} s`),
    );
  }

  welcome(welcome: Welcome, seat: Seat<Bytes>): void {
    this.finishHandshake();
    this.seat = seat;
    this.send(this.context.writer.welcome(welcome));
  }

  reply(id: number, replyId: number, error: number, bytes: Bytes | undefined): void {
    this.send(this.context.writer.reply(id, replyId, error, bytes));
  }

  push(id: number, bytes: Bytes, unreliable: boolean): void {
    this.send(this.context.writer.push(id, bytes, unreliable));
  }

  /** `frame` is from the writer's `reload`, so that one serves every client. */
  sendReload(frame: Bytes): void {
    this.send(frame);
  }

  protected readFrame(type: FrameType, reader: FrameReader<Bytes>): boolean {
    if (type === FrameType.Request && this.seat !== undefined) {
      const id = reader.signed();
      const replyId = reader.unsigned();
      if (reader.isIntact()) this.seat.request(id, replyId, reader.rest());
      return true;
    }
    if (type === FrameType.ReloadFailed && this.seat !== undefined) {
      const problem = reader.text();
      if (reader.isIntact()) this.seat.reloadFailed(problem);
      return true;
    }
    if (type !== FrameType.Hello || this.hasGreeted) return false;
    this.hasGreeted = true;
    const version = reader.unsigned();
    if (reader.isIntact() && version !== WIRE_VERSION) {
      this.close(`this server speaks wire version ${WIRE_VERSION}, and the client version ${version}`);
      return true;
    }
    const hello = reader.hello();
    if (reader.isIntact()) this.admission.admit(this, hello);
    return true;
  }

  /** A client's own words would end up in scripts and logs, where they could pass for the server's. */
  protected closedByPeer(): void {
    this.closed("left");
  }

  protected onClosed(reason: string): void {
    this.seat?.leave(reason);
    this.admission.forget(this);
  }
}
