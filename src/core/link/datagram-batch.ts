import { LARGEST_DATAGRAM_BYTES } from "./channel.js";
import type { LinkContext } from "./context.js";

/** Packs the frames of one turn into as few datagrams as hold them. */
export class DatagramBatch<Bytes> {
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
    if (size > LARGEST_DATAGRAM_BYTES) return false;
    if (this.size + size > LARGEST_DATAGRAM_BYTES) this.flush();
    this.frames.push(frame);
    this.size += size;
    if (!this.willFlush) this.context.scheduler.atEndOfTurn(this.endTurn);
    this.willFlush = true;
    return true;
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
