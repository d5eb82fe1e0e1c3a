import type { ToClient, ToDs } from "../rpc/calls.js";
import { type FrameReader, FrameType, type Hello, type Welcome } from "./frames.js";
import { Link, type LinkContext, type Socket, type SocketListener } from "./link.js";

export interface DialListener<Bytes> extends SocketListener<Bytes> {
  opened(): void;
}

/** Starts to open a connection. It never calls the listener before it has returned. */
export type Dial<Bytes> = (this: void, listener: DialListener<Bytes>) => Socket<Bytes>;

/** @noSelf */
export interface ClientLinkEvents<Bytes> {
  onReload: (pack: Bytes) => void;
  onReloadFailed: (problem: string) => void;
  onWelcome: (welcome: Welcome) => void;
  /** `byServer` is true when the server itself ended the connection, and `reason` is its text. */
  onClosed: (reason: string, byServer: boolean) => void;
}

/** A client's end of one connection. */
export class ClientLink<Bytes> extends Link<Bytes> implements ToDs<Bytes>, DialListener<Bytes> {
  private step: "opening" | "greeting" | "joined" = "opening";
  private isClosedByServer = false;
  private readonly dialled: Socket<Bytes>;

  constructor(
    context: LinkContext<Bytes>,
    dial: Dial<Bytes>,
    private readonly hello: Hello,
    timeout: number,
    private readonly manager: ToClient<Bytes>,
    private readonly events: ClientLinkEvents<Bytes>,
  ) {
    super(context);
    this.handshakeTimer = context.scheduler.after(timeout, () => {
      const stalled = this.step === "opening" ? "the connection did not open" : "the server sent no welcome";
      this.close(`${stalled} within ${timeout} s`);
    });
    this.dialled = dial(this);
  }

  opened(): void {
    if (!this.isOpen) return;
    this.socket = this.dialled;
    this.step = "greeting";
    this.send(this.context.writer.hello(this.hello));
  }

  request(id: number, replyId: number, bytes: Bytes): void {
    this.send(this.context.writer.request(id, replyId, bytes));
  }

  protected readFrame(type: FrameType, reader: FrameReader<Bytes>): boolean {
    if (this.step !== "joined") return type === FrameType.Welcome && this.readWelcome(reader);
    if (type === FrameType.Reload || type === FrameType.ReloadFailed) return this.readReload(type, reader);
    if (type !== FrameType.Reply && type !== FrameType.Push && type !== FrameType.UnreliablePush)
      return false;
    const id = reader.signed();
    if (type === FrameType.Reply) {
      const replyId = reader.unsigned();
      const error = reader.signed();
      if (reader.isIntact()) this.manager.reply(id, replyId, error, reader.rest());
    } else if (reader.isIntact()) this.manager.push(id, reader.rest(), type === FrameType.UnreliablePush);
    return true;
  }

  protected closedByPeer(reason: string): void {
    this.isClosedByServer = true;
    this.closed(reason);
  }

  protected onClosed(reason: string): void {
    if (this.step === "opening") this.dialled.close();
    this.events.onClosed(reason, this.isClosedByServer);
  }

  /** Code from the server is for a client that has asked for it. */
  private readReload(type: FrameType, reader: FrameReader<Bytes>): boolean {
    if (this.hello.follows === "") return false;
    if (type === FrameType.Reload) this.events.onReload(reader.rest());
    else this.events.onReloadFailed(reader.text());
    return true;
  }

  private readWelcome(reader: FrameReader<Bytes>): boolean {
    const welcome = reader.welcome();
    if (reader.isIntact()) {
      this.step = "joined";
      this.finishHandshake();
      this.events.onWelcome(welcome);
    }
    return true;
  }
}
