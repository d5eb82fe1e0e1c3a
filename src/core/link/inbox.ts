import { Queue } from "../collections.js";
import type { LinkContext } from "./context.js";

/** The bytes that have arrived on a connection and have not been read, in the pieces that they came in. */
export class Inbox<Bytes> {
  private first: Bytes | undefined = undefined;
  private later: Queue<Bytes> | undefined = undefined;
  private size = 0;

  constructor(private readonly context: LinkContext<Bytes>) {}

  add(piece: Bytes): void {
    const size = this.context.tools.size(piece);
    if (size === 0) return;
    this.size += size;
    if (this.first === undefined && this.later === undefined) this.first = piece;
    else {
      this.later ??= new Queue();
      this.later.push(piece);
    }
  }

  /** Takes out `least` bytes or more, if there are that many. Pieces are joined only when it takes several. */
  take(least: number): Bytes | undefined {
    if (this.size < least) return undefined;
    const sizeOf = this.context.tools.size;
    let bytes: Bytes = this.first ?? this.later!.shift()!;
    this.first = undefined;
    if (sizeOf(bytes) < least) {
      const pieces = [bytes];
      for (let gathered = sizeOf(bytes); gathered < least; gathered += sizeOf(bytes)) {
        bytes = this.later!.shift()!;
        pieces.push(bytes);
      }
      bytes = this.context.writer.join(pieces);
    }
    if (this.later?.size === 0) this.later = undefined;
    this.size -= sizeOf(bytes);
    return bytes;
  }

  /** Returns the unread end of what `take` gave. */
  putBack(bytes: Bytes): void {
    this.first = bytes;
    this.size += this.context.tools.size(bytes);
  }
}
