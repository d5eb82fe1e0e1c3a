import { FLAGS_END } from "../../../core/replica/baseline.js";
import { type Pose, zeroPose } from "../../../core/replica/format.js";
import type { SharedAnchor } from "./anchors.js";

const SLAB_BYTES = 32 * 1024;
/** More than an entry or a header takes, with the bytes that a copy in whole words writes past its end. */
const STEP_BYTES = 32;

/**
 * Writes the entries of keyframes and poses. It encodes a body's differences from an anchor once in a tick, and then copies them
 * for each view. Results are consecutive parts of a slab, which is replaced when it is full.
 */
class EntryWriter {
  private slab = new DataView(new ArrayBuffer(0));
  private memory = this.slab.buffer;
  private capacity = 0;
  private start = 0;
  private at = 0;
  /** The differences that this tick has encoded. */
  private encoded = new DataView(new ArrayBuffer(1024));
  private encodedSize = 0;
  private tick = 0;
  private time = 0;
  private readonly difference = zeroPose();

  get size(): number {
    return this.at - this.start;
  }

  startTick(time: number): void {
    // Anchors are of one room, and rooms take turns with this writer, so the time alone could not tell their ticks apart.
    this.tick++;
    this.time = time;
    this.encodedSize = 0;
  }

  startPoses(time: number, keyframe: number): void {
    this.reserve();
    this.slab.setFloat64(this.at, time, true);
    this.at = putVarint(this.slab, this.at + 8, keyframe);
  }

  varint(value: number): void {
    this.reserve();
    this.at = putVarint(this.slab, this.at, value);
  }

  /** `pose` is that of the anchor's body in this tick. */
  entry(skippedHandles: number, anchor: SharedAnchor, pose: Pose): void {
    if (anchor.encodedIn !== this.tick) this.encode(anchor, pose);
    this.reserve();
    const { slab, encoded } = this;
    const { offset, size } = anchor;
    const at = putVarint(slab, this.at, skippedHandles * FLAGS_END + anchor.flags);
    slab.setInt32(at, encoded.getInt32(offset, true), true);
    for (let copied = 4; copied < size; copied += 4)
      slab.setInt32(at + copied, encoded.getInt32(offset + copied, true), true);
    this.at = at + size;
  }

  finish(): Uint8Array {
    const result = new Uint8Array(this.memory, this.start, this.at - this.start);
    this.start = this.at;
    return result;
  }

  private encode(anchor: SharedAnchor, pose: Pose): void {
    if (this.encodedSize + STEP_BYTES > this.encoded.byteLength)
      this.encoded = copyOf(this.encoded, 0, this.encodedSize, this.encoded.byteLength * 2);
    const { encoded, difference } = this;
    let at = this.encodedSize;
    anchor.encodedIn = this.tick;
    anchor.flags = anchor.compare(this.time, pose, difference);
    anchor.offset = at;
    at = putDifference(encoded, at, difference.x);
    at = putDifference(encoded, at, difference.y);
    at = putDifference(encoded, at, difference.z);
    at = putDifference(encoded, at, difference.heading);
    anchor.size = at - anchor.offset;
    this.encodedSize = at;
  }

  private reserve(): void {
    if (this.at + STEP_BYTES > this.capacity) this.replaceSlab();
  }

  private replaceSlab(): void {
    const { size } = this;
    this.capacity = Math.max(SLAB_BYTES, size * 2 + STEP_BYTES);
    this.slab = copyOf(this.slab, this.start, size, this.capacity);
    this.memory = this.slab.buffer;
    this.start = 0;
    this.at = size;
  }
}

export const entryWriter = new EntryWriter();

function copyOf(view: DataView, start: number, size: number, capacity: number): DataView<ArrayBuffer> {
  const copy = new Uint8Array(capacity);
  copy.set(new Uint8Array(view.buffer, start, size));
  return new DataView(copy.buffer);
}

/** Returns where the next value goes. */
function putVarint(view: DataView, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; rest > 127; rest >>>= 7) view.setUint8(at++, rest | 128);
  view.setUint8(at, rest);
  return at + 1;
}

/** An entry leaves out a difference of 0. */
function putDifference(view: DataView, at: number, value: number): number {
  return value === 0 ? at : putVarint(view, at, ((value << 1) ^ (value >> 31)) >>> 0);
}
