import { LARGE_MESSAGE_BYTES } from "../rpc/calls.js";
import type { Share } from "../time/fair-queue.js";
import type { LinkContext } from "./context.js";
import { BAD_SIZE, type FrameReader, UNKNOWN_SIZE } from "./frame-reader.js";
import type { CloseCode, FrameType } from "./frames.js";
import { Inbox } from "./inbox.js";
import type { Meter } from "./meter.js";
import type { Socket, SocketListener } from "./socket.js";

/** The link that a connection serves. */
export interface FrameHandler<Bytes> {
  /** On a server, which reads each client at a limited rate and in turns. */
  readonly meter: Meter | undefined;
  readonly share?: Share;
  /** The milliseconds for which a large frame must wait before it is read. */
  delayOfLargeFrame?(): number;
  /** The most bytes of one frame that are kept. */
  largestFrame(): number;
  /**
   * Reads one frame, and acts on it if it is intact. Returns false for a type that has no place here.
   * Of a frame that is too large there is only the start.
   */
  readFrame(type: FrameType, reader: FrameReader<Bytes>, isWhole: boolean): boolean;
  onLost(reason: string): void;
  onViolation(reason: string, code?: CloseCode): void;
}

/** After this many frames the other clients get their turn, however quick the frames were. */
const FRAMES_PER_TURN = 128;
/** What each piece costs to receive, whatever it holds. */
const PIECE_OVERHEAD_BYTES = 256;
/** Enough for the type and the numbers of any frame. */
const FRAME_START_BYTES = 32;
/** The peer sees life only when a whole piece has arrived, so on a slow link no piece may take long. */
const LARGEST_PIECE_BYTES = 32 * 1024;

const BAD_FRAME = "bad frame: it is cut short, or a number in it is out of range";

/** One socket of a link: finds the frames in its stream, at the pace that the link allows. */
export class Connection<Bytes> implements SocketListener<Bytes> {
  /** The beats since anything arrived, and since anything was sent. The link raises them. */
  silentBeats = 0;
  quietBeats = 0;
  isPaused = false;
  socket: Socket<Bytes> | undefined = undefined;
  private isOpen = true;
  private readonly inbox: Inbox<Bytes>;
  private needed = 1;
  private skipped: { start: Bytes; left: number } | undefined = undefined;
  /** Why the socket closed, while what came before that is still being read. */
  private lostReason: string | undefined = undefined;

  constructor(
    private readonly context: LinkContext<Bytes>,
    public handler: FrameHandler<Bytes>,
  ) {
    this.inbox = new Inbox(context);
  }

  receive(bytes: Bytes): void {
    if (!this.isOpen) return;
    this.silentBeats = 0;
    const meter = this.handler.meter;
    if (meter !== undefined) meter.bytes -= this.context.tools.size(bytes) + PIECE_OVERHEAD_BYTES;
    this.inbox.add(bytes);
    if (!this.isPaused) this.read();
  }

  closed(reason: string): void {
    this.lostReason ??= reason;
    if (this.isOpen && !this.isPaused) this.read();
  }

  violated(reason: string): void {
    if (this.isOpen) this.handler.onViolation(reason);
  }

  send(bytes: Bytes): void {
    const { context, socket } = this;
    const size = context.tools.size(bytes);
    this.quietBeats = 0;
    if (size <= LARGEST_PIECE_BYTES) return socket?.send(bytes);
    for (let from = 0; from < size; from += LARGEST_PIECE_BYTES) {
      socket?.send(context.slice(bytes, from, Math.min(from + LARGEST_PIECE_BYTES, size)));
    }
  }

  /** The handler gets no more calls. A graceful close first sends what is queued. */
  close(isGraceful: boolean): void {
    this.isOpen = false;
    if (this.isPaused) this.socket?.setPaused(false);
    if (isGraceful) this.socket?.close();
    else this.socket?.abort();
  }

  /** Reads no more frames until the scheduler has run the tasks that are queued now. */
  pauseForQueuedTasks(): void {
    const { scheduler } = this.context;
    if (scheduler.hasTasks()) scheduler.soon(this.pause());
  }

  private read(): void {
    const reader = this.context.reader;
    const share = this.handler.share;
    let frames = 0;
    share?.start();
    while (this.mayRead(frames)) {
      const bytes = this.inbox.take(this.needed);
      if (bytes === undefined) return this.checkLost();
      this.needed = 1;
      if (this.skipped !== undefined) this.skip(bytes);
      else {
        reader.open(bytes);
        while (this.readFrame(reader)) {
          frames++;
          share?.charge();
          if (reader.left() === 0 || !this.mayRead(frames)) break;
        }
        if (reader.left() > 0) this.inbox.putBack(reader.remainder());
      }
    }
  }

  /** Returns false, and notes how many bytes it needs, if the next frame is not all there. */
  private readFrame(reader: FrameReader<Bytes>): boolean {
    const size = reader.nextSize();
    const left = reader.left();
    if (size === BAD_SIZE) this.violated(BAD_FRAME);
    else if (size === UNKNOWN_SIZE) this.needed = left + 1;
    else if (size <= left) {
      if (size >= LARGE_MESSAGE_BYTES && this.delaysLargeFrame()) return false;
      this.dispatch(reader, size <= this.handler.largestFrame());
      return true;
    } else if (size <= this.handler.largestFrame()) this.needed = size;
    else if (left < FRAME_START_BYTES) this.needed = FRAME_START_BYTES;
    else {
      const start = this.context.tools.keep(this.context.slice(reader.remainder(), 0, FRAME_START_BYTES));
      this.skipped = { start, left: size };
    }
    return false;
  }

  /** A frame that is too large is dropped as it arrives, and only its start is kept, so that it can be answered. */
  private skip(bytes: Bytes): void {
    const { context } = this;
    const skipped = this.skipped!;
    const size = context.tools.size(bytes);
    if (size > skipped.left) this.inbox.putBack(context.slice(bytes, skipped.left, size));
    skipped.left -= size;
    if (skipped.left > 0) return;
    this.skipped = undefined;
    context.reader.open(skipped.start);
    context.reader.nextSize();
    this.dispatch(context.reader, false);
  }

  private dispatch(reader: FrameReader<Bytes>, isWhole: boolean): void {
    const handler = this.handler;
    if (handler.meter !== undefined) handler.meter.messages--;
    const type = reader.enter();
    if (reader.isIntact() && !handler.readFrame(type, reader, isWhole)) {
      this.violated(`bad frame: type ${type} is ${isWhole ? "unknown, or not expected now" : "too large"}`);
    } else if (!reader.isIntact()) this.violated(BAD_FRAME);
  }

  private mayRead(frames: number): boolean {
    const meter = this.handler.meter;
    if (!this.isOpen || this.isPaused) return false;
    if (meter === undefined) return true;
    const share = this.handler.share!;
    const hasHadTurn = frames >= FRAMES_PER_TURN || share.isSpent();
    if (meter.messages >= 0 && meter.bytes >= 0 && !hasHadTurn) return true;
    const scheduler = this.context.scheduler;
    const verdict = meter.check(scheduler.now());
    if (typeof verdict === "string")
      this.handler.onViolation(`the client has stayed past limits.${verdict}`, "limit");
    else if (verdict > 0) scheduler.after(verdict / 1000, this.pause());
    else if (hasHadTurn) share.defer(this.pause());
    else return true;
    return false;
  }

  private delaysLargeFrame(): boolean {
    const delay = this.handler.delayOfLargeFrame?.() ?? 0;
    if (delay > 0 && this.isOpen) this.context.scheduler.after(delay / 1000, this.pause());
    return delay > 0;
  }

  /** Returns the task that resumes reading. */
  private pause(): (this: void) => void {
    this.isPaused = true;
    this.socket?.setPaused(true);
    return () => {
      this.isPaused = false;
      this.read();
      if (this.isOpen && !this.isPaused) this.socket?.setPaused(false);
    };
  }

  private checkLost(): void {
    if (this.lostReason !== undefined) this.handler.onLost(this.lostReason);
  }
}
