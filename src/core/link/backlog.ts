import type { LinkContext } from "./context.js";
import { OFFSET_MODULUS } from "./frames.js";
import { LARGE_PIECE_BYTES } from "./socket.js";

/** The reliable bytes that the peer has not acknowledged, to send again if the connection breaks. */
export class Backlog<Bytes> {
  size = 0;
  /** The offset of the first byte here. */
  private offset = 0;
  /** The pieces from before the last beat, of which the small ones are copies. */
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

  /** Copies the small pieces that have waited for a beat, so that a peer which is slow or away keeps no shared buffer alive. */
  beat(): void {
    if (this.seen > 0) this.moveToOld(this.recent.splice(0, this.seen));
    this.seen = this.recent.length;
  }

  private moveToOld(pieces: Bytes[]): void {
    const { tools, writer } = this.context;
    for (let from = 0; from < pieces.length;) {
      let to = from;
      while (to < pieces.length && tools.size(pieces[to]) < LARGE_PIECE_BYTES) to++;
      if (to > from) this.old.push(tools.keep(writer.join(pieces.slice(from, to))));
      if (to < pieces.length) this.old.push(pieces[to]);
      from = to + 1;
    }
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
