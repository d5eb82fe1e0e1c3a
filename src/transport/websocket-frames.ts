// A server's half of WebSocket framing, from RFC 6455, section 5. A link is a stream of bytes, so a message's payload is
// passed on as it arrives and is never gathered. That saves the CPU and the memory of a general library's connection.

export const enum Opcode {
  Continuation = 0,
  Text = 1,
  Binary = 2,
  Close = 8,
  Ping = 9,
  Pong = 10,
}

const FINAL = 0x80;
const RESERVED_BITS = 0x70;
const OPCODE_BITS = 0x0f;
const MASKED = 0x80;
const MASK_BYTES = 4;
/** The second byte holds a length up to this. Its two higher values say that two or eight bytes of length follow. */
const SHORT_PAYLOAD_BYTES = 125;
const TWO_BYTE_LENGTH = 126;
const LARGEST_FRAME_BYTES = 1024 * 1024;

export interface FrameListener {
  /** A part of a binary message. An empty frame gives an empty part. */
  onData(bytes: Buffer): void;
  onControl(opcode: Opcode, payload: Buffer): void;
  /** Nothing more is read. */
  onViolation(reason: string): void;
}

export function headerSize(payloadBytes: number): number {
  return payloadBytes <= SHORT_PAYLOAD_BYTES ? 2 : payloadBytes < 2 ** 16 ? 4 : 10;
}

/** Writes the header of a whole, unmasked message at the start of `frame`. */
export function writeHeader(frame: Buffer, opcode: Opcode, payloadBytes: number): Buffer {
  const size = headerSize(payloadBytes);
  frame[0] = FINAL | opcode;
  frame[1] = size === 2 ? payloadBytes : size === 4 ? TWO_BYTE_LENGTH : TWO_BYTE_LENGTH + 1;
  if (size === 4) frame.writeUInt16BE(payloadBytes, 2);
  else if (size === 10) frame.writeBigUInt64BE(BigInt(payloadBytes), 2);
  return frame;
}

/** Reads the frames that one client sends. */
export class FrameDecoder {
  /** The start of a header, or of a control frame, whose end has yet to come. */
  private pending: Buffer | undefined = undefined;
  /** The bytes of the present data frame's payload that have yet to come. */
  private left = 0;
  /** The four bytes of the mask, turned so that the lowest is for the next byte of the payload. */
  private mask = 0;
  private isInMessage = false;
  private hasEnded = false;

  constructor(private readonly listener: FrameListener) {}

  /** It unmasks the chunk in place. */
  read(chunk: Buffer): void {
    const bytes = this.pending === undefined ? chunk : Buffer.concat([this.pending, chunk]);
    this.pending = undefined;
    for (let at = 0; at < bytes.length && !this.hasEnded;)
      at = this.left > 0 ? this.readData(bytes, at) : this.readFrame(bytes, at);
  }

  /** This and the next method return how far they have read. */
  private readFrame(bytes: Buffer, start: number): number {
    if (start + 2 > bytes.length) return this.keep(bytes, start);
    const first = bytes[start];
    const second = bytes[start + 1];
    const problem = this.problemOf(first, second);
    if (problem !== undefined) return this.fail(problem);
    let length = second & ~MASKED;
    const lengthBytes = length <= SHORT_PAYLOAD_BYTES ? 0 : length === TWO_BYTE_LENGTH ? 2 : 8;
    const payloadAt = start + 2 + lengthBytes + MASK_BYTES;
    if (payloadAt > bytes.length) return this.keep(bytes, start);
    if (lengthBytes === 2) length = bytes.readUInt16BE(start + 2);
    else if (lengthBytes === 8) length = Number(bytes.readBigUInt64BE(start + 2));
    if (length > LARGEST_FRAME_BYTES) return this.fail("bad WebSocket data: a frame has more than 1 MiB");
    this.mask = bytes.readInt32LE(payloadAt - MASK_BYTES);
    const opcode: Opcode = first & OPCODE_BITS;
    if (opcode === Opcode.Binary || opcode === Opcode.Continuation) {
      this.isInMessage = (first & FINAL) === 0;
      this.left = length;
      return this.readData(bytes, payloadAt);
    }
    if (payloadAt + length > bytes.length) return this.keep(bytes, start);
    this.hasEnded = opcode === Opcode.Close;
    this.listener.onControl(opcode, this.unmask(bytes, payloadAt, payloadAt + length));
    return payloadAt + length;
  }

  private readData(bytes: Buffer, start: number): number {
    const end = Math.min(start + this.left, bytes.length);
    this.left -= end - start;
    this.listener.onData(this.unmask(bytes, start, end));
    return end;
  }

  private problemOf(first: number, second: number): string | undefined {
    const opcode: Opcode = first & OPCODE_BITS;
    if (opcode === Opcode.Text) return "bad frame: WebSocket messages must be binary";
    if ((first & RESERVED_BITS) !== 0) return "bad WebSocket data: a reserved bit is set";
    if ((second & MASKED) === 0) return "bad WebSocket data: a client must mask its frames";
    if (opcode === (this.isInMessage ? Opcode.Continuation : Opcode.Binary)) return undefined;
    if (opcode < Opcode.Close || opcode > Opcode.Pong)
      return `bad WebSocket data: opcode ${opcode} is unknown, or not expected now`;
    const isWholeAndShort = (first & FINAL) !== 0 && (second & ~MASKED) <= SHORT_PAYLOAD_BYTES;
    return isWholeAndShort ? undefined : "bad WebSocket data: a control frame is split or too long";
  }

  private unmask(bytes: Buffer, start: number, end: number): Buffer {
    let { mask } = this;
    for (let at = start; at < end; at++) {
      bytes[at] ^= mask;
      mask = (mask >>> 8) | (mask << 24);
    }
    this.mask = mask;
    return bytes.subarray(start, end);
  }

  /** It is copied, so that a few bytes do not keep a whole chunk alive. */
  private keep(bytes: Buffer, start: number): number {
    this.pending = Buffer.from(new Uint8Array(bytes.subarray(start)).buffer);
    return bytes.length;
  }

  private fail(reason: string): number {
    this.hasEnded = true;
    this.listener.onViolation(reason);
    return 0;
  }
}
