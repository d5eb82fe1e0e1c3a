import type { ByteTools, Reader, Writer } from "../codec/adapter.js";
import { INT32_MAX, type Limits } from "../settings.js";

/** docs/wire-format.md describes every byte below; a change that old peers cannot skip raises this. */
export const WIRE_VERSION = 1;

export const enum FrameType {
  Hello = 1,
  Welcome = 2,
  Close = 3,
  Request = 4,
  Reply = 5,
  Push = 6,
  UnreliablePush = 7,
  Reload = 8,
  ReloadFailed = 9,
}

export interface Hello {
  room: string;
  token: string;
  /** Whose edits the client takes: the version of the scripts that this server gave it, `dev`, or nothing. */
  follows: string;
}

/** What a server tells a client that it admits. */
export interface Welcome {
  uid: number;
  room: string;
  /** In seconds. */
  requestTimeout: number;
  limits: Limits;
}

const WELCOME_LIMITS = [
  "upBytes",
  "upNested",
  "downBytes",
  "depth",
  "waitingMessages",
  "waitingBytes",
] as const;

/** Makes frames, for all of a host's links. */
export class FrameWriter<Bytes> {
  private readonly writer: Writer<Bytes>;
  private lastPush: { id: number; bytes: Bytes; unreliable: boolean; frame: Bytes } | undefined = undefined;

  constructor(readonly tools: ByteTools<Bytes>) {
    this.writer = tools.newWriter();
  }

  hello(hello: Hello): Bytes {
    const mark = this.begin(FrameType.Hello);
    this.writer.varint(0, WIRE_VERSION);
    this.text(hello.room);
    this.text(hello.token);
    this.text(hello.follows);
    return this.finish(mark);
  }

  welcome(welcome: Welcome): Bytes {
    const mark = this.begin(FrameType.Welcome);
    this.writer.zigzag(0, welcome.uid);
    this.text(welcome.room);
    this.writer.varint(0, Math.min(Math.ceil(welcome.requestTimeout * 1000), INT32_MAX));
    for (const name of WELCOME_LIMITS) this.writer.varint(0, welcome.limits[name]);
    return this.finish(mark);
  }

  reload(pack: Bytes): Bytes {
    const mark = this.begin(FrameType.Reload);
    this.writer.raw(pack);
    return this.finish(mark);
  }

  withText(type: FrameType.Close | FrameType.ReloadFailed, text: string): Bytes {
    const mark = this.begin(type);
    this.text(text);
    return this.finish(mark);
  }

  request(id: number, replyId: number, bytes: Bytes): Bytes {
    const writer = this.writer;
    const mark = this.begin(FrameType.Request);
    writer.zigzag(0, id);
    writer.varint(0, replyId);
    writer.raw(bytes);
    return this.finish(mark);
  }

  reply(id: number, replyId: number, error: number, bytes: Bytes | undefined): Bytes {
    const writer = this.writer;
    const mark = this.begin(FrameType.Reply);
    writer.zigzag(0, id);
    writer.varint(0, replyId);
    writer.zigzag(0, error);
    if (bytes !== undefined) writer.raw(bytes);
    return this.finish(mark);
  }

  /** A broadcast asks for the same frame once for each player, and gets the one that was made first. */
  push(id: number, bytes: Bytes, unreliable: boolean): Bytes {
    const last = this.lastPush;
    if (last !== undefined && last.bytes === bytes && last.id === id && last.unreliable === unreliable) {
      return last.frame;
    }
    const mark = this.begin(unreliable ? FrameType.UnreliablePush : FrameType.Push);
    this.writer.zigzag(0, id);
    this.writer.raw(bytes);
    const frame = this.finish(mark);
    this.lastPush = { id, bytes, unreliable, frame };
    return frame;
  }

  join(frames: Bytes[]): Bytes {
    if (frames.length === 1) return frames[0];
    for (const frame of frames) this.writer.raw(frame);
    return this.writer.finish();
  }

  private begin(type: FrameType): number {
    const mark = this.writer.begin(0);
    this.writer.varint(0, type);
    return mark;
  }

  private text(text: string): void {
    const mark = this.writer.begin(0);
    this.writer.raw(this.tools.fromText(text));
    this.writer.end(mark);
  }

  private finish(mark: number): Bytes {
    this.writer.end(mark);
    return this.writer.finish();
  }
}

/** Reads the frames of one batch at a time, for all of a host's links. */
export class FrameReader<Bytes> {
  private readonly reader: Reader<Bytes>;
  private batchEnd = 0;
  private frameEnd = 0;
  private broken = false;

  constructor(private readonly tools: ByteTools<Bytes>) {
    this.reader = tools.newReader();
  }

  open(batch: Bytes): void {
    this.batchEnd = this.reader.open(batch);
    this.frameEnd = this.reader.position();
    this.broken = false;
  }

  hasFrame(): boolean {
    return this.frameEnd < this.batchEnd;
  }

  /** Starts the next frame, passing over whatever a newer peer appended to the last, and returns its type. */
  nextFrame(): FrameType {
    this.reader.skipTo(this.frameEnd);
    this.frameEnd = this.reader.length();
    return this.unsigned();
  }

  /** False if anything read from this frame was out of range or ran past its end. */
  isIntact(): boolean {
    return !this.broken && this.frameEnd <= this.batchEnd;
  }

  unsigned(): number {
    const value = this.bits();
    if (value > INT32_MAX) this.broken = true;
    return value;
  }

  signed(): number {
    const value = this.bits();
    const half = Math.floor(value / 2);
    return value % 2 === 0 ? half : -half - 1;
  }

  text(): string {
    const end = this.reader.length();
    if (end > this.frameEnd) this.broken = true;
    return this.tools.toText(this.reader.slice(end));
  }

  rest(): Bytes {
    return this.reader.slice(this.frameEnd);
  }

  hello(): Hello {
    const room = this.text();
    const token = this.text();
    return { room, token, follows: this.reader.position() < this.frameEnd ? this.text() : "" };
  }

  welcome(): Welcome {
    const uid = this.signed();
    const room = this.text();
    const requestTimeout = this.unsigned() / 1000;
    const limits = {} as Limits;
    for (const name of WELCOME_LIMITS) limits[name] = this.unsigned();
    if (requestTimeout === 0) this.broken = true;
    return { uid, room, requestTimeout, limits };
  }

  /** A tag is read as a frame's numbers must be: 32 bits at most, and inside the bounds. */
  private bits(): number {
    const value = this.reader.tag(this.frameEnd);
    if (value < 0) this.broken = true;
    return value;
  }
}
