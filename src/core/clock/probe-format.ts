import type { ByteTools, Reader, Writer } from "../codec/adapter.js";
import { INT32_MAX } from "../settings.js";

/**
 * Probe numbers wrap at this value. A probe is then one byte, and Lua allocates nothing for a string that it has
 * interned.
 */
export const PROBE_NUMBERS = 128;

/** A server time must be below this, which is later than any real date and small enough for sums to stay exact. */
const LATEST_TIME = 1e15;

/** Appended to an answer, this asks that the next probes carry the client's round trip. */
const ASK_FOR_ROUND_TRIP = 1;

/**
 * The bodies of the message `CLOCK_ID`. A probe is a number; its answer is that number and the server's time.
 * A round trip goes only to a server that asks, since in Lua a longer probe is a new string each second.
 */
export class ProbeFormat<Bytes> {
  /** These three fields describe the answer that `readAnswer` read last. */
  number = 0;
  serverTime = 0;
  asksForRoundTrip = false;
  private readonly reader: Reader<Bytes>;
  private readonly writer: Writer<Bytes>;

  constructor(tools: ByteTools<Bytes>) {
    this.reader = tools.newReader();
    this.writer = tools.newWriter();
  }

  /** `roundTrip` is in milliseconds. */
  probe(number: number, roundTrip?: number): Bytes {
    const { writer } = this;
    writer.varint(0, number);
    if (roundTrip !== undefined) writer.varint(0, Math.min(Math.floor(roundTrip * 1000), INT32_MAX));
    return writer.finish();
  }

  /** In milliseconds, if the probe carries one. */
  readRoundTrip(probe: Bytes): number | undefined {
    const { reader } = this;
    const end = reader.open(probe);
    reader.varint(false);
    const microseconds = reader.varint(false);
    return reader.position() <= end && microseconds >= 0 ? microseconds / 1000 : undefined;
  }

  /** Undefined if the body is not a probe. */
  answer(probe: Bytes, serverTime: number, asksForRoundTrip = false): Bytes | undefined {
    const { reader, writer } = this;
    const end = reader.open(probe);
    const number = reader.varint(false);
    if (reader.position() > end || number < 0) return undefined;
    writer.varint(0, number);
    writer.double(0, serverTime);
    if (asksForRoundTrip) writer.varint(0, ASK_FOR_ROUND_TRIP);
    return writer.finish();
  }

  /** Returns whether the bytes are a valid answer. */
  readAnswer(bytes: Bytes): boolean {
    const { reader } = this;
    const end = reader.open(bytes);
    this.number = reader.varint(false);
    this.serverTime = reader.double();
    const isWhole = reader.position() <= end;
    this.asksForRoundTrip = reader.position() < end && reader.varint(false) === ASK_FOR_ROUND_TRIP;
    return isWhole && Math.abs(this.serverTime) < LATEST_TIME;
  }
}
