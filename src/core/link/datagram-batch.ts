import { LARGEST_DATAGRAM_BYTES } from "./channel.js";
import type { LinkContext } from "./context.js";

/** Changes of rooms are counted modulo this, so that the count takes one byte. */
const CHANGE_NUMBERS = 128;
const CHANGE_FRAME_BYTES = 3;

/** Packs the frames of one turn into as few datagrams as hold them. */
export class DatagramBatch<Bytes> {
  /**
   * How often the client has changed rooms since it offered the channel. Each datagram starts with this number unless
   * it is 0, so that a late one is not taken for the next session's.
   */
  changes = 0;
  private frames: Bytes[] = [];
  private size = 0;
  private willFlush = false;

  constructor(
    private readonly context: LinkContext<Bytes>,
    private readonly send: (this: void, datagram: Bytes) => void,
  ) {}

  /** Returns false if the frame is too large for a datagram. */
  add(frame: Bytes): boolean {
    const size = this.context.tools.size(frame);
    const space = LARGEST_DATAGRAM_BYTES - (this.changes === 0 ? 0 : CHANGE_FRAME_BYTES);
    if (size > space) return false;
    if (this.size + size > space) this.flush();
    if (this.size === 0 && this.changes !== 0) this.frames.push(this.context.writer.change(this.changes));
    this.frames.push(frame);
    this.size += size;
    if (!this.willFlush) this.context.scheduler.atEndOfTurn(this.endTurn);
    this.willFlush = true;
    return true;
  }

  noteChange(): void {
    this.flush();
    this.changes = (this.changes + 1) % CHANGE_NUMBERS;
  }

  flush(): void {
    if (this.size === 0) return;
    const datagram = this.context.writer.join(this.frames);
    this.frames = [];
    this.size = 0;
    this.send(datagram);
  }

  private readonly endTurn = (): void => {
    this.willFlush = false;
    this.flush();
  };
}
