import type { ByteTools, Reader } from "../codec/adapter.js";
import { INT32_MAX, type Limits } from "../settings.js";
import {
  type AccountRequest,
  type AccountState,
  type FrameType,
  type Hello,
  type Welcome,
  WELCOME_LIMITS,
} from "./frames.js";

/** What `nextSize` returns when the bytes end inside the frame's length, and when that is no length. */
export const UNKNOWN_SIZE = 0;
export const BAD_SIZE = -1;

const LONGEST_LENGTH_BYTES = 5;

function orderOf(text: string): number {
  return Number(text) > 0 ? Number(text) : 0;
}

/** Reads the frames in one run of bytes at a time, for all of a host's links. */
export class FrameReader<Bytes> {
  /** The bytes of the frame that `nextSize` looked at last, its length included. */
  size = 0;
  private readonly reader: Reader<Bytes>;
  private end = 0;
  private frameStart = 0;
  private frameEnd = 0;
  private broken = false;

  constructor(private readonly tools: ByteTools<Bytes>) {
    this.reader = tools.newReader();
  }

  open(bytes: Bytes): void {
    this.end = this.reader.open(bytes);
    this.frameStart = 0;
    this.frameEnd = 0;
  }

  /** The number of bytes from the next frame on. */
  left(): number {
    return this.end - this.frameEnd;
  }

  /** Those bytes. */
  remainder(): Bytes {
    this.reader.skipTo(this.frameEnd);
    return this.reader.slice(this.end);
  }

  /** Looks at the next frame, passing over whatever a newer peer appended to the last. */
  nextSize(): number {
    this.frameStart = this.frameEnd;
    this.reader.skipTo(this.frameStart);
    const length = this.reader.tag(this.end);
    if (length < 0) return this.left() < LONGEST_LENGTH_BYTES ? UNKNOWN_SIZE : BAD_SIZE;
    const lengthBytes = this.reader.position() - this.frameStart;
    if (length === 0 || length > INT32_MAX || lengthBytes > LONGEST_LENGTH_BYTES) return BAD_SIZE;
    this.size = lengthBytes + length;
    return this.size;
  }

  /** Starts that frame, or as much of it as there is, and returns its type. */
  enter(): FrameType {
    this.frameEnd = Math.min(this.frameStart + this.size, this.end);
    this.broken = false;
    return this.unsigned();
  }

  /** False if anything read from this frame was out of range or ran past its end. */
  isIntact(): boolean {
    return !this.broken;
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
    const length = this.unsigned();
    const end = this.reader.position() + length;
    if (end > this.frameEnd) this.broken = true;
    return this.broken ? "" : this.tools.toText(this.reader.slice(end));
  }

  rest(): Bytes {
    return this.reader.slice(this.frameEnd);
  }

  hello(): Hello {
    const room = this.text();
    const token = this.text();
    const follows = this.text();
    const lostKey = this.text();
    const releases = this.lastText();
    const kind = this.lastText();
    const hello: Hello = { room, kind, token, follows, lostKey, pass: this.lastText() };
    if (this.lastText() === "1") hello.wantsErrors = true;
    const action = this.lastText() as AccountRequest["action"] | "";
    if (action !== "") {
      const [session, device, name, password, oldPassword] = [1, 2, 3, 4, 5].map(() => this.lastText());
      hello.account = { action, session, device, name, password, oldPassword };
    }
    if (releases === "") return hello;
    const orders = releases.split(" ").map((word) => orderOf(word));
    return { ...hello, release: orders[0], rolledBack: orders[1] ?? 0 };
  }

  account(): AccountState {
    const uid = this.signed();
    const name = this.text();
    const session = this.text();
    return { uid, name, session, device: this.text() };
  }

  welcome(): Welcome {
    const uid = this.signed();
    const room = this.text();
    const key = this.text();
    const gracePeriod = this.unsigned() / 1000;
    const requestTimeout = this.unsigned() / 1000;
    const limits = {} as Limits;
    for (const name of WELCOME_LIMITS) limits[name] = this.unsigned();
    if (requestTimeout === 0) this.broken = true;
    const pass = this.lastText();
    const welcome: Welcome = {
      uid,
      room,
      key,
      gracePeriod,
      requestTimeout,
      limits,
      pass,
      home: this.lastText(),
    };
    const reports = Number(this.lastText());
    if (reports > 0) welcome.reportsPerMinute = reports;
    if (this.lastText() === "1") welcome.takesChanges = true;
    return welcome;
  }

  /** The release at the end of an Error report, if it has one. */
  lastRelease(): number | undefined {
    const text = this.lastText();
    return text === "" ? undefined : orderOf(text);
  }

  private lastText(): string {
    return this.reader.position() < this.frameEnd ? this.text() : "";
  }

  /** A tag is read as a frame's numbers must be: 32 bits at most, and inside the bounds. */
  private bits(): number {
    const value = this.reader.tag(this.frameEnd);
    if (value < 0) this.broken = true;
    return value;
  }
}
