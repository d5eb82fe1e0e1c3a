import type { ByteTools, Reader, Writer } from "../codec/adapter.js";

/** Probes are numbered in a circle. Each is then one byte, a string that Lua has already. */
export const PROBE_NUMBERS = 128;

/** Past any date, and small enough for sums to keep their milliseconds. */
const LATEST_TIME = 1e15;

/** The bodies of the message `CLOCK_ID`. A probe is a number; its answer is that number and the server's time. */
export class ProbeFormat<Bytes> {
  /** Of the answer that was read last. */
  number = 0;
  serverTime = 0;
  private readonly reader: Reader<Bytes>;
  private readonly writer: Writer<Bytes>;

  constructor(tools: ByteTools<Bytes>) {
    this.reader = tools.newReader();
    this.writer = tools.newWriter();
  }

  probe(number: number): Bytes {
    this.writer.varint(0, number);
    return this.writer.finish();
  }

  /** Nothing, for a body that is no probe. */
  answer(probe: Bytes, serverTime: number): Bytes | undefined {
    const { reader, writer } = this;
    const end = reader.open(probe);
    const number = reader.varint(false);
    if (reader.position() > end || number < 0) return undefined;
    writer.varint(0, number);
    writer.double(0, serverTime);
    return writer.finish();
  }

  /** Returns whether it is an answer. */
  readAnswer(bytes: Bytes): boolean {
    const { reader } = this;
    const end = reader.open(bytes);
    this.number = reader.varint(false);
    this.serverTime = reader.double();
    return reader.position() <= end && Math.abs(this.serverTime) < LATEST_TIME;
  }
}
