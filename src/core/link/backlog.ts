import type { LinkContext } from "./context.js";
import { OFFSET_MODULUS } from "./frames.js";

/** The reliable bytes that the peer has not acknowledged, to send again if the connection breaks. */
export class Backlog<Bytes> {
  size = 0;
  /** The offset of the first byte here. */
  private offset = 0;
  /** Copies, from before the last beat. */
  private old: Bytes[] = [];
  private recent: Bytes[] = [];
  /** How many of `recent` were there at the last beat. */
  private seen = 0;

  constructor(private readonly context: LinkContext<Bytes>) {}

  add(bytes: Bytes): void {
    this.recent.push(bytes);
    this.size += this.context.tools.size(bytes);
  }

  /** Forgets what lies before an offset. Returns false if the peer cannot have got that far. */
  acknowledge(offset: number): boolean {
    const count = (offset + OFFSET_MODULUS - this.offset) % OFFSET_MODULUS;
    if (count > this.size) return false;
    this.offset = offset;
    this.size -= count;
    const pieces = this.recent.length;
    this.drop(this.recent, this.drop(this.old, count));
    this.seen = Math.max(this.seen - (pieces - this.recent.length), 0);
    return true;
  }

  pieces(): Bytes[] {
    return [...this.old, ...this.recent];
  }

  /** A piece shares a slab with other clients' traffic, which one that is slow or away must not keep alive. */
  beat(): void {
    const { tools, writer } = this.context;
    if (this.seen > 0) this.old.push(tools.keep(writer.join(this.recent.splice(0, this.seen))));
    this.seen = this.recent.length;
  }

  /** Returns how many of the bytes were not in this list. */
  private drop(pieces: Bytes[], count: number): number {
    let left = count;
    let whole = 0;
    for (; left > 0 && whole < pieces.length; whole++) {
      const size = this.context.tools.size(pieces[whole]);
      if (size > left) {
        pieces[whole] = this.context.slice(pieces[whole], left, size);
        left = 0;
        break;
      }
      left -= size;
    }
    if (whole > 0) pieces.splice(0, whole);
    return left;
  }
}
