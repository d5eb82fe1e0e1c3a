import { END_OF_INPUT, type Long, MALFORMED, type Reader } from "../codec/adapter.js";

const scratch = new DataView(new ArrayBuffer(8));
const EMPTY = new Uint8Array(0);

export class ByteReader implements Reader<Uint8Array> {
  bytes: Uint8Array = EMPTY;
  at = 0;
  /** The upper half of the last varint that was longer than a byte. */
  private high = 0;

  readonly open = (bytes: Uint8Array): number => {
    this.bytes = bytes;
    this.at = 0;
    return bytes.length;
  };

  readonly position = (): number => this.at;

  readonly tag = (end: number): number => {
    if (this.at >= end) return this.at === end ? END_OF_INPUT : MALFORMED;
    const tag = this.low();
    return this.high === 0 && this.at <= end ? tag >>> 0 : MALFORMED;
  };

  readonly takeTag = (tag: number, end: number): boolean => {
    const before = this.at;
    if (this.tag(end) === tag) return true;
    this.at = before;
    return false;
  };

  readonly varint = (unsigned: boolean): number => (unsigned ? this.low() >>> 0 : this.low());

  readonly zigzag = (): number => {
    const low = this.low();
    return (low >>> 1) ^ -(low & 1);
  };

  readonly fixed32 = (unsigned: boolean): number => {
    this.toScratch(4);
    return unsigned ? scratch.getUint32(0, true) : scratch.getInt32(0, true);
  };

  readonly varint64 = (unsigned: boolean): Long => joinLong(this.low(), this.high, unsigned);

  readonly zigzag64 = (): Long => {
    const low = this.low();
    const sign = -(low & 1);
    return joinLong(((low >>> 1) | (this.high << 31)) ^ sign, (this.high >>> 1) ^ sign, false);
  };

  readonly fixed64 = (unsigned: boolean): Long => {
    this.toScratch(8);
    return unsigned ? scratch.getBigUint64(0, true) : scratch.getBigInt64(0, true);
  };

  readonly bool = (): boolean => (this.low() | this.high) !== 0;

  readonly float = (): number => {
    this.toScratch(4);
    return scratch.getFloat32(0, true);
  };

  readonly double = (): number => {
    this.toScratch(8);
    return scratch.getFloat64(0, true);
  };

  readonly length = (): number => {
    const length = this.low();
    if (length < 0 || this.high !== 0 || length > this.bytes.length - this.at) {
      this.fail();
      return this.at;
    }
    return this.at + length;
  };

  readonly skipTo = (position: number): void => {
    this.at = position;
  };

  readonly slice = (end: number): Uint8Array => {
    const from = this.at;
    if (from >= end) return EMPTY;
    this.at = end;
    return this.bytes.subarray(from, end);
  };

  private fail(): number {
    this.at = this.bytes.length + 1;
    this.high = 0;
    return 0;
  }

  /** Reads a varint: returns its lower half as an int32, and leaves the upper half in `high`. */
  private low(): number {
    // Nearly all varints take one byte. Handling only those here keeps this method small enough for V8 to inline.
    const { bytes, at } = this;
    if (at >= bytes.length || bytes[at] > 127) return this.lowOfLong();
    this.at = at + 1;
    this.high = 0;
    return bytes[at];
  }

  private lowOfLong(): number {
    const bytes = this.bytes;
    let at = this.at;
    let low = 0;
    let high = 0;
    for (let shift = 0; shift < 70 && at < bytes.length; shift += 7) {
      const byte = bytes[at++];
      if (shift < 32) low |= (byte & 127) << shift;
      if (shift >= 28) high |= shift === 28 ? (byte & 127) >> 4 : (byte & 127) << (shift - 32);
      if (byte < 128) {
        this.at = at;
        this.high = high;
        return low;
      }
    }
    return this.fail();
  }

  private toScratch(size: number): void {
    const { bytes, at } = this;
    if (at + size > bytes.length) {
      scratch.setFloat64(0, 0);
      this.fail();
      return;
    }
    for (let from = at; from < at + size; from += 4) {
      const word = bytes[from] | (bytes[from + 1] << 8) | (bytes[from + 2] << 16) | (bytes[from + 3] << 24);
      scratch.setInt32(from - at, word, true);
    }
    this.at = at + size;
  }
}

function joinLong(low: number, high: number, unsigned: boolean): bigint {
  scratch.setInt32(0, low, true);
  scratch.setInt32(4, high, true);
  return unsigned ? scratch.getBigUint64(0, true) : scratch.getBigInt64(0, true);
}
