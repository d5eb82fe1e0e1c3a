import type { ByteTools, Reader, Writer } from "../codec/adapter.js";
import { Baseline } from "./baseline.js";
import { type Pose, readPose } from "./format.js";
import type { Playback } from "./playback.js";
import { InterpolationBuffer } from "./interpolation-buffer.js";

/** An entity in a client's view. */
export class SeenEntity<Bytes> {
  readonly id: number;
  readonly kind: string;
  readonly owner: number | undefined;
  /** The full name of its state's message. */
  readonly stateType: string | undefined;
  /** That message, encoded. */
  state: Bytes | undefined = undefined;
  readonly interpolationBuffer: InterpolationBuffer;
  baseline: Baseline;
  /** The state's top-level fields, each with its tags. */
  private readonly fields: { readonly number: number; bytes: Bytes }[] = [];

  /** Reads an Add, up to its state. */
  constructor(
    reader: Reader<Bytes>,
    private readonly tools: ByteTools<Bytes>,
    readonly playback: Playback,
    time: number,
  ) {
    this.id = reader.varint(true);
    this.kind = tools.toText(reader.slice(reader.length()));
    this.owner = reader.bool() ? reader.zigzag() : undefined;
    const stateType = tools.toText(reader.slice(reader.length()));
    this.stateType = stateType === "" ? undefined : stateType;
    const pose = readPose(reader);
    this.interpolationBuffer = new InterpolationBuffer(time, pose);
    this.baseline = new Baseline(time, pose);
  }

  /** Where to show it now, in metres and radians. */
  pose(): Pose {
    return this.interpolationBuffer.poseAt(this.playback.time());
  }

  readState(reader: Reader<Bytes>, writer: Writer<Bytes>): void {
    for (let number = reader.varint(true); number !== 0; number = reader.varint(true)) {
      const bytes = this.tools.keep(reader.slice(reader.length()));
      const field = this.fields.find((known) => known.number === number);
      if (field === undefined) this.fields.push({ number, bytes });
      else field.bytes = bytes;
    }
    for (const field of this.fields) writer.raw(field.bytes);
    this.state = this.tools.keep(writer.finish());
  }
}
