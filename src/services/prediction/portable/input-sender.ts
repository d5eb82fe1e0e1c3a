import type { ByteTools, Writer } from "../../../core/codec/adapter.js";
import { LONG_GAP, MASK_UNIT, Prefix, RUN } from "./format.js";
import type { InputLayout, InputValues } from "./input-layout.js";

/** An input that differs from the one before. */
interface Change<Bytes> {
  readonly number: number;
  readonly mask: number;
  readonly bytes: Bytes;
}

/**
 * Numbers one entity's inputs, and makes their packets. The server steps inputs only in its ticks, so one packet that
 * ends with the last input of a tick gets them stepped as soon as a packet for each would.
 */
export class InputSender<Bytes> {
  newest = 0;
  values: InputValues<Bytes>;
  /** The last input that the server has acknowledged, that was sent at all, and that was sent on this connection's stream. */
  private received = 0;
  private sent = 0;
  private streamed = 0;
  private streamedCount = 0;
  /** The last input of one of the server's ticks. */
  private due = 1;
  private readonly changes: Change<Bytes>[] = [];
  private readonly writer: Writer<Bytes>;

  constructor(
    readonly layout: InputLayout<Bytes>,
    private readonly control: number,
    private readonly inputsPerTick: number,
    tools: ByteTools<Bytes>,
  ) {
    this.values = layout.empty;
    this.writer = tools.newWriter();
  }

  add(values: InputValues<Bytes>): void {
    const mask = this.layout.writeChange(this.writer, this.values, values);
    this.newest++;
    this.values = values;
    if (mask !== 0) this.changes.push({ number: this.newest, mask, bytes: this.writer.finish() });
  }

  acknowledge(received: number, due: number): void {
    this.received = received;
    if (received > 0) this.due = due;
    while (this.changes.length > 0 && this.changes[0].number <= received) this.changes.shift();
  }

  /** What was sent may have been lost, and no later input may follow to repeat it. */
  repeat(isNewConnection: boolean): void {
    this.sent = this.received;
    if (isNewConnection) this.streamed = 0;
  }

  /**
   * Returns nothing until a tick's inputs are complete. `followsOwn` says that the stream's last packet was this
   * sender's.
   */
  nextPacket(isDatagram: boolean, followsOwn: boolean, hasReadKeyframe: boolean): Bytes | undefined {
    const { writer, due, inputsPerTick } = this;
    const ticks = Math.ceil((this.newest + 1 - due) / inputsPerTick) - 1;
    const last = Math.min(Math.floor(due + ticks * inputsPerTick), this.newest);
    const before = isDatagram ? this.received : Math.max(this.received, this.streamed);
    if (last <= this.sent || last <= before) return undefined;
    if (hasReadKeyframe) writer.varint(0, Prefix.Keyframe);
    const follows = !isDatagram && followsOwn && before === this.streamed && before > 0;
    if (!follows) {
      writer.varint(0, isDatagram ? Prefix.Datagram : Prefix.Stream);
      writer.varint(0, this.control);
      writer.varint(0, last);
    } else if (last - before !== this.streamedCount) {
      writer.varint(0, Prefix.Count);
      writer.varint(0, last - before);
    }
    this.writeChanges(
      this.changes.filter(({ number }) => number > before && number <= last),
      last,
    );
    this.sent = last;
    if (!isDatagram) {
      this.streamed = last;
      this.streamedCount = follows ? last - before : 0;
    }
    return writer.finish();
  }

  private writeChanges(changes: Change<Bytes>[], last: number): void {
    const { writer } = this;
    // A mouse that moves changes the same field in every input, so the changes that end a packet often share a head.
    let runStart = changes.length - 1;
    while (
      runStart > 0 &&
      changes[runStart - 1].mask === changes[runStart].mask &&
      changes[runStart - 1].number === last - (changes.length - runStart)
    )
      runStart--;
    for (let index = 0; index < changes.length; index++) {
      const { number, mask, bytes } = changes[index];
      if (index <= runStart) {
        const gap = index === 0 ? last - number : number - changes[index - 1].number - 1;
        const run = index === runStart && index < changes.length - 1 ? RUN : 0;
        writer.varint(0, mask * MASK_UNIT + run + Math.min(gap, LONG_GAP));
        if (gap >= LONG_GAP) writer.varint(0, gap - LONG_GAP);
      }
      writer.raw(bytes);
    }
  }
}
