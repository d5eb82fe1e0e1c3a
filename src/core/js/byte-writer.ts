import type { Long, Writer } from "../codec/adapter.js";

/** Each room has several writers, and most write little. So slabs start small, and double up to `SLAB_BYTES`. */
const FIRST_SLAB_BYTES = 256;
const SLAB_BYTES = 32 * 1024;
/** A tag and the longest number. */
const NUMBER_BYTES = 15;
/** Up to this many bytes, copying in a loop beats the fixed cost of a native call. */
const SHORT_RUN = 32;

const scratch = new DataView(new ArrayBuffer(8));
const scratchBytes = new Uint8Array(scratch.buffer);
const utf8 = new TextEncoder();
const EMPTY = new Uint8Array(0);

/** Results are consecutive parts of a slab, which is replaced when full: one allocation serves many. */
export class ByteWriter implements Writer<Uint8Array> {
  private slab = EMPTY;
  private memory = EMPTY.buffer;
  private start = 0;
  private at = 0;

  readonly reset = (): void => {
    this.at = this.start;
    if (this.slab.length > SLAB_BYTES) this.useSlab(EMPTY, 0);
  };

  readonly varint = (tag: number, value: number): void => {
    this.head(tag, NUMBER_BYTES);
    if (value >= 0) this.put(value);
    else this.putPair(value >>> 0, 0xffffffff);
  };

  readonly zigzag = (tag: number, value: number): void => {
    this.head(tag, NUMBER_BYTES);
    this.put(((value << 1) ^ (value >> 31)) >>> 0);
  };

  readonly fixed32 = (tag: number, value: number): void => {
    scratch.setUint32(0, value, true);
    this.putScratch(tag, 4);
  };

  readonly varint64 = (tag: number, value: Long): void => {
    this.head(tag, NUMBER_BYTES);
    splitLong(value);
    this.putPair(scratch.getUint32(0, true), scratch.getUint32(4, true));
  };

  readonly zigzag64 = (tag: number, value: Long): void => {
    this.head(tag, NUMBER_BYTES);
    splitLong(value);
    const low = scratch.getInt32(0, true);
    const high = scratch.getInt32(4, true);
    const sign = high >> 31;
    this.putPair(((low << 1) ^ sign) >>> 0, (((high << 1) | (low >>> 31)) ^ sign) >>> 0);
  };

  readonly fixed64 = (tag: number, value: Long): void => {
    splitLong(value);
    this.putScratch(tag, 8);
  };

  readonly float = (tag: number, value: number): void => {
    scratch.setFloat32(0, value, true);
    this.putScratch(tag, 4);
  };

  readonly double = (tag: number, value: number): void => {
    scratch.setFloat64(0, value, true);
    this.putScratch(tag, 8);
  };

  readonly raw = (bytes: Uint8Array): void => {
    const size = bytes.length;
    this.reserve(size);
    if (size > SHORT_RUN) this.slab.set(bytes, this.at);
    else for (let index = 0; index < size; index++) this.slab[this.at + index] = bytes[index];
    this.at += size;
  };

  readonly begin = (tag: number): number => {
    this.head(tag, NUMBER_BYTES);
    // Most lengths take one byte; `end` makes room for the others.
    return ++this.at - this.start;
  };

  readonly end = (mark: number): number => {
    const length = this.at - this.start - mark;
    if (length < 128) this.slab[this.start + mark - 1] = length;
    else {
      const extra = Math.floor((31 - Math.clz32(length)) / 7);
      this.reserve(extra);
      const from = this.start + mark;
      this.slab.copyWithin(from + extra, from, this.at);
      this.at = from - 1;
      this.put(length);
      this.at += length;
    }
    return this.at - this.start;
  };

  readonly size = (): number => this.at - this.start;

  readonly finish = (): Uint8Array => {
    const result = new Uint8Array(this.memory, this.start, this.at - this.start);
    this.start = this.at;
    this.reset();
    return result;
  };

  /** Writes `bytes[from, to)` behind a tag and a length, and returns the size so far. */
  delimited(tag: number, bytes: Uint8Array, from: number, to: number): number {
    this.head(tag, NUMBER_BYTES + to - from);
    this.put(to - from);
    const slab = this.slab;
    const shift = this.at - from;
    if (to - from > SHORT_RUN) slab.set(bytes.subarray(from, to), this.at);
    else for (let index = from; index < to; index++) slab[index + shift] = bytes[index];
    this.at += to - from;
    return this.at - this.start;
  }

  /** Writes text behind a tag and a length, and returns the size so far, or nothing for a lone surrogate. */
  text(tag: number, text: string): number | undefined {
    const mark = this.begin(tag);
    const length = text.length;
    this.reserve(length * 3);
    const { slab, at } = this;
    let copied = 0;
    if (length <= SHORT_RUN) {
      for (let code; copied < length && (code = text.charCodeAt(copied)) < 128; copied++)
        slab[at + copied] = code;
    }
    if (copied < length) {
      copied = utf8.encodeInto(text, slab.subarray(at)).written;
      if (copied !== length && !text.isWellFormed()) return undefined;
    }
    this.at += copied;
    return this.end(mark);
  }

  private reserve(size: number): void {
    if (this.at + size <= this.slab.length) return;
    const written = this.at - this.start;
    const usual = Math.min(Math.max(this.slab.length * 2, FIRST_SLAB_BYTES), SLAB_BYTES);
    const slab = new Uint8Array(Math.max(usual, written * 2 + size));
    slab.set(this.slab.subarray(this.start, this.at));
    this.useSlab(slab, written);
  }

  private useSlab(slab: Uint8Array<ArrayBuffer>, written: number): void {
    this.slab = slab;
    this.memory = slab.buffer;
    this.start = 0;
    this.at = written;
  }

  private head(tag: number, size: number): void {
    this.reserve(size);
    if (tag !== 0) this.put(tag);
  }

  private put(value: number): void {
    const slab = this.slab;
    let at = this.at;
    let rest = value;
    for (; rest > 127; rest >>>= 7) slab[at++] = rest | 128;
    slab[at] = rest;
    this.at = at + 1;
  }

  private putPair(lowBits: number, highBits: number): void {
    let low = lowBits;
    for (let high = highBits; high !== 0; high >>>= 7) {
      this.slab[this.at++] = low | 128;
      low = ((low >>> 7) | (high << 25)) >>> 0;
    }
    this.put(low);
  }

  private putScratch(tag: number, size: number): void {
    this.head(tag, NUMBER_BYTES);
    const { slab, at } = this;
    for (let index = 0; index < size; index++) slab[at + index] = scratchBytes[index];
    this.at = at + size;
  }
}

function splitLong(value: Long): void {
  if (typeof value === "bigint") scratch.setBigInt64(0, value, true);
  else {
    scratch.setUint32(0, value, true);
    scratch.setUint32(4, Math.floor(value / 2 ** 32), true);
  }
}
